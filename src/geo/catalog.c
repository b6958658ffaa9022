/* Walks folders and archives for products. */
#include <errno.h>
#include <unistd.h>

#include "geo/grouping.h"

#define RASTERS ".*\\.(tiff?|jp2|vrt|img|dat|bsq|bil|bip)"
#define ARCHIVES ".*\\.(zip|tar|tgz|tar\\.gz)"
#define DOCUMENTS ".*(_MTL\\.(txt|xml|json)|MTD_MSIL..\\.xml|manifest\\.safe|\\.json)"
/* The folders in which a Sentinel-2 product keeps its bands, and those that it has besides. */
#define INNER_FOLDERS "(.*/)?(GRANULE(/[^/]+)?|IMG_DATA|R[126]0m)"
#define SIDE_FOLDERS "QI_DATA|AUX_DATA|DATASTRIP|HTML|rep_info|__MACOSX"

struct spate_catalog {
    GPtrArray *products;
    GStringChunk *text;
};

/* A folder as GDAL reaches it, as the user knows it, and relative to where the search began. */
typedef struct place {
    const char *path, *shown, *name;
    const char *archive; /* the real file that holds it, or NULL */
    VSIStatBufL status;
    const struct place *parent;
} place;

typedef struct walker {
    spate_catalog *catalog;
    spate_grouper grouper;
    VSIStatBufL except;
} walker;

typedef struct listing {
    GPtrArray *rasters;            /* paths */
    GPtrArray *documents, *deeper; /* names; the second of folders and archives */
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

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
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
        qsort(names, g_strv_length(names), sizeof(*names), compare_names);
    for (char **name = names; name && *name; name++) {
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
            g_ptr_array_add(is_folder || spate_matches(ARCHIVES, *name) ? found->deeper
                                                                        : found->documents,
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

/* The extension of an archive or of a SAFE folder is no part of a result's name. */
static const char *without_wrapping(walker *self, const char *name)
{
    g_autoptr(GRegex) wrapping = g_regex_new("(\\.SAFE)?(\\.zip|\\.tar|\\.tgz|\\.tar\\.gz)?\\z",
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return keep(self, g_regex_replace_literal(wrapping, name, -1, 0, "", 0, NULL));
}

static void add_product(walker *self, spate_product *product, const place *where,
                        GPtrArray *documents)
{
    product->folder = where->path;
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
    if (where->archive || product->main.path)
        g_ptr_array_add(files, (gpointer)(where->archive ? where->archive : product->main.path));
    for (int role = 0; !where->archive && product->kind && role <= SPATE_ROLE_COUNT; role++) {
        const spate_member *member =
            spate_product_find(product, role < SPATE_ROLE_COUNT ? product->kind->bands[role]
                                                                : product->kind->mask.part);
        if (member)
            g_ptr_array_add(files, (gpointer)member->path);
    }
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

/* One that does not open is kept, so that its failure is reported, unless it could be anything. */
static bool has_one_band(const spate_product *product)
{
    g_autoptr(spate_dataset) dataset = NULL;
    if (product->kind)
        return false;
    if (spate_gdal_open(&dataset, product->main.path, NULL) != SPATE_OK)
        return product->doubtful || spate_matches(".*\\.(dat|img)", product->main.path);
    return GDALGetRasterCount(dataset) == 1;
}

/* A product that has a folder or an archive to itself goes by its name. */
static void name_after(walker *self, const place *where, guint first, bool always)
{
    GPtrArray *products = self->catalog->products;
    spate_product *only = products->len == first + 1 ? products->pdata[first] : NULL;
    if (!only || (only->main.path && !always))
        return;
    only->entry.path = where->shown;
    only->entry.name =
        *where->name ? where->name : without_wrapping(self, spate_base_name(where->path));
}

static void walk(walker *self, place *where);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void walk_archive(walker *self, const place *where)
{
    SPATE_GDAL_TRAP(trap);
    const char *handler = spate_matches(".*\\.zip", where->path) ? "/vsizip/" : "/vsitar/";
    place inside = *where;
    inside.path = keep(self, g_strconcat(handler, where->path, NULL));
    inside.archive = where->archive ? where->archive : where->path;
    inside.status = (VSIStatBufL){.st_mode = S_IFDIR};

    const guint first = self->catalog->products->len;
    char **names = VSIReadDir(inside.path);
    if (names)
        walk(self, &inside);
    else
        add_problem(self, &inside, "the archive is empty, damaged or cut short");
    CSLDestroy(names);
    name_after(self, where, first, true);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static void walk(walker *self, place *where)
{
    for (const place *above = where->parent; above; above = above->parent)
        if (same_file(&above->status, &where->status))
            return;
    if (!where->archive && access(where->path, R_OK) != 0) {
        add_problem(self, where, g_strerror(errno));
        return;
    }
    if (!VSI_ISDIR(where->status.st_mode)) {
        walk_archive(self, where);
        return;
    }

    g_auto(listing) found = list_folder(self, where->path);
    g_autoptr(GPtrArray) products = spate_group(&self->grouper, found.rasters);
    const guint first = self->catalog->products->len;
    g_ptr_array_set_free_func(products, NULL);
    for (guint i = 0; i < products->len; i++) {
        if (has_one_band(products->pdata[i]))
            spate_product_free(products->pdata[i]);
        else
            add_product(self, products->pdata[i], where, found.documents);
    }
    name_after(self, where, first, false);

    for (guint i = 0; i < found.deeper->len; i++) {
        const char *name = found.deeper->pdata[i];
        place below = {JOIN(self, where->path, name), JOIN(self, where->shown, name),
                       JOIN(self, where->name, without_wrapping(self, name)), where->archive,
                       .parent = where};
        if (VSIStatL(below.path, &below.status) == 0)
            walk(self, &below);
        else
            add_problem(self, &below, "it leads nowhere");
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

/* Adds the product that the file is part of, or else the file alone. */
static void add_file(walker *self, const char *path, const char *shown)
{
    char *folder = g_path_get_dirname(path);
    while (spate_matches(INNER_FOLDERS, folder))
        *strrchr(folder, '/') = '\0';
    const place where = {keep(self, folder), "", ""};
    g_auto(listing) found = list_folder(self, where.path);
    g_autoptr(GPtrArray) products = spate_group(&self->grouper, found.rasters);

    guint recognised = 0;
    for (guint i = 0; i < products->len; i++)
        recognised += ((spate_product *)products->pdata[i])->kind != NULL;
    /* From the end, where a product's stray stacks come after it. */
    spate_product *product = NULL;
    for (guint i = products->len; !product && i-- > 0;)
        if (holds(products->pdata[i], path, recognised == 1) &&
            (!((spate_product *)products->pdata[i])->doubtful || !has_one_band(products->pdata[i])))
            product = g_ptr_array_steal_index_fast(products, i);
    if (!product)
        product = spate_product_new_lone(path);
    add_product(self, product, &where, found.documents);
    product->entry.path = shown;
}

/* Where a folder holds nothing that we know, a band that is given as a file stands for it. */
static const char *given_file(walker *self, const char *folder, const spate_ndvi_params *params)
{
    const spate_index_info *index = spate_index_describe(params->index);
    for (int i = 0; i < index->band_count; i++) {
        const char *given = spate_role_given(params, index->roles[i]);
        for (int inside = 1; given && inside >= 0; inside--) {
            const char *path = keep(self, g_canonicalize_filename(given, inside ? folder : NULL));
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return path;
        }
    }
    return NULL;
}

static void search(walker *self, place *start, const spate_ndvi_params *params)
{
    const bool is_folder = VSI_ISDIR(start->status.st_mode);
    if (!is_folder && !spate_matches(ARCHIVES, start->path)) {
        add_file(self, start->path, start->shown);
        return;
    }
    walk(self, start);
    const char *given = is_folder ? given_file(self, start->path, params) : NULL;
    if (given && self->catalog->products->len == 0) {
        add_file(self, given, start->shown);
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

spate_status spate_catalog_open(spate_catalog **catalog, const char *path, const char *except,
                                const spate_ndvi_params *params, spate_error *error)
{
    SPATE_REQUIRE(catalog, error, "catalog is NULL");
    *catalog = NULL;
    SPATE_REQUIRE(path && *path, error, "no file or folder is named");
    spate_ndvi_params checked;
    SPATE_TRY(spate_schema_import(&spate_ndvi_schema, &checked, params, error));
    VSIStatBufL status;
    g_autofree char *absolute = spate_absolute_path(path);
    if (access(path, F_OK) != 0 || VSIStatL(absolute, &status) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", g_strerror(errno));

    SPATE_GDAL_TRAP(trap);
    *catalog = g_new(spate_catalog, 1);
    **catalog = (spate_catalog){g_ptr_array_new_with_free_func(spate_product_free),
                                g_string_chunk_new(1 << 12)};
    walker self = {*catalog};
    spate_grouper_init(&self.grouper, (*catalog)->text);
    place start = {keep(&self, g_steal_pointer(&absolute)), keep(&self, g_strdup(path)), "",
                   .status = status};
    if (except && (VSIStatL(keep(&self, spate_absolute_path(except)), &self.except) != 0 ||
                   same_file(&self.except, &start.status)))
        self.except = (VSIStatBufL){0};

    search(&self, &start, &checked);
    g_ptr_array_sort((*catalog)->products, compare_products);
    spate_grouper_clear(&self.grouper);
    return SPATE_OK;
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
