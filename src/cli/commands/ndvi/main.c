/* From the arguments to a worklist. */
#include "cli/commands/ndvi/ndvi.h"
#include "io/ordered_workers.h"
#include "ops/colormap/options.h"

static const char *const extensions[] = {"tif", "png", "csv"};

static const spate_option extra_options[] = {
    {"preview", "Also draw the index, with a legend, in this PNG; for a batch, in this folder",
     SPATE_TEXT(struct ndvi_extras, preview)},
    {"zones", "A vector file; its polygons' statistics go to a CSV named after OUT",
     SPATE_TEXT(struct ndvi_extras, zones), .unit = SPATE_FILE},
    {"zone-name", "The field that names a polygon (default: name, id or the first text)",
     SPATE_TEXT(struct ndvi_extras, zone_name)},
    {0},
};

static void no_extras(void *extras)
{
    *(struct ndvi_extras *)extras = (struct ndvi_extras){0};
}

static const spate_schema extras_schema = {"extras", sizeof(struct ndvi_extras), no_extras,
                                           extra_options};

static result result_named(const char *extension)
{
    if (file_type_of(extension) == FILE_TIFF)
        return RESULT_RASTER;
    result found = RESULT_PREVIEW;
    while (found < RESULT_COUNT &&
           (!extension || g_ascii_strcasecmp(extension, extensions[found]) != 0))
        found++;
    return found;
}

result result_of(const char *path)
{
    return result_named(file_extension(path));
}

/* Returns `to` itself if it names a file, and otherwise the scene's name inside it. */
static char *place_result(const char *to, const char *name, result kind)
{
    if (!names_folder(to) && result_of(to) != RESULT_COUNT)
        return g_strdup(to);
    g_autofree char *file = g_strconcat(name, ".", extensions[kind], NULL);
    return g_build_filename(to, file, NULL);
}

static void add_scene(worklist *work, const ndvi_request *request, const spate_catalog_entry *entry,
                      int number, const char *out, result kind)
{
    const struct ndvi_extras *extras = &request->extras;
    g_autofree char *first = place_result(out, entry->name, kind);
    g_autofree char *preview =
        extras->preview ? place_result(extras->preview, entry->name, RESULT_PREVIEW) : NULL;
    g_autofree char *table =
        extras->zones && kind != RESULT_TABLE
            ? g_strdup_printf("%.*scsv", (int)(file_extension(first) - first), first)
            : NULL;
    worklist_add(
        work,
        (work_item){entry->path, {first, preview, table}, .number = number, .files = entry->files});
    for (const char *const *file = entry->files; *file; file++)
        worklist_protect(work, *file);
}

static gboolean check_destination(const char *what, const char *to, const ndvi_request *request,
                                  const char *in, GError **error)
{
    if (names_folder(to))
        return TRUE;
    const spate_catalog_entry *second = spate_catalog_at(request->catalog, 1);
    if (second && (result_of(to) != RESULT_COUNT || g_file_test(to, G_FILE_TEST_EXISTS)))
        return FAIL(error, "%s holds several scenes, such as %s and %s, so %s must be a folder", in,
                    spate_catalog_at(request->catalog, 0)->path, second->path, what);
    const gboolean new_folder = !g_file_test(to, G_FILE_TEST_EXISTS) &&
                                (second || (!file_extension(to) && names_folder(in)));
    return result_of(to) != RESULT_COUNT || new_folder ||
           FAIL(error, "the extension of %s must be tif, png or csv", to);
}

static gboolean choose_result(result *kind, const ndvi_request *request, const flags *options,
                              GError **error)
{
    const char *out = options->operands[1], *preview = request->extras.preview;
    const result own = names_folder(out) ? RESULT_COUNT : result_of(out);
    *kind = options->format       ? result_named(options->format)
            : own == RESULT_COUNT ? RESULT_RASTER
                                  : own;
    if (*kind == RESULT_COUNT)
        return FAIL(error, "--format is '%s', not tif, png or csv", options->format);
    if (own != RESULT_COUNT && own != *kind)
        return FAIL(error, "--format %s contradicts the extension of %s", options->format, out);
    if (preview && (*kind == RESULT_PREVIEW || !*preview))
        return FAIL(error, "--preview is %s",
                    *preview ? "not needed: OUT is the picture" : "empty");
    if (preview && !names_folder(preview) && file_extension(preview) &&
        result_of(preview) != RESULT_PREVIEW)
        return FAIL(error, "the extension of %s must be png", preview);
    if (!request->extras.zones && (*kind == RESULT_TABLE || request->extras.zone_name))
        return FAIL(error, "%s needs --zones", *kind == RESULT_TABLE ? "a CSV" : "--zone-name");
    if (request->extras.zones && !g_file_test(request->extras.zones, G_FILE_TEST_EXISTS))
        return FAIL(error, "--zones %s: there is no such file", request->extras.zones);
    return TRUE;
}

static gboolean check_effects(result kind, const ndvi_request *request, const flags *options,
                              GError **error)
{
    return (kind == RESULT_RASTER ||
            flags_check_unused(options, &spate_geotiff_schema, "OUT is a GeoTIFF", error)) &&
           (kind == RESULT_PREVIEW || request->extras.preview ||
            flags_check_unused(options, &spate_colormap_schema,
                               "there is a --preview, or OUT is a PNG", error));
}

static gboolean make_worklist(worklist *work, ndvi_request *request, const flags *options,
                              GError **error)
{
    const char *in = options->operands[0], *out = options->operands[1];
    const char *preview = request->extras.preview;
    result kind = RESULT_RASTER;
    if (!worklist_init(work, in, out, error) || !choose_result(&kind, request, options, error) ||
        !check_effects(kind, request, options, error))
        return FALSE;
    spate_error reason;
    if (spate_catalog_search(&request->catalog, in, out, &request->ndvi, stop_is_asked, NULL,
                             &reason) != SPATE_OK) {
        worklist_add(work, (work_item){in, {out}, reason.message});
        return TRUE;
    }
    if (!check_destination("OUT", out, request, in, error) ||
        (preview && !check_destination("--preview", preview, request, in, error)))
        return FALSE;

    const spate_catalog_entry *entry = NULL;
    for (int number = 0; (entry = spate_catalog_at(request->catalog, number)); number++)
        add_scene(work, request, entry, number, out, kind);
    worklist_protect(work, in);
    for (int role = 0; role < SPATE_ROLE_COUNT; role++) {
        const char *given = spate_role_given(&request->ndvi, role);
        g_autofree char *inside = given ? g_build_filename(in, given, NULL) : NULL;
        worklist_protect(work, given);
        worklist_protect(work, inside);
    }
    worklist_finish(work, options);
    return TRUE;
}

/* Records the other files of --zones, such as a shapefile's .dbf and .prj, as inputs. Errors are
 * left for each scene to report. */
static void declare_zone_files(flags *options, const char *zones)
{
    char **paths = zones ? spate_zones_files(zones) : NULL;
    for (char **path = paths; path && *path; path++) {
        g_autofree char *name = g_path_get_basename(*path), *own = g_path_get_basename(zones);
        if (!g_str_equal(name, own))
            g_hash_table_insert(options->files, g_strdup_printf("--zones (%s)", name),
                                g_strdup(*path));
    }
    spate_zones_free_files(paths);
}

static gboolean flag_affects(const char *flag, const char *output)
{
    const char *name = flag + strlen("--");
    if (spate_schema_find(&spate_geotiff_schema, name))
        return result_of(output) == RESULT_RASTER;
    if (spate_schema_find(&spate_colormap_schema, name))
        return result_of(output) == RESULT_PREVIEW;
    if (g_str_has_prefix(name, "zone"))
        return result_of(output) == RESULT_TABLE;
    return !g_str_equal(name, "preview");
}

static int run(const command *self, int argc, char **argv)
{
    ndvi_request request = {0};
    g_auto(flags) options = {0};
    const flag_set sets[] = {
        {&spate_ndvi_schema, &request.ndvi},
        {&spate_geotiff_schema, &request.geotiff},
        {&extras_schema, &request.extras},
        {&spate_colormap_schema, &request.colormap},
        {0},
    };
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    request.index = spate_index_of(&request.ndvi);
    request.in = options.operands[0];

    /* Limit GDAL's cache, in MiB. Making a COG would fill the default, which is 5% of memory. */
    g_autofree char *cache =
        g_strdup_printf("%d", MAX(64, 32 * spate_thread_count(options.settings.threads)));
    g_setenv("GDAL_CACHEMAX", cache, FALSE);
    /* An input's coordinate system would otherwise make PROJ download its grids. */
    g_setenv("PROJ_NETWORK", "OFF", TRUE);
    declare_zone_files(&options, request.extras.zones);

    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    const int status =
        make_worklist(&work, &request, &options, &error)
            ? batch_execute(&options, &work,
                            &(batch){ndvi_scene, .data = &request, .scope = flag_affects,
                                     .gpu_gains = GAINS_UNKNOWN})
            : usage_error(self, "%s", error->message);
    spate_catalog_close(request.catalog);
    return status;
}

int spate_command_main(const command *self, int argc, char **argv)
{
    return command_run(self, run, argc, argv);
}
