#include "geo/gdal.h"

static void CPL_STDCALL on_message(CPLErr level, CPLErrorNum number, const char *message)
{
    /* libjpeg only warns when it makes up the pixels that it has lost. */
    const bool lost_pixels = level == CE_Warning &&
                             (strstr(message, "Corrupt JPEG") || strstr(message, "Premature end"));
    spate_gdal_trap *trap = CPLGetErrorHandlerUserData();
    if ((level >= CE_Failure || lost_pixels) && !*trap->failure) {
        g_strlcpy(trap->failure, message, sizeof(trap->failure));
        g_strchomp(trap->failure);
    }
}

void spate_gdal_trap_begin(spate_gdal_trap *trap)
{
    *trap->failure = '\0';
    CPLPushErrorHandlerEx(on_message, trap);

    static gsize registered;
    if (g_once_init_enter(&registered)) {
        GDALAllRegister();
        *trap->failure = '\0';
        g_once_init_leave(&registered, TRUE);
    }
}

void spate_gdal_trap_end(spate_gdal_trap *trap)
{
    CPLPopErrorHandler();
}

const char *spate_gdal_reason(const spate_gdal_trap *trap)
{
    return *trap->failure ? trap->failure : "GDAL gives no reason";
}

char *spate_absolute_path(const char *path)
{
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    char resolved[PATH_MAX];
    if (!realpath(folder, resolved))
        return g_canonicalize_filename(path, NULL);
    return g_build_filename(resolved, is_folder ? NULL : spate_base_name(path), NULL);
}

spate_status spate_gdal_open(GDALDatasetH *dataset, const char *path, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    *dataset = GDALOpenEx(path, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
    if (!*dataset)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", spate_base_name(path),
                          spate_gdal_reason(&trap));
    return SPATE_OK;
}

spate_status spate_gdal_open_header(GDALDatasetH *dataset, const char *header, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    *dataset = header && g_str_has_prefix(header, "<VRTDataset")
                   ? GDALOpenEx(header, GDAL_OF_RASTER, (const char *[]){"VRT", NULL}, NULL, NULL)
                   : NULL;
    SPATE_REQUIRE(*dataset, error, "header is not a VRT document");
    return SPATE_OK;
}

GDALDataType spate_gdal_type(spate_type type)
{
    static const GDALDataType types[] = {
        [SPATE_TYPE_UINT8] = GDT_Byte,      [SPATE_TYPE_UINT16] = GDT_UInt16,
        [SPATE_TYPE_INT16] = GDT_Int16,     [SPATE_TYPE_FLOAT32] = GDT_Float32,
        [SPATE_TYPE_FLOAT64] = GDT_Float64,
    };
    return types[type];
}

void spate_gdal_copy_georeferencing(GDALDatasetH from, GDALDatasetH to)
{
    double transform[6];
    const bool has_transform = GDALGetGeoTransform(from, transform) == CE_None;
    if (has_transform)
        GDALSetGeoTransform(to, transform);
    if (!has_transform && GDALGetGCPCount(from) > 0)
        GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
    else if (GDALGetSpatialRef(from))
        GDALSetSpatialRef(to, GDALGetSpatialRef(from));
    if (GDALGetMetadata(from, "RPC"))
        GDALSetMetadata(to, GDALGetMetadata(from, "RPC"), "RPC");
    const char *anchor = GDALGetMetadataItem(from, GDALMD_AREA_OR_POINT, NULL);
    if (anchor)
        GDALSetMetadataItem(to, GDALMD_AREA_OR_POINT, anchor, NULL);
}

void spate_gdal_copy_labels(GDALDatasetH from, GDALDatasetH to)
{
    GDALSetMetadata(to, GDALGetMetadata(from, NULL), NULL);
    for (int number = 1; number <= MIN(GDALGetRasterCount(from), GDALGetRasterCount(to));
         number++) {
        GDALRasterBandH source = GDALGetRasterBand(from, number);
        GDALRasterBandH band = GDALGetRasterBand(to, number);
        GDALSetDescription(band, GDALGetDescription(source));
        GDALSetRasterUnitType(band, GDALGetRasterUnitType(source));
        int has_nodata = 0;
        const double nodata = GDALGetRasterNoDataValue(source, &has_nodata);
        if (has_nodata)
            GDALSetRasterNoDataValue(band, nodata);
        if (GDALGetRasterScale(source, NULL) != 1 || GDALGetRasterOffset(source, NULL) != 0) {
            GDALSetRasterScale(band, GDALGetRasterScale(source, NULL));
            GDALSetRasterOffset(band, GDALGetRasterOffset(source, NULL));
        }
    }
}
