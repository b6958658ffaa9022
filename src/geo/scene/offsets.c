/* An offset lifts black from 0 to 1000 in Sentinel-2, to 7273 in Landsat level 2, and to 5000 in
 * level 1. Plants, water and shadow are nearly black in red, so the darkest red shows where black
 * is. */
#include "geo/scene/offsets.h"

#include <ogr_srs_api.h>

#include "geo/raster/tags.h"
#include "geo/scene/sample.h"

enum {
    FEWEST_SAMPLES = 8,
    SENTINEL2_DARKEST = 850,      /* noise takes only a few samples below this */
    SENTINEL2_DARKEST_BLUE = 700, /* haze correction takes blue lower */
    LANDSAT_DARKEST = 5000,
    SENTINEL2_TILE_METRES = 109800,
};

#define SENTINEL2_FLAGS "--scale 0.0001 --offset -0.1"
#define LANDSAT_FLAGS "--scale 0.0000275 --offset -0.2"

#define SENTINEL2_SIGNS                                                              \
    ".*(\n(B8A|B0[1-9]|B12|QA60|SCL|B8,[^\n]*)\n|\nB[23]\n.*\nB8\n|\nB8\n.*B[23]\n|" \
    "(?<![a-z])(S2[A-D]?[_.-]|S2[A-D](1C|2A)_|MSIL[12]|sentinel.?2|sent2|B0[48](?!\\d))).*"
#define LANDSAT_SIGNS ".*(?<![a-z])(SR_B\\d|QA_PIXEL|L[COTE]0?[4-9][_\\d]|landsat|L[5789]_).*"
/* sen2r's scenes up to 2021 have no offset: its source closed before they were reprocessed. */
#define HARMONISED_SIGNS ".*(harmoni[sz]ed|(?<![a-z])HLS|openEO|S2[AB](1C|2A)_20(1.|2[01])).*"

spate_status spate_check_offset_is_due(spate_sampled band, double scale, double offset,
                                       const char *source, spate_error *error)
{
    /* Atmospheric correction leaves water and shadow a little below 0, and more so in Landsat. */
    const double slack = offset < -0.15 ? 0.05 : 0.01;
    const double far_below =
        spate_sample_share_below(band.sample, (-slack - 0.04 - offset) / scale);
    const double below = spate_sample_share_below(band.sample, (-slack - offset) / scale);
    SPATE_REQUIRE(band.sample->len < FEWEST_SAMPLES || offset < -1 ||
                      (far_below <= 0.05 && below <= 0.25),
                  error,
                  "the offset of %g (%s) would make %.0f%% of %s negative, so it has probably been "
                  "applied already; --offset 0 says so, and --scale %g --offset %g applies it",
                  offset, source, 100 * spate_sample_share_below(band.sample, -offset / scale),
                  band.band->layer.name, scale, offset);
    return SPATE_OK;
}

/* In metres, or NaN. */
static double pixel_size(GDALDatasetH dataset)
{
    double transform[6];
    OGRSpatialReferenceH system = GDALGetSpatialRef(dataset);
    if (!system || GDALGetGeoTransform(dataset, transform) != CE_None)
        return NAN;
    return hypot(transform[2], transform[5]) *
           (OSRIsGeographic(system) ? 111e3 : OSRGetLinearUnits(system, NULL));
}

/* Gathers all the text that could show a band's origin. A folder counts if it has a product's
 * name. */
static char *gather_names(const spate_scene *scene, const spate_chosen *band)
{
    static const char *const keys[] = {"PRODUCT_URI",     "PRODUCT_ID",    "LANDSAT_PRODUCT_ID",
                                       "SPACECRAFT_NAME", "SPACECRAFT_ID", "platform",
                                       "long_name"};
    const spate_file *file = spate_scene_file(scene, band->layer.file);
    g_autofree char *stack = spate_stack_names(file->dataset);
    g_autofree char *folder = spate_extract(".*/((S2[A-D]|L[COTE]0\\d)_[^/]*)/", file->path);
    GString *names = g_string_new(stack);
    g_string_append_printf(names, "%s\n%s\n", folder ? folder : "",
                           band->product->kind ? band->product->kind->name : "");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (GDALGetMetadataItem(file->dataset, keys[i], NULL))
            g_string_append_printf(names, "%s\n",
                                   GDALGetMetadataItem(file->dataset, keys[i], NULL));
    g_autoptr(GArray) sources = spate_vrt_sources(spate_layer_band(scene, &band->layer), false);
    if (sources->len)
        g_string_append(names, spate_base_name(g_array_index(sources, spate_vrt_source, 0).path));
    return g_string_free(names, FALSE);
}

spate_suspect spate_suspect_of(const spate_scene *scene, const spate_chosen *band)
{
    g_autofree char *names = gather_names(scene, band);
    if (GDALGetRasterDataType(spate_layer_band(scene, &band->layer)) == GDT_Byte)
        return spate_matches(".*L[TEM]0\\d_L1.*", names) ? SPATE_SUSPECT_LANDSAT
                                                         : SPATE_SUSPECT_NONE;
    const double baseline = spate_baseline_in(names);
    if (baseline > 0 && baseline < 4)
        return SPATE_SUSPECT_NONE;
    if (spate_matches(HARMONISED_SIGNS, names))
        return SPATE_SUSPECT_HARMONISED;
    if (spate_matches(LANDSAT_SIGNS, names))
        return SPATE_SUSPECT_LANDSAT;
    if (spate_matches(SENTINEL2_SIGNS, names))
        return SPATE_SUSPECT_SENTINEL2;
    GDALDatasetH dataset = spate_scene_file(scene, band->layer.file)->dataset;
    const double pixel = pixel_size(dataset);
    /* HLS has the same tiles at 30 m, with no offset. */
    if (fabs(pixel * GDALGetRasterXSize(dataset) - SENTINEL2_TILE_METRES) < 1 && pixel != 30 &&
        GDALGetRasterXSize(dataset) == GDALGetRasterYSize(dataset))
        return SPATE_SUSPECT_SENTINEL2;
    /* Drones and aircraft have pixels far finer than these satellites'. */
    return pixel < 2.5 ? SPATE_SUSPECT_NONE : SPATE_SUSPECT_ANY;
}

/* Whether a band varies, and its darkest is less than `most` above `black`. Both are reflectances,
 * and `unit` is the sample that stands for 1. */
static bool starts_above(const GArray *band, double black, double most, double unit)
{
    const double darkest = spate_sample_percentile(band, 1);
    return darkest / unit - black > -0.01 && darkest / unit - black < most &&
           spate_sample_percentile(band, 99) > darkest;
}

/* Whether the scene is green, and yet its darkest red is just above `black`. */
static bool has_lifted_plants(const GArray *red, const GArray *nir, double black, double unit)
{
    return starts_above(red, black, 0.045, unit) &&
           spate_sample_percentile(red, 25) / unit - black < 0.06 &&
           (spate_sample_percentile(nir, 75) - spate_sample_percentile(red, 25)) / unit > 0.2;
}

/* Whether the darkest red is just above 1000. Bare soil can be too, so this also requires
 * Sentinel-2's pixel size, or a NIR that is as dark, as water and shadow are. */
static bool has_lifted_black(const GArray *red, const GArray *nir, double pixel)
{
    if (pixel < 9 || !starts_above(red, 0.1, 0.045, 10000) ||
        spate_sample_percentile(red, 0.1) < SENTINEL2_DARKEST ||
        spate_sample_percentile(nir, 1) < SENTINEL2_DARKEST)
        return false;
    return pixel == 10 || pixel == 20 || pixel == 60 || starts_above(nir, 0.1, 0.06, 10000);
}

/* Whether blue or SWIR is too dark to have an offset. Sand is dark in blue, and snow in SWIR. */
static bool has_other_dark_band(spate_scene *scene, const spate_chosen *red)
{
    static const spate_role roles[] = {SPATE_ROLE_BLUE, SPATE_ROLE_SWIR};
    for (size_t i = 0; !red->is_given && i < G_N_ELEMENTS(roles); i++) {
        spate_chosen other;
        if (!spate_find_band(scene, red->product, roles[i], &other))
            continue;
        GDALRasterBandH band = spate_layer_band(scene, &other.layer);
        int has_nodata = 0;
        const double nodata = GDALGetRasterNoDataValue(band, &has_nodata);
        g_autoptr(GArray) sample = spate_sample(band, has_nodata ? nodata : NAN);
        if (spate_sample_percentile(sample, 95) > 2 &&
            spate_sample_share_below(sample, SENTINEL2_DARKEST_BLUE) > 0.1)
            return true;
    }
    return false;
}

static bool lacks_sentinel2_offset(spate_suspect suspect, const GArray *red, const GArray *nir,
                                   bool are_counts, double pixel)
{
    if (!are_counts)
        return suspect == SPATE_SUSPECT_SENTINEL2 && has_lifted_plants(red, nir, 0.1, 1);
    if (suspect == SPATE_SUSPECT_ANY && has_lifted_black(red, nir, pixel))
        return true;
    if (suspect != SPATE_SUSPECT_SENTINEL2)
        return suspect != SPATE_SUSPECT_LANDSAT && has_lifted_plants(red, nir, 0.1, 10000);
    return spate_sample_share_below(red, SENTINEL2_DARKEST) < 0.02 &&
           spate_sample_share_below(nir, SENTINEL2_DARKEST) < 0.02;
}

/* Whether the scene is snow, cloud or salt scaled by 10,000, which is as high as Landsat's dark
 * ground with its offset. Those are as bright in red as in NIR. So is water, but it is far more
 * even. */
static bool is_white(const GArray *red, const GArray *nir, double pixel)
{
    static const double percents[] = {50, 75, 90, 98};
    for (size_t i = 0; i < G_N_ELEMENTS(percents); i++)
        if (spate_sample_percentile(nir, percents[i]) >
            1.12 * spate_sample_percentile(red, percents[i]))
            return false;
    const bool is_water = !(pixel <= 14) && spate_sample_percentile(red, 50) < 8300 &&
                          spate_sample_percentile(nir, 75) - spate_sample_percentile(nir, 25) < 300;
    return !is_water && spate_sample_percentile(red, 5) < 10500 &&
           spate_sample_percentile(red, 98) < 17000;
}

static bool lacks_landsat_offset(spate_suspect suspect, const GArray *red, const GArray *nir,
                                 bool are_counts, double pixel)
{
    if (!are_counts)
        return suspect == SPATE_SUSPECT_LANDSAT && has_lifted_plants(red, nir, 0.2, 1);
    const double dark = spate_sample_percentile(red, 5);
    if (fmin(dark, spate_sample_percentile(nir, 5)) < LANDSAT_DARKEST)
        return false;
    /* With no name to go by, judge by pixel size. At 30 m any red counts; above 14 m, up to that of
     * a desert; and otherwise only that of plants and soil. */
    const double brightest = fabs(pixel - 30) < 1 ? INFINITY : pixel > 14 ? 25000 : 9400;
    return suspect == SPATE_SUSPECT_LANDSAT || (suspect == SPATE_SUSPECT_ANY && dark > 5500 &&
                                                dark < brightest && !is_white(red, nir, pixel));
}

/* Whether much of the red over land is negative. The lowest value is left out, since it may be a
 * fill. */
static bool has_negative_red(const GArray *red, const GArray *nir, double unit)
{
    const double least =
        spate_sample_share_below(red, nextafter(spate_sample_percentile(red, 0), 0));
    return red->len >= FEWEST_SAMPLES && spate_sample_percentile(nir, 50) > 0.05 * unit &&
           spate_sample_share_below(red, -0.02 * unit) - least > 0.25;
}

spate_status spate_check_offset_is_not_due(spate_scene *scene, spate_suspect suspect,
                                           spate_sampled red, spate_sampled nir, spate_error *error)
{
    GDALRasterBandH band = spate_layer_band(scene, &red.band->layer);
    SPATE_REQUIRE(suspect != SPATE_SUSPECT_LANDSAT || GDALGetRasterDataType(band) != GDT_Byte,
                  error,
                  "these look like Landsat level-1 counts, whose scales and offsets are in the "
                  "product's MTL file; name the product, or give --scale and --offset");
    if (red.sample->len == 0 || nir.sample->len == 0)
        return SPATE_OK;
    const bool are_counts = spate_sample_percentile(nir.sample, 95) > 2;
    SPATE_REQUIRE(
        !has_negative_red(red.sample, nir.sample, are_counts ? 10000 : 1), error,
        "%.0f%% of %s is negative, so an offset has probably been applied twice; "
        "--scale %s --offset 0.1 undoes Sentinel-2's, 0.2 Landsat's, and --offset 0 takes "
        "the samples as they are",
        100 * spate_sample_share_below(red.sample, 0), red.band->layer.name,
        are_counts ? "0.0001" : "1");
    const double pixel = pixel_size(GDALGetBandDataset(band));
    SPATE_REQUIRE(!lacks_landsat_offset(suspect, red.sample, nir.sample, are_counts, pixel), error,
                  "these look like Landsat bands that still have their offset, and nothing "
                  "declares it: red starts near %g; level 2 needs %s, and --offset 0 says that "
                  "there is none",
                  spate_sample_percentile(red.sample, 5),
                  are_counts ? LANDSAT_FLAGS
                      ", level 1 of Landsat 8 or 9 --scale 0.00002 --offset -0.1"
                             : "--scale 1 --offset -0.2");
    SPATE_REQUIRE(!lacks_sentinel2_offset(suspect, red.sample, nir.sample, are_counts, pixel) ||
                      has_other_dark_band(scene, red.band),
                  error,
                  "these look like Sentinel-2 bands that still have their offset, and nothing "
                  "declares it: %s starts near %g; from baseline 04.00 they need %s, and "
                  "--offset 0 says that there is none",
                  red.band->layer.name, spate_sample_percentile(red.sample, 1),
                  are_counts ? SENTINEL2_FLAGS : "--scale 1 --offset -0.1");
    return SPATE_OK;
}
