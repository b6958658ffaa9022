/* Which band of which file plays a role. Colour tags and band counts are never taken as clues. */
#include "geo/grouping.h"
#include "geo/scene.h"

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

static spate_status enter(search *self, const spate_member *member)
{
    self->chosen->member = *member;
    return spate_scene_add_file(self->scene, member->path, &self->chosen->layer.file, self->error);
}

static spate_status settle(search *self, int number, const char *source)
{
    self->chosen->layer.number = number;
    self->source = source;
    return SPATE_OK;
}

static char *description_of(GDALDatasetH dataset, int number)
{
    return g_strstrip(g_strdup(GDALGetDescription(GDALGetRasterBand(dataset, number))));
}

/* The only band whose description matches, or 0 for none, or -1 for several. */
static int described_as(GDALDatasetH dataset, const char *pattern)
{
    int found = 0;
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++) {
        g_autofree char *description = description_of(dataset, number);
        if (spate_matches(pattern, description))
            found = found ? -1 : number;
    }
    return found;
}

/* B4 and B8 alone could be Landsat's red and panchromatic, or merely the fourth and eighth. */
static bool has_sentinel2_names(GDALDatasetH dataset)
{
    return described_as(dataset, "B8A|B08") != 0;
}

/* In nm, or 0. */
static double wavelength_of(GDALRasterBandH band)
{
    const char *listed = GDALGetMetadataItem(band, "wavelength", NULL);
    if (!listed)
        listed = GDALGetMetadataItem(band, "CENTRAL_WAVELENGTH_UM", "IMAGERY");
    if (listed) {
        const double value = g_ascii_strtod(listed, NULL);
        return value < 100 ? 1000 * value : value;
    }
    g_autoptr(GRegex) pattern = g_regex_new("(\\d{3,4}(\\.\\d+)?)[ _]?n(m\\b|anomet)",
                                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, GDALGetDescription(band), 0, &match))
        return 0;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    return g_ascii_strtod(digits, NULL);
}

bool spate_is_spectral(GDALRasterBandH band)
{
    g_autofree char *description = g_strstrip(g_strdup(GDALGetDescription(band)));
    bool named = wavelength_of(band) > 0;
    for (int role = 0; role < SPATE_ROLE_COUNT; role++)
        named |= spate_matches(spate_clues[role].names, description);
    return named;
}

/* 0 if no band is in range, or if two are equally near. */
static int nearest_wavelength(GDALDatasetH dataset, const spate_role_clues *clues)
{
    int found = 0;
    double nearest = INFINITY;
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++) {
        const double wavelength = wavelength_of(GDALGetRasterBand(dataset, number));
        const double distance = fabs(wavelength - clues->best);
        if (wavelength >= clues->shortest && wavelength <= clues->longest && distance <= nearest) {
            found = distance < nearest ? number : 0;
            nearest = distance;
        }
    }
    return found;
}

static void try_clues(search *self)
{
    const spate_role_clues *clues = &spate_clues[self->role];
    GDALDatasetH dataset = chosen_dataset(self);
    int number = described_as(dataset, clues->names);
    if (number == 0 && has_sentinel2_names(dataset))
        number = described_as(dataset, clues->sentinel2);
    if (number > 0)
        settle(self, number, "its description");
    else if ((number = nearest_wavelength(dataset, clues)))
        settle(self, number, "its wavelength");
}

static void try_order(search *self, const spate_kind *kind)
{
    for (size_t i = 0; kind && i < G_N_ELEMENTS(kind->orders); i++)
        if (kind->orders[i].count == GDALGetRasterCount(chosen_dataset(self)) &&
            kind->orders[i].numbers[self->role])
            settle(self, kind->orders[i].numbers[self->role], "the product's order of bands");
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
            has_file ? description_of(chosen_dataset(self), i + 1) : NULL;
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
    return SPATE_FAIL(self->error, SPATE_ERROR_ARGUMENT,
                      "cannot tell which band is %s: the bands are %s; %s settle it, each with a "
                      "number, a name or a file",
                      spate_role_name(self->role), list_bands(self, product), options->str);
}

/* A file that stands for one band may have an alpha band too, or may say which of several. */
static spate_status take_file(search *self, const spate_member *member, const char *source)
{
    SPATE_TRY(enter(self, member));
    GDALDatasetH dataset = chosen_dataset(self);
    const int count = GDALGetRasterCount(dataset);
    if (count == 1 || (count == 2 && GDALGetRasterColorInterpretation(
                                         GDALGetRasterBand(dataset, 2)) == GCI_AlphaBand))
        return settle(self, 1, source);
    try_clues(self);
    return self->source ? SPATE_OK : refuse_to_guess(self, self->chosen->product);
}

static spate_status find_by_itself(search *self, const spate_product *product)
{
    const spate_member *member =
        product->kind ? spate_product_find(product, product->kind->bands[self->role]) : NULL;
    if (member)
        return take_file(self, member, "its name");
    if (product->main.path) {
        SPATE_TRY(enter(self, &product->main));
        try_clues(self);
        if (!self->source)
            try_order(self, product->kind);
    }
    return self->source ? SPATE_OK : refuse_to_guess(self, product);
}

/* The file brings its own product's scale with it. */
static spate_status take_other_file(search *self, const char *path, const char *source)
{
    SPATE_TRY(spate_catalog_open(&self->chosen->own_catalog, path, NULL, NULL, self->error));
    const spate_product *product = spate_catalog_product(self->chosen->own_catalog, 0);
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

static spate_status find_given(search *self, const spate_product *product, const char *given)
{
    const char *source = spate_scene_print(self->scene, "--%s", spate_role_name(self->role));
    const bool is_number = spate_matches("\\d+", given);
    if (product->main.path) {
        SPATE_TRY(enter(self, &product->main));
        g_autofree char *name = g_regex_escape_string(given, -1);
        const gint64 number =
            is_number ? g_ascii_strtoll(given, NULL, 10) : described_as(chosen_dataset(self), name);
        if (number > 0 && number <= GDALGetRasterCount(chosen_dataset(self)))
            return settle(self, (int)number, source);
        SPATE_REQUIRE(number >= 0, self->error, "%s is '%s', the name of several bands: %s", source,
                      given, list_bands(self, product));
    }
    const spate_member *member =
        is_number && product->main.path ? NULL : member_called(product, given);
    if (member)
        return take_file(self, member, source);

    g_autofree char *beside = g_build_filename(product->folder, given, NULL);
    if (!is_number && g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return take_other_file(self, given, source);
    if (!is_number && g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return take_other_file(self, beside, source);
    return SPATE_FAIL(self->error, SPATE_ERROR_ARGUMENT,
                      "%s is '%.100s', which is no band and no file: the bands are %s", source,
                      given, list_bands(self, product));
}

spate_status spate_choose_band(spate_scene *scene, const spate_product *product, spate_role role,
                               const char *given, spate_chosen *chosen, spate_error *error)
{
    *chosen = (spate_chosen){{.use = SPATE_USE_BAND, .role = role}, product};
    search self = {scene, role, chosen, .error = error};
    SPATE_TRY(given ? find_given(&self, product, given) : find_by_itself(&self, product));
    g_array_append_val(scene->layers, chosen->layer);

    const char *value = spate_base_name(chosen->member.path);
    if (GDALGetRasterCount(chosen_dataset(&self)) > 1) {
        g_autofree char *description = description_of(chosen_dataset(&self), chosen->layer.number);
        value = spate_scene_print(scene, "band %d%s%s%s of %s", chosen->layer.number,
                                  *description ? " '" : "", description, *description ? "'" : "",
                                  value);
    }
    spate_scene_note(scene, spate_role_name(role), value, self.source);
    return SPATE_OK;
}
