/* Opens a scene, and describes its result. */
#include "geo/scene/scene.h"

#include <errno.h>
#include <unistd.h>

#include "geo/raster/header.h"
#include "geo/raster/nvjpeg2000.h"
#include "geo/raster/tags.h"

enum {
    /* For reading all bands at once. GDAL's time to describe them grows as the square of their
     * count. */
    MAX_BANDS = 4096,
};

const char *spate_scene_print(spate_scene *scene, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(scene->text, text);
}

void spate_scene_note(spate_scene *scene, const char *subject, const char *value,
                      const char *source)
{
    const spate_choice choice = {subject, spate_scene_print(scene, "%s", value), source};
    g_array_append_val(scene->choices, choice);
}

spate_status spate_scene_add_file(spate_scene *scene, const spate_product *product,
                                  const char *path, int *file, spate_error *error)
{
    for (*file = 0; *file < (int)scene->files->len; ++*file)
        if (g_str_equal(spate_scene_file(scene, *file)->path, path))
            return SPATE_OK;
    spate_file opened = {spate_scene_print(scene, "%s", path)};
    const bool is_named = !product || g_strcmp0(product->named, path) == 0;
    if (!is_named && product->kind)
        SPATE_TRY(spate_product_check_link(product, path, error));
    const spate_input input = {opened.path, is_named ? NULL : product->root, GDAL_OF_RASTER};
    SPATE_TRY(spate_input_open(&opened.dataset, &opened.alias, scene->sandbox, input, error));
    g_array_append_val(scene->files, opened);

    const char *name = spate_base_name(path);
    const int width = GDALGetRasterXSize(opened.dataset),
              height = GDALGetRasterYSize(opened.dataset);
    if (GDALGetRasterCount(opened.dataset) == 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s has no bands of its own; gdal_translate can take each out of it",
                          name);
    if (width > SPATE_MAX_SIDE || height > SPATE_MAX_SIDE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is %dx%d, past the limit of %d a side",
                          name, width, height, SPATE_MAX_SIDE);
    spate_import_snap_labels(opened.dataset, path);
    spate_scene_file(scene, *file)->suits_gpu = spate_nvjpeg2000_suits(opened.dataset);
    return SPATE_OK;
}

static void clear_file(gpointer data)
{
    spate_file *file = data;
    g_clear_pointer(&file->dataset, GDALClose);
    g_free(file->frame);
    g_bytes_unref(file->contents);
    spate_grid_clear(&file->aligned);
}

static spate_scene *new_scene(void)
{
    spate_scene *scene = g_new0(spate_scene, 1);
    scene->files = g_array_new(FALSE, FALSE, sizeof(spate_file));
    g_array_set_clear_func(scene->files, clear_file);
    scene->layers = g_array_new(FALSE, FALSE, sizeof(spate_scene_layer));
    scene->idle = g_async_queue_new_full(spate_close_handles);
    scene->choices = g_array_new(TRUE, FALSE, sizeof(spate_choice));
    scene->sandbox = spate_sandbox_new();
    scene->catalogs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)spate_catalog_close);
    scene->warnings = g_ptr_array_new();
    scene->text = g_string_chunk_new(1 << 10);
    return scene;
}

static spate_status choose_type(spate_scene *scene, spate_error *error)
{
    GDALDataType all = GDT_Byte;
    for (int i = 0; i < scene->info.band_count; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        const GDALDataType own = GDALGetRasterDataType(spate_layer_band(scene, layer));
        if (GDALDataTypeIsComplex(own))
            return SPATE_FAIL(error, SPATE_ERROR_READ, "%s holds complex numbers",
                              spate_base_name(spate_scene_file(scene, layer->file)->path));
        all =
            GDALDataTypeUnion(all, spate_scene_file(scene, layer->file)->frame ? GDT_Float32 : own);
    }
    spate_type type = SPATE_TYPE_UINT8;
    while (type < SPATE_TYPE_FLOAT64 &&
           GDALDataTypeUnion(all, spate_gdal_type(type)) != spate_gdal_type(type))
        type++;
    scene->info.type = type;
    return SPATE_OK;
}

static void label_index(const spate_scene *scene, GDALDatasetH header)
{
    g_autofree char *name = g_ascii_strup(scene->index->name, -1);
    GDALAddBand(header, GDT_Float32, NULL);
    GDALSetDescription(GDALGetRasterBand(header, 1), name);
    GDALSetRasterNoDataValue(GDALGetRasterBand(header, 1), NAN);
    GDALSetMetadataItem(header, "TIFFTAG_SOFTWARE", "Spate " SPATE_VERSION, NULL);
    GDALSetMetadataItem(header, "SPATE_INDEX", scene->index->name, NULL);
    if (scene->info.type == SPATE_TYPE_UINT8)
        GDALSetMetadataItem(header, SPATE_FROM_BYTES, "YES", SPATE_HINTS);
    for (const spate_choice *choice = scene->info.choices; choice->subject; choice++) {
        g_autofree char *subject = g_strdelimit(g_ascii_strup(choice->subject, -1), "-", '_');
        g_autofree char *key = g_strconcat("SPATE_", subject, NULL);
        g_autofree char *text = g_strdup_printf("%s (%s)", choice->value, choice->source);
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        GDALSetMetadataItem(header, key, valid, NULL);
    }
}

static spate_status make_header(spate_scene *scene, GDALDatasetH grid, spate_error *error)
{
    g_autoptr(spate_dataset) header = GDALCreate(GDALGetDriverByName("VRT"), "", scene->info.width,
                                                 scene->info.height, 0, GDT_Byte, NULL);
    if (!header)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "this GDAL has no VRT driver");
    if (scene->index) {
        label_index(scene, header);
    } else {
        for (int i = 0; i < scene->info.band_count; i++)
            GDALAddBand(header, spate_gdal_type(scene->info.type), NULL);
        spate_copy_labels(grid, header);
    }
    spate_copy_georeferencing(grid, header);
    scene->info.header = spate_scene_print(scene, "%s", spate_header_print(header));
    return SPATE_OK;
}

/* Drops the files that were opened only for inspection. */
static void drop_unused_files(spate_scene *scene)
{
    spate_scene_layer *first = (spate_scene_layer *)scene->layers->data,
                      *end = first + scene->layers->len;
    for (int file = (int)scene->files->len; file-- > 0;) {
        bool is_used = false;
        for (const spate_scene_layer *layer = first; layer < end; layer++)
            is_used |= layer->file == file;
        if (is_used)
            continue;
        g_array_remove_index(scene->files, (guint)file);
        for (spate_scene_layer *layer = first; layer < end; layer++)
            layer->file -= layer->file > file;
    }
}

/* Finishes the scene once its layers are known. The open datasets go to the first reader. */
static spate_status complete(spate_scene *scene, spate_error *error)
{
    int finest = 0, has_nodata = 0;
    drop_unused_files(scene);
    g_hash_table_remove_all(scene->catalogs);
    SPATE_TRY(choose_type(scene, error));
    SPATE_TRY(spate_scene_lay_out(scene, &finest, error));
    SPATE_TRY(spate_scene_align_frames(scene, finest, error));
    const double nodata = GDALGetRasterNoDataValue(
        spate_layer_band(scene, &g_array_index(scene->layers, spate_scene_layer, 0)), &has_nodata);
    scene->info.nodata = has_nodata && !spate_scene_file(scene, finest)->frame ? nodata : NAN;
    g_ptr_array_add(scene->warnings, NULL);
    scene->info.warnings = (const char *const *)scene->warnings->pdata;
    scene->info.choices = (const spate_choice *)scene->choices->data;
    SPATE_TRY(make_header(scene, spate_scene_file(scene, finest)->dataset, error));
    SPATE_TRY(spate_sandbox_check(scene->sandbox, error));
    spate_sandbox_start_pixels(scene->sandbox);

    spate_handle *handles = g_new0(spate_handle, scene->files->len + 1);
    for (int file = 0; file < (int)scene->files->len; file++) {
        GDALDatasetH dataset = g_steal_pointer(&spate_scene_file(scene, file)->dataset);
        GDALFlushCache(dataset); /* of the blocks that were sampled */
        handles[file] = (spate_handle){
            dataset, spate_inflater_new(dataset, spate_scene_file(scene, file)->path)};
    }
    scene->info.files = (const char *const *)spate_sandbox_files(scene->sandbox);
    g_async_queue_push(scene->idle, handles);
    return SPATE_OK;
}

/* Fails if two roles have the same band, unless the user asked for that. */
static spate_status check_distinct(const spate_scene *scene, const spate_ndvi_params *params,
                                   const spate_chosen *bands, spate_error *error)
{
    for (int i = 0; i < scene->index->band_count; i++) {
        for (int j = 0; j < scene->index->band_count; j++) {
            const spate_scene_layer *a = &bands[i].layer, *b = &bands[j].layer;
            SPATE_REQUIRE(
                i == j || a->file != b->file || a->number != b->number ||
                    spate_role_given(params, a->role) || MAX(a->role, b->role) >= SPATE_ROLE_COUNT,
                error, "%s and %s would be the same band; give --%s", b->name, a->name, a->name);
        }
    }
    return SPATE_OK;
}

/* Not an error, so that one set of flags serves every index. */
static void warn_of_unused_bands(spate_scene *scene, const spate_ndvi_params *params)
{
    for (spate_role role = 0; role < SPATE_ROLE_COUNT; role++) {
        bool is_used = false;
        for (int i = 0; i < scene->index->band_count; i++)
            is_used |= scene->index->roles[i] == role;
        if (!is_used && spate_role_given(params, role))
            g_ptr_array_add(scene->warnings,
                            (gpointer)spate_scene_print(scene, "--%s has no effect on %s",
                                                        spate_role_name(role), scene->index->name));
    }
}

static spate_status choose(spate_scene *scene, const spate_product *product,
                           const spate_ndvi_params *params, spate_error *error)
{
    spate_chosen bands[SPATE_INDEX_BANDS] = {0};
    if (params->expr)
        spate_scene_note(scene, "expr", params->expr, "--expr");
    if (product->kind)
        spate_scene_note(scene, "product", product->kind->name, "the names of its files");
    for (int i = 0; i < scene->index->band_count; i++) {
        const spate_role role = scene->index->roles[i];
        SPATE_TRY(spate_choose_band(scene, product, role, spate_role_given(params, role), &bands[i],
                                    error));
    }
    SPATE_TRY(check_distinct(scene, params, bands, error));
    warn_of_unused_bands(scene, params);
    bool are_frames = false;
    SPATE_TRY(spate_choose_frames(scene, bands, params, &are_frames, error));
    if (!are_frames)
        SPATE_TRY(spate_choose_scales(scene, bands, params, error));
    return spate_choose_masks(scene, bands, params, error);
}

spate_status spate_catalog_open_scene(const spate_catalog *catalog, int number, spate_scene **scene,
                                      const spate_ndvi_params *params, spate_error *error)
{
    SPATE_REQUIRE(scene, error, "scene is NULL");
    *scene = NULL;
    spate_ndvi_params checked;
    SPATE_TRY(spate_schema_import(&spate_ndvi_schema, &checked, params, error));
    const spate_product *product = spate_catalog_product(catalog, number);
    SPATE_REQUIRE(product, error, "the catalog has no product %d", number);
    if (product->problem)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", product->problem);

    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_scene) opened = new_scene();
    opened->own_index = spate_index_of(&checked);
    opened->index = &opened->own_index;
    opened->info.band_count = opened->index->band_count;
    SPATE_TRY(choose(opened, product, &checked, error));
    SPATE_TRY(complete(opened, error));
    *scene = g_steal_pointer(&opened);
    return SPATE_OK;
}

spate_status spate_scene_open(spate_scene **scene, const char *path,
                              const spate_ndvi_params *params, spate_error *error)
{
    SPATE_REQUIRE(scene, error, "scene is NULL");
    *scene = NULL;
    g_autoptr(spate_catalog) catalog = NULL;
    SPATE_TRY(spate_catalog_open(&catalog, path, NULL, params, error));
    SPATE_REQUIRE(!spate_catalog_at(catalog, 1), error,
                  "it holds several products, such as %s and %s",
                  spate_catalog_at(catalog, 0)->path, spate_catalog_at(catalog, 1)->path);
    return spate_catalog_open_scene(catalog, 0, scene, params, error);
}

spate_status spate_scene_open_raster(spate_scene **scene, const char *path, spate_error *error)
{
    SPATE_REQUIRE(scene, error, "scene is NULL");
    *scene = NULL;
    SPATE_REQUIRE(path && *path, error, "no file is named");
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_scene) opened = new_scene();
    g_autofree char *absolute = spate_absolute_path(path);
    spate_scene_layer layer = {.use = SPATE_USE_BAND};
    if (access(absolute, R_OK) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", g_strerror(errno));
    SPATE_TRY(spate_scene_add_file(opened, NULL, absolute, &layer.file, error));
    opened->info.band_count = GDALGetRasterCount(spate_scene_file(opened, layer.file)->dataset);
    if (opened->info.band_count > MAX_BANDS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "its %d bands are past the limit of %d",
                          opened->info.band_count, MAX_BANDS);
    for (layer.number = 1; layer.number <= opened->info.band_count; layer.number++)
        g_array_append_val(opened->layers, layer);
    SPATE_TRY(complete(opened, error));
    *scene = g_steal_pointer(&opened);
    return SPATE_OK;
}

const spate_scene_info *spate_scene_describe(const spate_scene *scene)
{
    return &scene->info;
}

void spate_scene_close(spate_scene *scene)
{
    if (!scene)
        return;
    SPATE_GDAL_TRAP(trap);
    g_array_unref(scene->files);
    g_array_unref(scene->layers);
    g_async_queue_unref(scene->idle);
    g_array_unref(scene->choices);
    g_hash_table_unref(scene->catalogs);
    spate_sandbox_free(scene->sandbox);
    g_strfreev((GStrv)scene->info.files);
    g_ptr_array_unref(scene->warnings);
    g_string_chunk_free(scene->text);
    g_free(scene);
}
