#include "geo/raster/header.h"

#include <ogr_srs_api.h>

/* Ground control points are also stored in full under this key, because VRT rounds them. */
#define EXACT_GCPS "GCPS"

const char *spate_header_print(GDALDatasetH header)
{
    g_autoptr(GString) exact = g_string_new(NULL);
    for (int i = 0; i < GDALGetGCPCount(header); i++) {
        const GDAL_GCP *point = &GDALGetGCPs(header)[i];
        const double numbers[] = {point->dfGCPPixel, point->dfGCPLine, point->dfGCPX, point->dfGCPY,
                                  point->dfGCPZ};
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            g_string_append_printf(exact, "%s ",
                                   g_ascii_dtostr(digits, sizeof(digits), numbers[j]));
    }
    if (exact->len)
        GDALSetMetadataItem(header, EXACT_GCPS, exact->str, SPATE_HINTS);
    return GDALGetMetadata(header, "xml:VRT")[0];
}

static void restore_gcps(GDALDatasetH header, char *exact)
{
    const int count = GDALGetGCPCount(header);
    GDAL_GCP *points = GDALDuplicateGCPs(count, GDALGetGCPs(header));
    for (GDAL_GCP *point = points; point < points + count; point++) {
        double *numbers[] = {&point->dfGCPPixel, &point->dfGCPLine, &point->dfGCPX, &point->dfGCPY,
                             &point->dfGCPZ};
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            *numbers[j] = g_ascii_strtod(exact, &exact);
    }
    OGRSpatialReferenceH system =
        GDALGetGCPSpatialRef(header) ? OSRClone(GDALGetGCPSpatialRef(header)) : NULL;
    GDALSetGCPs2(header, count, points, system);
    g_clear_pointer(&system, OSRRelease);
    GDALDeinitGCPs(count, points);
    CPLFree(points);
}

spate_status spate_header_open(GDALDatasetH *header, const char *text, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    *header = text && g_str_has_prefix(text, "<VRTDataset")
                  ? GDALOpenEx(text, GDAL_OF_RASTER, (const char *[]){"VRT", NULL}, NULL, NULL)
                  : NULL;
    SPATE_REQUIRE(*header, error, "header is not a VRT document");
    const char *exact = GDALGetMetadataItem(*header, EXACT_GCPS, SPATE_HINTS);
    if (exact && GDALGetGCPCount(*header))
        restore_gcps(*header, (char *)exact);
    return SPATE_OK;
}

void spate_copy_georeferencing(GDALDatasetH from, GDALDatasetH to)
{
    double transform[6];
    const bool has_transform = GDALGetGeoTransform(from, transform) == CE_None;
    if (has_transform)
        GDALSetGeoTransform(to, transform);
    const bool has_points = !has_transform && GDALGetGCPCount(from) > 0;
    if (has_points)
        GDALSetGCPs2(to, GDALGetGCPCount(from), GDALGetGCPs(from), GDALGetGCPSpatialRef(from));
    else if (GDALGetSpatialRef(from))
        GDALSetSpatialRef(to, GDALGetSpatialRef(from));
    if (GDALGetMetadata(from, "RPC"))
        GDALSetMetadata(to, GDALGetMetadata(from, "RPC"), "RPC");
    const char *anchor = GDALGetMetadataItem(from, GDALMD_AREA_OR_POINT, NULL);
    /* GDAL 3.6 shifts a new GeoTIFF's control points the wrong way if its pixels are points. */
    if (anchor)
        GDALSetMetadataItem(to, GDALMD_AREA_OR_POINT, has_points ? GDALMD_AOP_AREA : anchor, NULL);
}

void spate_copy_labels(GDALDatasetH from, GDALDatasetH to)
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
