#include "ops/colormap/options.h"

const char *const spate_color_names[] = {"auto",  "viridis", "vegetation", "grey",
                                         "magma", "water",   "diverging",  NULL};
static const char *const contrasts[] = {"fixed", "stretch", "equalize", NULL};

static const spate_option options[] = {
    {"max-size", "The picture's longest side; a larger scene is averaged down",
     SPATE_INT(spate_colormap_params, max_size, 16, 16384)},
    {"colors", "The colour ramp; auto takes one that suits the data",
     SPATE_CHOICE(spate_colormap_params, colors, spate_color_names)},
    {"contrast", "From min to max, between percentiles, or equalised",
     SPATE_CHOICE(spate_colormap_params, contrast, contrasts)},
    {"low-percentile", "For stretch: the percentile that gets the first colour",
     SPATE_FLOAT(spate_colormap_params, low_percentile, 0, 100), .when = "contrast=stretch"},
    {"high-percentile", "For stretch: the percentile that gets the last colour",
     SPATE_FLOAT(spate_colormap_params, high_percentile, 0, 100), .when = "contrast=stretch"},
    {"min", "For fixed: the value that gets the first colour",
     SPATE_NUMBER(spate_colormap_params, min, -1e30, 1e30), .when = "contrast=fixed"},
    {"max", "For fixed: the value that gets the last colour",
     SPATE_NUMBER(spate_colormap_params, max, -1e30, 1e30), .when = "contrast=fixed"},
    {0},
};

static spate_status check(const void *data, spate_error *error)
{
    const spate_colormap_params *params = data;
    SPATE_TRY(spate_check_ends(params->min, params->max, error));
    return spate_check_percentiles(params->low_percentile, params->high_percentile, error);
}

SPATE_DEFINE_SCHEMA(colormap, max, options, check);
const spate_schema spate_palette_schema = {"colormap", sizeof(spate_colormap_params),
                                           set_colormap_defaults, options + 1, check};

void spate_colormap_suggest(spate_colormap_params *params, spate_colors ramp, double min,
                            double max)
{
    if (params->colors == SPATE_COLORS_AUTO)
        params->colors = ramp;
    if (params->min == SPATE_AUTO && min < params->max)
        params->min = min;
    if (params->max == SPATE_AUTO && max > params->min)
        params->max = max;
}
