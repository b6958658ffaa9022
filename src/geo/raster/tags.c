#include "geo/raster/tags.h"

#include "geo/raster/tiff.h"

enum {
    SNAP_TAG = 65000,
};

char *spate_band_name(GDALRasterBandH band)
{
    static const char *const keys[] = {"BANDNAME", "long_name", "DESCRIPTION", "name"};
    const char *name = GDALGetDescription(band);
    for (size_t i = 0; (!name || !*name) && i < G_N_ELEMENTS(keys); i++)
        name = GDALGetMetadataItem(band, keys[i], NULL);
    return g_strstrip(g_strdup(name ? name : ""));
}

int spate_described_as(GDALDatasetH dataset, const char *pattern)
{
    int found = 0;
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++) {
        g_autofree char *name = spate_band_name(GDALGetRasterBand(dataset, number));
        if (spate_matches(pattern, name))
            found = found ? -1 : number;
    }
    return found;
}

char *spate_stack_names(GDALDatasetH dataset)
{
    GString *names = g_string_new(spate_base_name(GDALGetDescription(dataset)));
    g_string_append_c(names, '\n');
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++) {
        g_autofree char *name = spate_band_name(GDALGetRasterBand(dataset, number));
        g_string_append_printf(names, "%s\n", name);
    }
    return g_string_free(names, FALSE);
}

double spate_band_wavelength(GDALRasterBandH band)
{
    const char *listed = GDALGetMetadataItem(band, "wavelength", NULL);
    if (!listed)
        listed = GDALGetMetadataItem(band, "center_wavelength", NULL);
    if (!listed)
        listed = GDALGetMetadataItem(band, "CENTRAL_WAVELENGTH_UM", "IMAGERY");
    if (listed) {
        const double value = g_ascii_strtod(listed, NULL);
        return value < 100 ? 1000 * value : value;
    }
    g_autofree char *digits =
        spate_extract("(\\d{3,4}(\\.\\d+)?)[ _]?n(m\\b|anomet)", GDALGetDescription(band));
    return digits ? g_ascii_strtod(digits, NULL) : 0;
}

bool spate_is_spectral(GDALRasterBandH band)
{
    g_autofree char *name = spate_band_name(band);
    bool named = spate_band_wavelength(band) > 0;
    for (int role = 0; role < SPATE_ROLE_COUNT; role++)
        named |= spate_matches(spate_clues[role].names, name);
    return named;
}

bool *spate_bad_bands(GDALDatasetH dataset)
{
    const int count = GDALGetRasterCount(dataset);
    bool *is_bad = g_new0(bool, count + 1);
    const char *list = GDALGetMetadataItem(dataset, "bbl", "ENVI");
    for (int number = 1; number <= count; number++) {
        const char *own = GDALGetMetadataItem(GDALGetRasterBand(dataset, number), "bbl", NULL);
        const char *start = list ? list + strspn(list, "{, \t\r\n") : own;
        char *end = NULL;
        is_bad[number] = start && g_ascii_strtod(start, &end) == 0 && end != start;
        list = list ? end : NULL;
    }
    return is_bad;
}

static void label_snap_band(GDALRasterBandH band, const CPLXMLNode *info)
{
    GDALSetDescription(band, CPLGetXMLValue(info, "BAND_NAME", ""));
    GDALSetMetadataItem(band, "wavelength", CPLGetXMLValue(info, "BAND_WAVELEN", "0"), NULL);
    if (EQUAL(CPLGetXMLValue(info, "LOG10_SCALED", ""), "true"))
        return;
    /* Set them as tags, which are ignored if the samples turn out to be scaled already. */
    GDALSetMetadataItem(band, "scale_factor", CPLGetXMLValue(info, "SCALING_FACTOR", "1"), NULL);
    GDALSetMetadataItem(band, "add_offset", CPLGetXMLValue(info, "SCALING_OFFSET", "0"), NULL);
    if (EQUAL(CPLGetXMLValue(info, "NO_DATA_VALUE_USED", ""), "true"))
        GDALSetMetadataItem(band, "_FillValue", CPLGetXMLValue(info, "NO_DATA_VALUE", ""), NULL);
}

void spate_import_snap_labels(GDALDatasetH dataset, const char *path)
{
    if (!spate_has_driver(dataset, "GTiff") || *GDALGetDescription(GDALGetRasterBand(dataset, 1)))
        return;
    g_autoptr(TIFF) file = spate_tiff_open(path);
    const TIFFField *field = file ? TIFFFindField(file, SNAP_TAG, TIFF_ASCII) : NULL;
    uint32_t length = 0;
    const char *stored = NULL;
    if (!field || TIFFFieldSetGetCountSize(field) != sizeof(length) ||
        !TIFFGetField(file, SNAP_TAG, &length, &stored))
        return;

    SPATE_GDAL_TRAP(ignored);
    g_autofree char *text = g_strndup(stored, length);
    g_autoptr(CPLXMLNode) root = CPLParseXMLString(text);
    const CPLXMLNode *first = CPLSearchXMLNode(root, "=Spectral_Band_Info");
    /* Use the tag only if the counts match: some programs keep it when they drop bands. */
    int count = 0;
    for (const CPLXMLNode *info = first; info; info = info->psNext)
        count += EQUAL(info->pszValue, first->pszValue);
    int number = 0;
    for (const CPLXMLNode *info = first; info && count == GDALGetRasterCount(dataset);
         info = info->psNext)
        if (EQUAL(info->pszValue, first->pszValue))
            label_snap_band(GDALGetRasterBand(dataset, ++number), info);
}

/* The band's tag, or else the dataset's, or else the fallback. */
static double number_tag(GDALRasterBandH band, const char *key, double fallback)
{
    const char *text = GDALGetMetadataItem(band, key, NULL);
    if (!text)
        text = GDALGetMetadataItem(GDALGetBandDataset(band), key, NULL);
    double number = 0;
    return spate_metadata_number(&number, text, key, "", NULL) == SPATE_OK ? number : fallback;
}

static bool declare(spate_declared *declared, double scale, double offset, const char *source)
{
    /* Ignore a reciprocal, which some programs write, and a meaningless 1. */
    if (!(scale > 0 && scale < 1))
        return false;
    declared->scale = scale;
    declared->offset = offset;
    g_snprintf(declared->source, sizeof(declared->source), "the file's %s", source);
    return true;
}

/* Reads the tags that GDAL's SAFE driver reports, and that copies made with it keep. */
static bool read_sentinel2_tags(GDALRasterBandH band, spate_declared *declared)
{
    const double unit = number_tag(band, "BOA_QUANTIFICATION_VALUE",
                                   number_tag(band, "QUANTIFICATION_VALUE", 10000));
    const double added =
        number_tag(band, "BOA_ADD_OFFSET", number_tag(band, "RADIO_ADD_OFFSET", NAN));
    const double baseline = number_tag(
        band, "PROCESSING_BASELINE",
        spate_baseline_in(GDALGetMetadataItem(GDALGetBandDataset(band), "PRODUCT_URI", NULL)));
    if (isnan(added) && !baseline)
        return false;
    declared->nodata = number_tag(band, "SPECIAL_VALUE_NODATA", declared->nodata);
    declared->saturated = number_tag(band, "SPECIAL_VALUE_SATURATED", 0);
    return isnan(added) ? declare(declared, 1 / unit, baseline >= 4 ? -1000 / unit : 0,
                                  "processing baseline")
                        : declare(declared, 1 / unit, added / unit, "tags");
}

/* Earth Engine's names for bands, and the MTL's keys if they were saved too. */
static bool read_landsat_tags(GDALRasterBandH band, spate_declared *declared)
{
    g_autofree char *name = spate_band_name(band);
    if (!spate_matches("(SR_)?B[1-7]", name))
        return false;
    const bool level2 = strlen(name) > 2;
    g_autofree char *scale = g_strconcat("REFLECTANCE_MULT_BAND_", name + strlen(name) - 1, NULL);
    g_autofree char *offset = g_strconcat("REFLECTANCE_ADD_BAND_", name + strlen(name) - 1, NULL);
    const double sun = sin(number_tag(band, "SUN_ELEVATION", 90) * G_PI / 180);
    const bool found = level2 ? declare(declared, 2.75e-5, -0.2, "band names, of Landsat level 2")
                              : declare(declared, number_tag(band, scale, 0) / sun,
                                        number_tag(band, offset, NAN) / sun, "tags");
    if (found && declared->nodata == SPATE_AUTO)
        declared->nodata = 0;
    return found;
}

void spate_read_tags(GDALRasterBandH band, spate_declared *declared)
{
    g_strlcpy(declared->source, "the file's tags", sizeof(declared->source));
    declared->nodata = number_tag(band, "_FillValue", SPATE_AUTO);
    const double scale = number_tag(band, "scale_factor", number_tag(band, "scale", 0));
    const double offset = number_tag(band, "add_offset", number_tag(band, "offset", SPATE_AUTO));
    const char *envi =
        GDALGetMetadataItem(GDALGetBandDataset(band), "reflectance_scale_factor", "ENVI");

    /* An explicit offset comes first, because HLS keeps the baseline of its source scene. */
    if (offset != SPATE_AUTO && declare(declared, scale, offset, "tags"))
        declared->doubtful = offset == 0;
    else if (!read_sentinel2_tags(band, declared) && !read_landsat_tags(band, declared))
        declare(declared, envi ? 1 / g_ascii_strtod(envi, NULL) : scale, SPATE_AUTO, "tags");
}
