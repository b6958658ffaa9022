/* Walks folders and archives for products. */
#include <errno.h>
#include <unistd.h>

#include "geo/products/grouping.h"
#include "geo/sandbox/archive.h"
#include "geo/sandbox/aux_xml.h"
#include "geo/sandbox/input.h"

#define RASTERS ".*\\.(tiff?|jp2|vrt|img|dat|bsq|bil|bip)"
#define DOCUMENTS ".*(_MTL\\.(txt|xml|json)|MTD_[^/]*\\.xml|manifest\\.safe|\\.json)"
/* The folders that hold a Sentinel-2 product's bands, and its other folders. */
#define INNER_FOLDERS "(.*/)?(GRANULE(/[^/]+)?|IMG_DATA|R[126]0m)|.*/SENTINEL2[A-DX]_[^/]*/MASKS"
#define SIDE_FOLDERS "QI_DATA|AUX_DATA|DATASTRIP|HTML|rep_info|__MACOSX|PaxHeaders?(\\.\\d+)?"

struct spate_catalog {
    GPtrArray *products;
    GStringChunk *text;
};

/* A folder's path for GDAL, for messages, and relative to where the search began. */
typedef struct place {
    const char *path, *shown, *name;
    const char *archive; /* the real file that holds it, or NULL */
    const char *root;    /* see spate_input */
    VSIStatBufL status;
} place;

typedef struct walker {
    spate_catalog *catalog;
    spate_grouper grouper;
    VSIStatBufL except;
    GHashTable *visited; /* folders, by device and inode */
    GArray *links;       /* of place: linked folders, walked last so that real names win */
    const char *only;    /* the one raster to list, or NULL */
    int (*should_stop)(void *data);
    void *data;
} walker;

typedef struct listing {
    GPtrArray *rasters;            /* paths */
    GPtrArray *documents, *deeper; /* names; `deeper` has those of folders and archives */
} listing;

static const char *keep(walker *self, char *text)
{
    const char *kept = g_string_chunk_insert(self->catalog->text, text);
    g_free(text);
    return kept;
}

#define JOIN(self, ...) keep(self, g_build_filename(__VA_ARGS__, NULL))

static bool same_file(const VSIStatBufL *a, const VSIStatBufL *b)
{
    return a->st_ino != 0 && a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static bool stopped(const walker *self)
{
    return self->should_stop && self->should_stop(self->data);
}

static void clear_listing(listing *found)
{
    g_ptr_array_unref(found->rasters);
    g_ptr_array_unref(found->documents);
    g_ptr_array_unref(found->deeper);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing, clear_listing)

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static void list_into(walker *self, listing *found, const char *folder, int depth)
{
    enum {
        SAFE_DEPTH = 4
    };
    char **names = VSIReadDir(folder);
    if (names)
        qsort(names, g_strv_length(names), sizeof(*names), spate_compare_names);
    for (char **name = names; name && *name && !stopped(self); name++) {
        if (self->only && !g_str_equal(*name, self->only) && spate_matches(RASTERS, *name))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        VSIStatBufL status = {0};
        const bool is_folder = VSIStatL(path, &status) == 0 && VSI_ISDIR(status.st_mode);
        if (**name == '.' || (is_folder && (same_file(&status, &self->except) ||
                                            spate_matches(SIDE_FOLDERS, *name))))
            continue;
        if (is_folder && depth < SAFE_DEPTH && spate_matches(INNER_FOLDERS, path))
            list_into(self, found, path, depth + 1);
        else if (!is_folder && spate_matches(RASTERS, *name))
            g_ptr_array_add(found->rasters, (gpointer)keep(self, g_steal_pointer(&path)));
        else if (depth == 0)
            g_ptr_array_add(is_folder || spate_is_archive(*name) ? found->deeper : found->documents,
                            (gpointer)keep(self, g_strdup(*name)));
    }
    CSLDestroy(names);
}

static listing list_folder(walker *self, const char *folder)
{
    listing found = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    list_into(self, &found, folder, 0);
    return found;
}

/* Strips the extension of an archive or a SAFE folder, for a result's name. */
static const char *without_archive_extension(walker *self, const char *name)
{
    g_autoptr(GRegex) wrapping = g_regex_new("(\\.SAFE)?(\\.zip|\\.tar|\\.tgz|\\.tar\\.gz)?\\z",
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return keep(self, g_regex_replace_literal(wrapping, name, -1, 0, "", 0, NULL));
}

static void add_raster(walker *self, GPtrArray *files, const char *path)
{
    static const char *const sidecars[] = {".aux.xml", ".msk"};
    g_ptr_array_add(files, (gpointer)path);
    for (size_t i = 0; i < G_N_ELEMENTS(sidecars); i++) {
        g_autofree char *sidecar = g_strconcat(path, sidecars[i], NULL);
        if (g_file_test(sidecar, G_FILE_TEST_EXISTS) && !spate_holds_only_statistics(sidecar))
            g_ptr_array_add(files, (gpointer)keep(self, g_steal_pointer(&sidecar)));
    }
}

/* Lists a product's files. Metadata is included, so that adding some makes a result stale. */
static void list_files(walker *self, const spate_product *product, GPtrArray *files)
{
    const spate_kind *kind = product->kind;
    const spate_member *band = product->main.path ? &product->main : NULL;
    if (band)
        add_raster(self, files, band->path);
    for (int role = 0; kind && role <= SPATE_ROLE_COUNT; role++) {
        const spate_member *member = spate_product_find(
            product, role < SPATE_ROLE_COUNT ? kind->bands[role] : kind->mask.part);
        if (member)
            add_raster(self, files, member->path);
        if (member && role == SPATE_ROLE_RED)
            band = member;
    }
    spate_metadata_fn *read = kind ? kind->read_metadata : spate_read_stac;
    spate_declared declared = SPATE_NOTHING_DECLARED;
    if (band && read)
        read(product, band, 1, &declared, NULL);
    if (*declared.path)
        g_ptr_array_add(files, (gpointer)keep(self, g_strdup(declared.path)));
}

static void add_product(walker *self, spate_product *product, const place *where,
                        GPtrArray *documents)
{
    product->folder = where->path;
    product->root = where->root;
    product->documents = documents ? g_ptr_array_ref(documents) : NULL;
    if (product->main.path) {
        g_autofree char *stem = spate_stem(product->main.path);
        product->entry.path = JOIN(self, where->shown, product->main.path + strlen(where->path));
        product->entry.name = JOIN(self, where->name, stem);
    } else if (product->label) {
        product->entry.path = JOIN(self, where->shown, product->label);
        product->entry.name = JOIN(self, where->name, *product->label ? product->label : "bands");
    }

    GPtrArray *files = g_ptr_array_new();
    if (where->archive)
        g_ptr_array_add(files, (gpointer)where->archive);
    else
        list_files(self, product, files);
    g_ptr_array_add(files, NULL);
    product->entry.files = (const char *const *)g_ptr_array_free(files, FALSE);
    g_ptr_array_add(self->catalog->products, product);
}

static void add_problem(walker *self, const place *where, const char *problem)
{
    spate_product *product = spate_product_new_lone(NULL);
    product->problem = keep(self, g_strdup(problem));
    product->entry = (spate_catalog_entry){where->shown, where->name};
    add_product(self, product, where, NULL);
}

/* Whether a lone raster has one band, and so is no scene. One that does not open counts as a scene,
 * so that its failure is reported, unless its name suggests that it may not be one. */
static bool has_one_band(const spate_product *product, const char *root)
{
    if (product->kind)
        return false;
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_sandbox) sandbox = spate_sandbox_new();
    g_autoptr(spate_dataset) dataset = NULL;
    const spate_input input = {product->main.path, root, GDAL_OF_RASTER};
    if (spate_input_open(&dataset, NULL, sandbox, input, NULL) != SPATE_OK)
        return product->doubtful || spate_matches(".*\\.(dat|img)", product->main.path);
    return GDALGetRasterCount(dataset) == 1;
}

/* Names a product after its folder or archive, if it is the only one there. */
static void name_after(walker *self, const place *where, guint first, bool always)
{
    GPtrArray *products = self->catalog->products;
    spate_product *only = products->len == first + 1 ? products->pdata[first] : NULL;
    if (!only || (only->main.path && !always))
        return;
    only->entry.path = where->shown;
    only->entry.name =
        *where->name ? where->name : without_archive_extension(self, spate_base_name(where->path));
}

static void walk(walker *self, const place *where);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void walk_archive(walker *self, const place *where)
{
    place inside = *where;
    inside.root = inside.path = keep(self, spate_archive_root(where->path));
    inside.archive = where->archive ? where->archive : where->path;
    inside.status = (VSIStatBufL){.st_mode = S_IFDIR};

    const guint first = self->catalog->products->len;
    const char *problem = strlen(inside.path) < PATH_MAX ? spate_archive_problem(where->path)
                                                         : "archives are nested too deeply";
    if (problem)
        add_problem(self, &inside, problem);
    else
        walk(self, &inside);
    name_after(self, where, first, true);
}

static bool is_first_visit(walker *self, const place *folder)
{
    const guint64 id[] = {folder->status.st_dev, folder->status.st_ino};
    return folder->archive || g_hash_table_add(self->visited, g_bytes_new(id, sizeof(id)));
}

static void add_products(walker *self, const place *where, const listing *found)
{
    g_autoptr(GPtrArray) products = spate_group(&self->grouper, found->rasters);
    g_autoptr(GPtrArray) unwanted = g_ptr_array_new_with_free_func(spate_product_free);
    const guint first = self->catalog->products->len;
    g_ptr_array_set_free_func(products, NULL);
    for (guint i = 0; i < products->len; i++) {
        spate_product *product = products->pdata[i];
        if (stopped(self) || spate_has_better_form(products, product) ||
            has_one_band(product, where->root))
            g_ptr_array_add(unwanted, product);
        else
            add_product(self, product, where, found->documents);
    }
    name_after(self, where, first, false);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static void walk(walker *self, const place *where)
{
    const bool is_folder = VSI_ISDIR(where->status.st_mode);
    if (stopped(self) || (is_folder && !is_first_visit(self, where)))
        return;
    if (!where->archive && access(where->path, R_OK) != 0) {
        add_problem(self, where, g_strerror(errno));
        return;
    }
    if (!is_folder) {
        walk_archive(self, where);
        return;
    }

    g_auto(listing) found = list_folder(self, where->path);
    add_products(self, where, &found);
    for (guint i = 0; i < found.deeper->len; i++) {
        const char *name = found.deeper->pdata[i];
        place below = {JOIN(self, where->path, name), JOIN(self, where->shown, name),
                       JOIN(self, where->name, without_archive_extension(self, name)),
                       where->archive, where->root};
        if (VSIStatL(below.path, &below.status) != 0)
            add_problem(self, &below, "it is a broken link");
        else if (VSI_ISDIR(below.status.st_mode) && g_file_test(below.path, G_FILE_TEST_IS_SYMLINK))
            g_array_append_val(self->links, below);
        else
            walk(self, &below);
    }
}

static void walk_tree(walker *self, const place *start)
{
    walk(self, start);
    for (guint i = 0; i < self->links->len; i++) {
        place link = g_array_index(self->links, place, i);
        link.root = link.path = keep(self, spate_absolute_path(link.path));
        walk(self, &link);
    }
}

static bool holds(spate_product *product, const char *path, bool alone)
{
    if (spate_matches(DOCUMENTS, path))
        return product->kind &&
               (alone || (*product->id && g_str_has_prefix(spate_base_name(path), product->id)));
    for (guint i = 0; !product->main.path && i < product->members->len; i++)
        if (g_str_equal(g_array_index(product->members, spate_member, i).path, path))
            product->main = g_array_index(product->members, spate_member, i);
    return g_strcmp0(product->main.path, path) == 0;
}

/* Adds the product that the file is part of, or else the file alone. `root` is NULL if the user
 * named the file. */
static spate_product *add_file(walker *self, const char *path, const char *shown, const char *root)
{
    char *folder = g_path_get_dirname(path);
    while (spate_matches(INNER_FOLDERS, folder))
        *strrchr(folder, '/') = '\0';
    place where = {keep(self, folder), "", ""};
    where.root = root ? root : where.path;
    g_auto(listing) found = list_folder(self, where.path);
    g_autoptr(GPtrArray) products = spate_group(&self->grouper, found.rasters);

    guint recognised = 0;
    for (guint i = 0; i < products->len; i++)
        recognised += ((spate_product *)products->pdata[i])->kind != NULL;
    /* Search from the end, because a product's stray stacks are listed after it. */
    spate_product *product = NULL;
    for (guint i = products->len; !product && i-- > 0;)
        if (holds(products->pdata[i], path, recognised == 1) &&
            (!((spate_product *)products->pdata[i])->doubtful ||
             !has_one_band(products->pdata[i], where.root)))
            product = g_ptr_array_steal_index_fast(products, i);
    if (!product)
        product = spate_product_new_lone(path);
    add_product(self, product, &where, found.documents);
    product->entry.path = shown;
    product->named = root ? NULL : path;
    return product;
}

/* Returns the file of a band that the user gave as one, or that an expression names, or NULL. With
 * `all`, every band must be given so. */
static const char *given_file(walker *self, const char *folder, const spate_ndvi_params *params,
                              bool all)
{
    const spate_index_info index = spate_index_of(params);
    const char *found = NULL;
    for (int i = 0; i < index.band_count; i++) {
        const char *given = spate_role_given(params, index.roles[i]), *path = NULL;
        for (int inside = 0; given && !path && inside <= 1; inside++) {
            g_autofree char *tried = g_build_filename(inside ? folder : "", given, NULL);
            if (!spate_matches("\\d+", given) && g_file_test(tried, G_FILE_TEST_IS_REGULAR))
                path = keep(self, spate_absolute_path(tried));
        }
        g_autofree char *named =
            !all && index.roles[i] >= SPATE_ROLE_COUNT
                ? spate_file_of_band(folder, spate_index_band_name(&index, index.roles[i]))
                : NULL;
        if (named)
            path = keep(self, spate_absolute_path(named));
        if (all && !path)
            return NULL;
        found = found ? found : path;
    }
    return found;
}

/* SNAP keeps the bands of NAME.dim in NAME.data. */
static void enter_snap_folder(walker *self, place *start)
{
    if (!spate_matches(".*\\.dim", start->path))
        return;
    const char *data = keep(
        self, g_strdup_printf("%.*sdata", (int)(strlen(start->path) - strlen("dim")), start->path));
    if (g_file_test(data, G_FILE_TEST_IS_DIR) && VSIStatL(data, &start->status) == 0)
        start->root = start->path = keep(self, spate_absolute_path(data));
}

static void search(walker *self, place *start, const spate_ndvi_params *params)
{
    enter_snap_folder(self, start);
    const bool is_folder = VSI_ISDIR(start->status.st_mode);
    if (!is_folder && !spate_is_archive(start->path)) {
        add_file(self, start->path, start->shown, NULL);
        return;
    }
    /* If every band is given as a file, they make one scene, whatever else the folder holds. */
    const char *given = is_folder ? given_file(self, start->path, params, true) : NULL;
    if (!given)
        walk_tree(self, start);
    if (is_folder && self->catalog->products->len == 0 &&
        (given || (given = given_file(self, start->path, params, false)))) {
        add_file(self, given, start->shown, start->path)->named = given;
        name_after(self, start, 0, true);
    }
    if (self->catalog->products->len == 0)
        add_problem(self, start,
                    "it holds no product that Spate knows, and no raster of several bands; --red "
                    "and --nir can each name a file");
}

static int compare_products(gconstpointer a, gconstpointer b)
{
    return strcmp((*(spate_product *const *)a)->entry.path,
                  (*(spate_product *const *)b)->entry.path);
}

static walker start_walker(void)
{
    walker self = {
        g_new(spate_catalog, 1),
        .visited =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .links = g_array_new(FALSE, FALSE, sizeof(place)),
    };
    *self.catalog = (spate_catalog){g_ptr_array_new_with_free_func(spate_product_free),
                                    g_string_chunk_new(1 << 12)};
    spate_grouper_init(&self.grouper, self.catalog->text);
    return self;
}

static spate_catalog *finish_walker(walker *self)
{
    g_ptr_array_sort(self->catalog->products, compare_products);
    spate_grouper_clear(&self->grouper);
    g_hash_table_unref(self->visited);
    g_array_unref(self->links);
    return self->catalog;
}

spate_catalog *spate_catalog_of_source(const char *path, const char *root, bool alone)
{
    SPATE_GDAL_TRAP(trap);
    walker self = start_walker();
    const char *kept = keep(&self, g_strdup(path));
    self.only = alone ? spate_base_name(kept) : NULL;
    add_file(&self, kept, kept, root ? keep(&self, g_strdup(root)) : NULL);
    return finish_walker(&self);
}

spate_status spate_catalog_search(spate_catalog **catalog, const char *path, const char *except,
                                  const spate_ndvi_params *params, int (*should_stop)(void *data),
                                  void *data, spate_error *error)
{
    SPATE_REQUIRE(catalog, error, "catalog is NULL");
    *catalog = NULL;
    SPATE_REQUIRE(path && *path, error, "no file or folder is named");
    spate_ndvi_params checked;
    SPATE_TRY(spate_schema_import(&spate_ndvi_schema, &checked, params, error));
    SPATE_GDAL_TRAP(trap);
    VSIStatBufL status;
    g_autofree char *absolute = spate_absolute_path(path);
    if (access(path, F_OK) != 0 || VSIStatL(absolute, &status) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", g_strerror(errno));

    walker self = start_walker();
    self.should_stop = should_stop;
    self.data = data;
    place start = {keep(&self, g_steal_pointer(&absolute)), keep(&self, g_strdup(path)), "",
                   .status = status};
    start.root = start.path;
    if (except && (VSIStatL(keep(&self, spate_absolute_path(except)), &self.except) != 0 ||
                   same_file(&self.except, &start.status)))
        self.except = (VSIStatBufL){0};

    search(&self, &start, &checked);
    g_autoptr(spate_catalog) found = finish_walker(&self);
    SPATE_REQUIRE(!stopped(&self), error, "interrupted");
    *catalog = g_steal_pointer(&found);
    return SPATE_OK;
}

spate_status spate_catalog_open(spate_catalog **catalog, const char *path, const char *except,
                                const spate_ndvi_params *params, spate_error *error)
{
    return spate_catalog_search(catalog, path, except, params, NULL, NULL, error);
}

void spate_catalog_close(spate_catalog *catalog)
{
    if (!catalog)
        return;
    g_ptr_array_unref(catalog->products);
    g_string_chunk_free(catalog->text);
    g_free(catalog);
}

const spate_product *spate_catalog_product(const spate_catalog *catalog, int number)
{
    return catalog && (guint)number < catalog->products->len ? catalog->products->pdata[number]
                                                             : NULL;
}

const spate_catalog_entry *spate_catalog_at(const spate_catalog *catalog, int number)
{
    const spate_product *product = spate_catalog_product(catalog, number);
    return product ? &product->entry : NULL;
}
