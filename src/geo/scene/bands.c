/* Chooses the band for each role. Colour tags and band counts are never taken as clues. */
#include "geo/products/grouping.h"
#include "geo/raster/tags.h"
#include "geo/scene/scene.h"

enum {
    /* Tracing a VRT's band to its product costs a listing of a folder. */
    MAX_TRACED_BANDS = 32,
};

typedef struct search {
    spate_scene *scene;
    spate_role role;
    spate_chosen *chosen;
    const char *source; /* of the choice, once it is made */
    spate_error *error;
} search;

static GDALDatasetH chosen_dataset(const search *self)
{
    return spate_scene_file(self->scene, self->chosen->layer.file)->dataset;
}

static spate_status open_member(search *self, const spate_member *member)
{
    self->chosen->member = *member;
    return spate_scene_add_file(self->scene, self->chosen->product, member->path,
                                &self->chosen->layer.file, self->error);
}

static spate_status choose_number(search *self, int number, const char *source)
{
    self->chosen->layer.number = number;
    self->source = source;
    return SPATE_OK;
}

/* Returns the band nearest the role's wavelength, or the shorter of two that tie. Returns 0 if no
 * band is in range, or if two have the same wavelength, as in a time series. */
static int nearest_wavelength(GDALDatasetH dataset, const spate_role_clues *clues)
{
    g_autofree bool *is_bad = spate_bad_bands(dataset);
    int found = 0;
    double best = INFINITY;
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++) {
        const double wavelength = spate_band_wavelength(GDALGetRasterBand(dataset, number));
        const double gain = fabs(best - clues->best) - fabs(wavelength - clues->best);
        if (is_bad[number] || wavelength < clues->shortest || wavelength > clues->longest)
            continue;
        if (gain > 1e-6 || (gain > -1e-6 && wavelength <= best)) {
            found = wavelength == best ? 0 : number;
            best = wavelength;
        }
    }
    return found;
}

static int named_by_satellite(const search *self)
{
    g_autofree char *names = spate_stack_names(chosen_dataset(self));
    for (int by_file = 0; by_file <= 1; by_file++) {
        for (const spate_band_naming *each = spate_band_namings; each->in_name; each++) {
            g_autofree char *pattern = by_file ? g_strdup_printf("[^\n]*(%s).*", each->in_name)
                                               : g_strdup_printf("(%s).*", each->among_bands);
            if (spate_matches(pattern, names))
                return spate_described_as(chosen_dataset(self), each->bands[self->role]);
        }
    }
    return 0;
}

static const spate_product *product_of_source(spate_scene *scene, const spate_chosen *vrt,
                                              const char *path, bool alone)
{
    g_autofree char *key = g_strconcat(alone ? "alone " : "", path, NULL);
    spate_catalog *catalog = g_hash_table_lookup(scene->catalogs, key);
    if (!catalog) {
        const bool is_named = g_strcmp0(vrt->product->named, vrt->member.path) == 0;
        catalog = spate_catalog_of_source(path, is_named ? NULL : vrt->product->root, alone);
        g_hash_table_insert(scene->catalogs, g_steal_pointer(&key), catalog);
    }
    return spate_catalog_product(catalog, 0);
}

spate_status spate_find_source(spate_scene *scene, const spate_chosen *band,
                               const spate_vrt_source *source, spate_chosen *found,
                               spate_error *error)
{
    const spate_product *product = product_of_source(scene, band, source->path, true);
    *found = (spate_chosen){band->layer, product, product->main};
    found->layer.number = source->number;
    SPATE_TRY(spate_scene_add_file(scene, product, source->path, &found->layer.file, error));
    SPATE_REQUIRE(product->main.path && spate_layer_band(scene, &found->layer), error,
                  "%s has no band %d", spate_base_name(source->path), source->number);
    return SPATE_OK;
}

/* Returns the only VRT band whose source has this role in its own product, or 0. */
static int traced_to_source(const search *self)
{
    const int count = GDALGetRasterCount(chosen_dataset(self));
    int found = 0;
    for (int number = 1; count <= MAX_TRACED_BANDS && number <= count; number++) {
        g_autoptr(GArray) sources =
            spate_vrt_sources(GDALGetRasterBand(chosen_dataset(self), number), false);
        if (sources->len == 0)
            continue;
        const spate_product *product = product_of_source(
            self->scene, self->chosen, g_array_index(sources, spate_vrt_source, 0).path, false);
        const spate_member *wanted =
            product->kind ? spate_product_find(product, product->kind->bands[self->role]) : NULL;
        if (wanted && g_strcmp0(wanted->part, product->main.part) == 0)
            found = found ? -1 : number;
    }
    return MAX(found, 0);
}

static void try_clues(search *self)
{
    const spate_role_clues *clues = &spate_clues[self->role];
    GDALDatasetH dataset = chosen_dataset(self);
    int number = spate_described_as(dataset, clues->names);
    if (number == 0)
        number = named_by_satellite(self);
    if (number == 0)
        number = spate_described_as(dataset, clues->stand_in);
    if (number > 0)
        choose_number(self, number, "its description");
    else if ((number = nearest_wavelength(dataset, clues)))
        choose_number(self, number, "its wavelength");
    else if ((number = traced_to_source(self)))
        choose_number(self, number, "the name of its source");
}

static void try_order(search *self, const spate_kind *kind)
{
    for (size_t i = 0; kind && i < G_N_ELEMENTS(kind->orders); i++)
        if (kind->orders[i].count == GDALGetRasterCount(chosen_dataset(self)) &&
            kind->orders[i].numbers[self->role])
            choose_number(self, kind->orders[i].numbers[self->role],
                          "the product's order of bands");
}

/* "1, 2 (green), 3", short enough for a message. */
static const char *list_bands(const search *self, const spate_product *product)
{
    enum {
        LONGEST = 240
    };
    g_autoptr(GString) list = g_string_new(NULL);
    const bool has_file = self->chosen->member.path != NULL;
    const int count =
        has_file ? GDALGetRasterCount(chosen_dataset(self)) : (int)product->members->len;
    for (int i = 0; i < count && list->len < LONGEST; i++) {
        g_string_append(list, i ? ", " : "");
        g_autofree char *description =
            has_file ? spate_band_name(GDALGetRasterBand(chosen_dataset(self), i + 1)) : NULL;
        if (!has_file)
            g_string_append(list, g_array_index(product->members, spate_member, i).part);
        else if (*description)
            g_string_append_printf(list, "%d (%.40s)", i + 1, description);
        else
            g_string_append_printf(list, "%d (unnamed)", i + 1);
    }
    if (list->len >= LONGEST)
        g_string_append_printf(list, "... %d in all", count);
    return spate_scene_print(self->scene, "%s", list->str);
}

static spate_status refuse_to_guess(const search *self, const spate_product *product)
{
    const spate_index_info *index = self->scene->index;
    g_autoptr(GString) options = g_string_new(NULL);
    for (int role = 0, listed = 0; role < SPATE_ROLE_COUNT; role++)
        for (int i = 0; i < index->band_count; i++)
            if (index->roles[i] == (spate_role)role)
                g_string_append_printf(options, "%s--%s", listed++ ? " and " : "",
                                       spate_role_name(role));
    return SPATE_FAIL(
        self->error, SPATE_ERROR_ARGUMENT,
        "cannot tell which band is %s: the bands are %s; choose them with %s, each with a "
        "number, a name or a file",
        spate_role_name(self->role), list_bands(self, product), options->str);
}

/* Takes a file that stands for one band. It may also have alpha, or several labelled bands. */
static spate_status take_file(search *self, const spate_member *member, const char *source)
{
    SPATE_TRY(open_member(self, member));
    GDALDatasetH dataset = chosen_dataset(self);
    const int count = GDALGetRasterCount(dataset);
    if (count == 1 || (count == 2 && GDALGetRasterColorInterpretation(
                                         GDALGetRasterBand(dataset, 2)) == GCI_AlphaBand))
        return choose_number(self, 1, source);
    try_clues(self);
    return self->source ? SPATE_OK : refuse_to_guess(self, self->chosen->product);
}

/* Finds a frame by its band name, since numbers differ between cameras. Two joined cameras have
 * several reds, and the one with the plain name wins. The role's usual file is tried first. */
static const spate_member *frame_by_tags(search *self, const spate_member *usual, bool *has_tags)
{
    const GArray *members = self->chosen->product->members;
    const spate_member *found = NULL;
    for (int i = usual ? -1 : 0; i < (int)members->len; i++) {
        const spate_member *each = i < 0 ? usual : &g_array_index(members, spate_member, i);
        g_autofree char *name =
            open_member(self, each) == SPATE_OK ? spate_frame_band(chosen_dataset(self)) : NULL;
        if (i < 0 && !name)
            break;
        *has_tags |= name != NULL;
        if (!name || !spate_matches(spate_clues[self->role].names, name))
            continue;
        if (!strpbrk(name, "0123456789"))
            return each;
        found = found ? found : each;
    }
    return found;
}

static spate_status find_by_itself(search *self, const spate_product *product)
{
    const spate_member *member =
        product->kind ? spate_product_find(product, product->kind->bands[self->role]) : NULL;
    if (product->kind && product->kind->is_camera) {
        bool has_tags = false;
        const spate_member *tagged = frame_by_tags(self, member, &has_tags);
        if (tagged)
            return take_file(self, tagged, "its tags");
        self->chosen->member = (spate_member){0};
        if (has_tags)
            return refuse_to_guess(self, product);
    }
    if (member)
        return take_file(self, member, "its name");
    if (product->main.path) {
        SPATE_TRY(open_member(self, &product->main));
        try_clues(self);
        if (!self->source)
            try_order(self, product->kind);
    }
    return self->source ? SPATE_OK : refuse_to_guess(self, product);
}

/* The file brings its own product's scale with it. */
static spate_status take_other_file(search *self, const char *path, const char *source)
{
    spate_catalog *catalog = NULL;
    SPATE_TRY(spate_catalog_open(&catalog, path, NULL, NULL, self->error));
    g_hash_table_insert(self->scene->catalogs, g_strdup(source), catalog);
    const spate_product *product = spate_catalog_product(catalog, 0);
    SPATE_REQUIRE(product && product->main.path, self->error, "%s %s is not a raster", source,
                  path);
    self->chosen->product = product;
    return take_file(self, &product->main, source);
}

static const spate_member *member_called(const spate_product *product, const char *given)
{
    g_autofree char *name = g_regex_escape_string(given, -1);
    g_autofree char *pattern = spate_matches("B?0*\\d+", given)
                                   ? g_strconcat("B0*", given + strspn(given, "Bb0"), NULL)
                                   : g_strdup(name);
    const spate_member *member = spate_product_find(product, pattern);
    for (guint i = 0; !member && product->members && i < product->members->len; i++) {
        const spate_member *each = &g_array_index(product->members, spate_member, i);
        g_autofree char *stem = spate_stem(each->path);
        g_autofree char *ending = g_strconcat("(.*[_.])?", name, NULL);
        if (g_str_equal(spate_base_name(each->path), given) || spate_matches(ending, stem))
            member = each;
    }
    return member;
}

/* Leaves the choice unmade if the product has no band of this number or name. */
static spate_status find_named(search *self, const spate_product *product, const char *given,
                               const char *source)
{
    const bool is_number = spate_matches("\\d+", given);
    if (product->main.path) {
        SPATE_TRY(open_member(self, &product->main));
        g_autofree char *name = g_regex_escape_string(given, -1);
        const gint64 number = is_number ? g_ascii_strtoll(given, NULL, 10)
                                        : spate_described_as(chosen_dataset(self), name);
        if (number > 0 && number <= GDALGetRasterCount(chosen_dataset(self)))
            return choose_number(self, (int)number, source);
        SPATE_REQUIRE(number >= 0, self->error, "%s is '%s', the name of several bands: %s", source,
                      given, list_bands(self, product));
    }
    const spate_member *member =
        is_number && product->main.path ? NULL : member_called(product, given);
    return member ? take_file(self, member, source) : SPATE_OK;
}

/* In an expression, band3 is the third band. Beside a raster of one band, B11 may be B11.tif. */
static spate_status find_own_name(search *self, const spate_product *product, const char *name)
{
    const char *given = name + (spate_matches("band\\d+", name) ? strlen("band") : 0);
    SPATE_TRY(find_named(self, product, given, "--expr"));
    if (!self->source && product->main.path && GDALGetRasterCount(chosen_dataset(self)) == 1) {
        g_autofree char *path = spate_file_of_band(product->folder, name);
        if (path)
            return take_other_file(self, path,
                                   spate_scene_print(self->scene, "%s in --expr", name));
    }
    SPATE_REQUIRE(self->source, self->error,
                  "--expr reads %s, which is not a band: the bands are %s", name,
                  list_bands(self, product));
    return SPATE_OK;
}

static spate_status find_given(search *self, const spate_product *product, const char *given)
{
    const char *source = spate_scene_print(self->scene, "--%s", spate_role_name(self->role));
    SPATE_TRY(find_named(self, product, given, source));
    if (self->source)
        return SPATE_OK;

    const bool is_number = spate_matches("\\d+", given);
    g_autofree char *beside = g_build_filename(product->folder, given, NULL);
    g_autofree char *searched = g_build_filename(product->root, given, NULL);
    if (!is_number && g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return take_other_file(self, given, source);
    if (!is_number && g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return take_other_file(self, beside, source);
    if (!is_number && g_file_test(searched, G_FILE_TEST_IS_REGULAR))
        return take_other_file(self, searched, source);
    return SPATE_FAIL(self->error, SPATE_ERROR_ARGUMENT,
                      "%s is '%.100s', which is neither a band nor a file: the bands are %s",
                      source, given, list_bands(self, product));
}

bool spate_find_band(spate_scene *scene, const spate_product *product, spate_role role,
                     spate_chosen *found)
{
    *found = (spate_chosen){{.use = SPATE_USE_BAND, .role = role, spate_role_name(role)}, product};
    return find_by_itself(&(search){scene, role, found}, product) == SPATE_OK;
}

spate_status spate_choose_band(spate_scene *scene, const spate_product *product, spate_role role,
                               const char *given, spate_chosen *chosen, spate_error *error)
{
    const char *name = spate_index_band_name(scene->index, role);
    *chosen = (spate_chosen){
        {.use = SPATE_USE_BAND, .role = role, name}, product, .is_given = given != NULL};
    search self = {scene, role, chosen, .error = error};
    SPATE_TRY(role >= SPATE_ROLE_COUNT ? find_own_name(&self, product, name)
              : given                  ? find_given(&self, product, given)
                                       : find_by_itself(&self, product));
    g_array_append_val(scene->layers, chosen->layer);

    const char *value = spate_base_name(chosen->member.path);
    if (GDALGetRasterCount(chosen_dataset(&self)) > 1) {
        g_autofree char *description =
            spate_band_name(GDALGetRasterBand(chosen_dataset(&self), chosen->layer.number));
        value = spate_scene_print(scene, "band %d%s%s%s of %s", chosen->layer.number,
                                  *description ? " '" : "", description, *description ? "'" : "",
                                  value);
    }
    spate_scene_note(scene, name, value, self.source);
    return SPATE_OK;
}
