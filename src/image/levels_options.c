#include "image/levels.h"
#include "image/options.h"

static const char *const modes[] = {"stretch", "equalize", "clahe", NULL};

static const spate_option options[] = {
    {"mode", "Stretch between percentiles, equalise, or equalise tile by tile",
     SPATE_CHOICE(spate_levels_params, mode, modes)},
    {"low-percentile", "For stretch: the percentile that becomes black",
     SPATE_FLOAT(spate_levels_params, low_percentile, 0, 100)},
    {"high-percentile", "For stretch: the percentile that becomes white",
     SPATE_FLOAT(spate_levels_params, high_percentile, 0, 100)},
    {"clip-limit", "For clahe: the most that contrast may grow, or 0 for no limit",
     SPATE_FLOAT(spate_levels_params, clip_limit, 0, 1000)},
    {"tiles", "For clahe: tiles across and down",
     SPATE_INT(spate_levels_params, tiles, 1, SPATE_LEVELS_MOST_TILES)},
    {"smoothing", "For video: the share of the last frame's mapping that is kept",
     SPATE_FLOAT(spate_levels_params, smoothing, 0, 1)},
    {0},
};

spate_status spate_check_percentiles(float low, float high, spate_error *error)
{
    SPATE_REQUIRE(low < high, error, "low-percentile is %g, and must be below high-percentile, %g",
                  low, high);
    return SPATE_OK;
}

static spate_status check(const void *data, spate_error *error)
{
    const spate_levels_params *params = data;
    return spate_check_percentiles(params->low_percentile, params->high_percentile, error);
}

SPATE_DEFINE_SCHEMA(levels, smoothing, options, check);
