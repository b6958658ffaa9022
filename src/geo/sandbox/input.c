#include "geo/sandbox/input.h"

#include <errno.h>
#include <ogr_api.h>

#include "geo/sandbox/proj_paths.h"

enum {
    MAX_NESTING = 16,
};

/* None of these formats can name a server or an absolute path, except in ways checked below. */
static const char *const raster_drivers[] = {
    "GTiff", "JP2OpenJPEG", "JP2KAK", "ENVI", "EHdr", "HFA", "RRASTER", "RST", "SAGA",
    "GPKG",  "AAIGrid",     "PNG",    "JPEG", "WEBP", "BMP", "PNM",     NULL,
};
static const char *const vector_drivers[] = {
    "GeoJSON", "GeoJSONSeq", "ESRIJSON",    "TopoJSON",     "ESRI Shapefile",
    "GPKG",    "FlatGeobuf", "OpenFileGDB", "MapInfo File", "LIBKML",
    "KML",     "GML",        "CSV",         "DXF",          NULL,
};

static bool is_vrt(const char *path)
{
    return spate_matches(".*\\.vrt", path);
}

/* Only classic netCDF is read. netCDF-4 is HDF5, whose links and datasets can be other files. */
static bool is_classic_netcdf(spate_input input)
{
    return input.type == GDAL_OF_RASTER && spate_matches(".*\\.nc", input.path) &&
           (spate_file_starts_with(input.path, "CDF\1", 4) ||
            spate_file_starts_with(input.path, "CDF\2", 4));
}

static const char *const *drivers_for(const char *path, unsigned type)
{
    static const char *const raster_vrt[] = {"VRT", NULL}, *const vector_vrt[] = {"OGR_VRT", NULL};
    static const char *const netcdf[] = {"netCDF", NULL};
    if (g_str_has_prefix(path, SPATE_LOADED))
        return netcdf;
    if (type == GDAL_OF_RASTER)
        return is_vrt(path) ? raster_vrt : raster_drivers;
    return is_vrt(path) ? vector_vrt : vector_drivers;
}

spate_status spate_input_reopen(GDALDatasetH *dataset, const char *alias, unsigned type,
                                spate_error *error)
{
    /* Otherwise a name that looks like a date is rewritten as one. */
    static const char *const vector_options[] = {"@DATE_AS_STRING=YES", NULL};
    SPATE_GDAL_TRAP(trap);
    SPATE_GDAL_ONE_THREAD(single);
    *dataset = GDALOpenEx(alias, type, drivers_for(alias, type),
                          type == GDAL_OF_VECTOR ? vector_options : NULL, NULL);
    if (*dataset && !trap.called_server)
        return SPATE_OK;
    g_clear_pointer(dataset, GDALClose);
    return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", spate_base_name(alias),
                      *trap.failure ? trap.failure
                      : type == GDAL_OF_RASTER
                          ? "it is not a GeoTIFF, JPEG 2000, ENVI or other raster that Spate "
                            "reads, nor a VRT named .vrt; gdal_translate converts a file you trust"
                          : "it is not GeoJSON, a GeoPackage, a shapefile or another vector file "
                            "that Spate reads; ogr2ogr converts a file you trust");
}

/* GDAL would read the missing part of an ENVI file as zeros. */
static bool is_cut_short(GDALDatasetH dataset, const char *path)
{
    if (!spate_has_driver(dataset, "ENVI") || GDALGetRasterCount(dataset) == 0)
        return false;
    const char *packed = GDALGetMetadataItem(dataset, "file_compression", "ENVI");
    const char *skipped = GDALGetMetadataItem(dataset, "header_offset", "ENVI");
    const double pixels = (double)GDALGetRasterXSize(dataset) * GDALGetRasterYSize(dataset);
    const double bytes =
        GDALGetDataTypeSizeBytes(GDALGetRasterDataType(GDALGetRasterBand(dataset, 1)));
    VSIStatBufL status;
    return (!packed || g_str_equal(packed, "0")) && VSIStatL(path, &status) == 0 &&
           (double)status.st_size < (skipped ? g_ascii_strtod(skipped, NULL) : 0) +
                                        bytes * pixels * GDALGetRasterCount(dataset);
}

/* SpatiaLite's virtual tables can read other files. */
static bool has_virtual_table(GDALDatasetH dataset)
{
    if (!spate_has_driver(dataset, "GPKG"))
        return false;
    OGRLayerH tables = GDALDatasetExecuteSQL(
        dataset, "SELECT sql FROM sqlite_master WHERE sql LIKE '%VIRTUAL%'", NULL, NULL);
    bool found = !tables;
    for (OGRFeatureH row; tables && (row = OGR_L_GetNextFeature(tables)); OGR_F_Destroy(row))
        found |= !spate_matches("CREATE (TABLE|VIEW|(UNIQUE )?INDEX|TRIGGER|VIRTUAL TABLE "
                                "(\"[^\"]*\"|'[^']*'|\\w+) USING (rtree|fts\\d))\\b.*",
                                OGR_F_GetFieldAsString(row, 0));
    if (tables)
        GDALDatasetReleaseResultSet(dataset, tables);
    return found;
}

/* Checks a GeoPackage's coordinate systems by query. The sandbox cannot scan them as bytes, since
 * SQLite splits text across pages and a view can compute it. */
static bool has_hidden_path(GDALDatasetH dataset)
{
    if (!spate_has_driver(dataset, "GPKG"))
        return false;
    OGRLayerH systems = GDALDatasetExecuteSQL(
        dataset,
        "SELECT *, (SELECT count(*) FROM sqlite_master WHERE type = 'view' AND name LIKE "
        "'gpkg_spatial_ref_sys') FROM gpkg_spatial_ref_sys",
        NULL, NULL);
    bool found = !systems;
    for (OGRFeatureH row; systems && (row = OGR_L_GetNextFeature(systems)); OGR_F_Destroy(row)) {
        const int last = OGR_F_GetFieldCount(row) - 1;
        found |= OGR_F_GetFieldAsInteger(row, last) > 0;
        for (int i = 0; i < last; i++)
            found |= spate_proj_text_has_path(OGR_F_GetFieldAsString(row, i));
    }
    if (systems)
        GDALDatasetReleaseResultSet(dataset, systems);
    return found;
}

/* The sandbox hides a mask that is not a TIFF, and masked pixels would then count as valid. */
static bool has_foreign_mask(const char *path)
{
    g_autofree char *mask = g_strconcat(path, ".msk", NULL);
    return VSIStatL(mask, &(VSIStatBufL){0}) == 0 && !spate_is_tiff(mask);
}

static bool has_own_header(const char *path)
{
    g_autofree char *header = g_strconcat(path, ".hdr", NULL);
    return spate_is_regular(header);
}

/* Whether raw samples are a link to a file with another extension. These formats accept any bytes,
 * so such a link could expose any file. Honest links, such as git-annex's, keep the extension. */
static bool links_to_other_kind(GDALDatasetH dataset)
{
    if (!spate_matches("ENVI|EHdr|RRASTER|RST|SAGA",
                       GDALGetDriverShortName(GDALGetDatasetDriver(dataset))))
        return false;
    char **aliases = GDALGetFileList(dataset), real[PATH_MAX];
    bool found = false;
    for (char **alias = aliases; alias && *alias && !found; alias++) {
        g_autofree char *path = spate_sandbox_resolve(*alias);
        if (!path || !g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !realpath(path, real))
            continue;
        const char *extension = strrchr(spate_base_name(path), '.');
        found = extension ? !g_str_has_suffix(real, extension) : !has_own_header(real);
    }
    CSLDestroy(aliases);
    return found;
}

static bool names_overview_file(GDALDatasetH dataset)
{
    return dataset && GDALGetMetadataItem(dataset, "OVERVIEW_FILE", "OVERVIEWS");
}

/* Checks a VRT's source. GDAL opens it with the first driver that claims it, and when downsampling
 * also opens the overview file that its metadata names. */
static const char *problem_as_source(GDALDatasetH dataset, const char *alias, unsigned type)
{
    GDALDriverH first = GDALIdentifyDriverEx(alias, type, NULL, NULL);
    if (!first || !g_strv_contains(drivers_for(alias, type), GDALGetDriverShortName(first)))
        return "could be taken for a format that Spate does not read";
    bool names_file = names_overview_file(dataset);
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++)
        names_file |= names_overview_file(
            GDALGetBandDataset(GDALGetMaskBand(GDALGetRasterBand(dataset, number))));
    return names_file ? "names another file as its overviews" : NULL;
}

static const char *problem_of(GDALDatasetH dataset, const char *path)
{
    if (is_cut_short(dataset, path))
        return "is shorter than its header says";
    if (links_to_other_kind(dataset))
        return "has raw samples that are a link to a file of another kind";
    if (has_virtual_table(dataset))
        return "has a table that refers to another file";
    if (has_hidden_path(dataset))
        return "has a coordinate system that refers to another file, or that a view computes";
    if (has_foreign_mask(path))
        return "has a .msk file that is not a TIFF";
    if ((spate_has_driver(dataset, "GeoJSON") || spate_has_driver(dataset, "GeoJSONSeq")) &&
        spate_has_broken_polygon(path))
        return "has a polygon with a vertex that is not a pair of numbers";
    return NULL;
}

typedef struct opener {
    spate_sandbox *sandbox;
    GHashTable *sources; /* the aliases of those that have been checked, by root and path */
    int depth;
} opener;

static spate_source_fn admit_source;

static spate_status check_file(spate_input input, spate_error *error)
{
    const char *name = spate_base_name(input.path);
    VSIStatBufL status;
    errno = ENOENT;
    if (VSIStatL(input.path, &status) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", name, g_strerror(errno));
    if (!VSI_ISREG(status.st_mode) && !(VSI_ISDIR(status.st_mode) && input.type == GDAL_OF_VECTOR))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not a regular file", name);
    if (VSI_ISREG(status.st_mode) && status.st_size == 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is empty, or is a link in an archive", name);
    /* Their drivers would unpack them where the sandbox does not see the text. */
    if (spate_matches(input.type == GDAL_OF_VECTOR ? ".*\\.(shz|gz|zip)" : ".*\\.(sg-grd-z|zip)",
                      name))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is compressed, and must be unpacked", name);
    g_autoptr(VSILFILE) file = VSI_ISREG(status.st_mode) ? VSIFOpenL(input.path, "rb") : NULL;
    if (VSI_ISREG(status.st_mode) && !file)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", name, g_strerror(errno));
    return SPATE_OK;
}

static spate_status open_checked(opener *self, spate_input input, GDALDatasetH *dataset,
                                 const char **alias, spate_error *error)
{
    SPATE_TRY(check_file(input, error));
    g_autofree char *text = NULL;
    if (is_vrt(input.path)) {
        if (self->depth == MAX_NESTING)
            return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                              "%s includes itself, or is nested in %d VRTs",
                              spate_base_name(input.path), MAX_NESTING);
        self->depth++;
        const spate_status status = spate_vrt_rewrite(&text, input, admit_source, self, error);
        self->depth--;
        SPATE_TRY(status);
    }
    *alias = is_classic_netcdf(input)
                 ? spate_sandbox_load(self->sandbox, input.path)
                 : spate_sandbox_alias(self->sandbox, input.path, text, self->depth > 0);
    SPATE_TRY(spate_sandbox_check(self->sandbox, error));
    if (!*alias)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot read %s into memory",
                          spate_base_name(input.path));
    g_autoptr(spate_dataset) opened = NULL;
    const spate_status status = spate_input_reopen(&opened, *alias, input.type, error);
    const char *problem = opened ? problem_of(opened, input.path) : NULL;
    if (opened && !problem && self->depth > 0)
        problem = problem_as_source(opened, *alias, input.type);
    SPATE_TRY(spate_sandbox_check(self->sandbox, error));
    SPATE_TRY(status);
    if (problem)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s %s", spate_base_name(input.path), problem);
    *dataset = g_steal_pointer(&opened);
    return SPATE_OK;
}

static spate_status admit_source(void *data, spate_input source, bool is_raw, const char **alias,
                                 spate_error *error)
{
    opener *self = data;
    if (is_raw) {
        SPATE_TRY(check_file(source, error));
        *alias = spate_sandbox_alias(self->sandbox, source.path, NULL, true);
        return SPATE_OK;
    }
    g_autofree char *key = g_strjoin("\n", source.path, source.root, NULL);
    if ((*alias = g_hash_table_lookup(self->sources, key)))
        return SPATE_OK;
    g_autoptr(spate_dataset) dataset = NULL;
    SPATE_TRY(open_checked(self, source, &dataset, alias, error));
    g_hash_table_insert(self->sources, g_steal_pointer(&key), (gpointer)*alias);
    return SPATE_OK;
}

spate_status spate_input_open(GDALDatasetH *dataset, const char **alias, spate_sandbox *sandbox,
                              spate_input input, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    g_autoptr(GHashTable) sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *unwanted = NULL;
    return open_checked(&(opener){sandbox, sources}, input, dataset, alias ? alias : &unwanted,
                        error);
}
