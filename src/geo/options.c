#include "geo/options.h"

static const char *const index_names[] = {
#define X(name, ...) name,
    SPATE_INDICES(X)
#undef X
        NULL,
};

/* The first options are in the order of spate_role. */
static const spate_option ndvi_options[] = {
    {"red", "The red band: its number from 1, its name or its file",
     SPATE_TEXT(spate_ndvi_params, red)},
    {"nir", "The near-infrared band, likewise", SPATE_TEXT(spate_ndvi_params, nir)},
    {"green", "The green band, for gndvi and ndwi", SPATE_TEXT(spate_ndvi_params, green)},
    {"blue", "The blue band, for evi", SPATE_TEXT(spate_ndvi_params, blue)},
    {"red-edge", "The red-edge band, for ndre", SPATE_TEXT(spate_ndvi_params, red_edge)},
    {"swir", "The band near 2200 nm, for nbr", SPATE_TEXT(spate_ndvi_params, swir)},
    {"index", "What to compute", SPATE_CHOICE(spate_ndvi_params, index, index_names)},
    {"expr",
     "Compute this instead, from the reflectances red, nir, green, blue, red_edge and swir, or "
     "bands such as B11",
     SPATE_TEXT(spate_ndvi_params, expr), .unit = "EXPRESSION"},
    {"mask-clouds", "Leave out what the product's mask calls cloud or shadow",
     SPATE_SWITCH(spate_ndvi_params, mask_clouds)},
    {"scale", "Reflectance is sample * scale + offset",
     SPATE_NUMBER(spate_ndvi_params, scale, SPATE_MIN_SCALE, SPATE_MAX_SCALE)},
    {"offset", "In reflectance: -0.1 for Sentinel-2's -1000",
     SPATE_NUMBER(spate_ndvi_params, offset, -SPATE_MAX_SCALE, SPATE_MAX_SCALE)},
    {"nodata", "The sample that stands for no data",
     SPATE_NUMBER(spate_ndvi_params, nodata, -HUGE_VAL, HUGE_VAL)},
    {0},
};

static spate_status check_expr(const void *data, spate_error *error)
{
    const spate_ndvi_params *params = data;
    if (!params->expr)
        return SPATE_OK;
    SPATE_REQUIRE(params->index == SPATE_INDEX_NDVI, error,
                  "index and expr both say what to compute; give one");
    spate_index_info index;
    spate_expression expression;
    return spate_index_parse(&index, &expression, params->expr, error);
}

SPATE_DEFINE_SCHEMA(ndvi, expr, ndvi_options, check_expr);

const char *spate_role_name(spate_role role)
{
    return ndvi_options[role].name;
}

const char *spate_role_given(const spate_ndvi_params *params, spate_role role)
{
    const char *text =
        role < SPATE_ROLE_COUNT ? *spate_option_text(&ndvi_options[role], params) : NULL;
    return text && *text ? text : NULL;
}

static const char *const compressions[] = {"none", "deflate", "zstd", NULL};

static const spate_option geotiff_options[] = {
    {"compress", "The GeoTIFF's compression",
     SPATE_CHOICE(spate_geotiff_params, compress, compressions)},
    {"cog", "Write a Cloud Optimized GeoTIFF, with overviews",
     SPATE_SWITCH(spate_geotiff_params, cog)},
    {"int16", "Store 16-bit integers with a scale of 0.0001, rather than float32",
     SPATE_SWITCH(spate_geotiff_params, int16)},
    {0},
};

SPATE_DEFINE_SCHEMA(geotiff, int16, geotiff_options);
