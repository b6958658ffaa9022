/* A colour ramp and a contrast, as one table. */
#include <float.h>
#include <stdlib.h>

#include "image/colormap.h"
#include "image/levels.h"
#include "image/options.h"

enum {
    STOPS = 9,
    TOP_LEVEL = 65535,
};

/* Viridis and magma are sampled from those of Smith and van der Walt, which are CC0. */
static const uint32_t ramps[][STOPS] = {
    [SPATE_COLORS_VIRIDIS] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962,
                              0xaddc30, 0xfde725},
    [SPATE_COLORS_VEGETATION] = {0x6b4423, 0xa67c4e, 0xd9bf8c, 0xf0eaa8, 0xc3dc7e, 0x84be55,
                                 0x479c3c, 0x1d7231, 0x05441f},
    [SPATE_COLORS_GREY] = {0x000000, 0x202020, 0x404040, 0x606060, 0x808080, 0x9f9f9f, 0xbfbfbf,
                           0xdfdfdf, 0xffffff},
    [SPATE_COLORS_MAGMA] = {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961,
                            0xfec488, 0xfcfdbf},
    [SPATE_COLORS_WATER] = {0x8a6a3b, 0xb0925e, 0xd2bd8e, 0xebe0c2, 0xeef3ee, 0xa9d3e4, 0x5fa4d2,
                            0x2b6cb3, 0x0b3578},
    [SPATE_COLORS_DIVERGING] = {0x173f8a, 0x3a73b8, 0x7aaad4, 0xbfd8e9, 0xf6f6f4, 0xf4c7ab,
                                0xe48d6c, 0xc4493e, 0x861224},
};

/* `place` is from 0 to 1. */
static void set_color(uint8_t *rgba, const uint32_t *ramp, float place)
{
    const int stop = spate_min((int)(place * (STOPS - 1)), STOPS - 2);
    const float share = place * (STOPS - 1) - (float)stop;
    for (int channel = 0, shift = 16; channel < 3; channel++, shift -= 8) {
        const float from = ramp[stop] >> shift & 255, to = ramp[stop + 1] >> shift & 255;
        rgba[channel] = (uint8_t)spate_round16(from + share * (to - from));
    }
    rgba[3] = 255;
}

typedef struct level_table {
    uint32_t counts[SPATE_STATISTICS_BINS];
    float smoothed[SPATE_STATISTICS_BINS];
    uint16_t levels[SPATE_STATISTICS_BINS];
} level_table;

/* What spate_levels() would do to a picture that had the statistics' histogram. */
static spate_levels_summary make_levels(level_table *table, const spate_colormap_params *params,
                                        const spate_statistics *statistics)
{
    spate_levels_plan plan = {
        .histogram = {.tiles = 1, .bins = SPATE_STATISTICS_BINS, .counts = table->counts},
        .mode = params->contrast == SPATE_CONTRAST_STRETCH ? SPATE_LEVELS_STRETCH
                                                           : SPATE_LEVELS_EQUALIZE,
        .scale = {.span = TOP_LEVEL},
        .smoothed = table->smoothed,
        .tables = table->levels,
    };
    const uint64_t divisor = statistics->valid / INT32_MAX + 1; /* its counts have 32 bits */
    for (int bin = 0; bin < SPATE_STATISTICS_BINS; bin++) {
        table->counts[bin] = (uint32_t)((statistics->bins[bin] + divisor - 1) / divisor);
        plan.area += table->counts[bin];
    }
    spate_levels_set_ranks(&plan, params->low_percentile, params->high_percentile);
    return spate_levels_make_table(&plan, 0);
}

/* Returns false if the values share a bin, and so have no contrast to spread. */
static bool fill_by_histogram(spate_palette *palette, const uint32_t *ramp, level_table *table,
                              const spate_colormap_params *params,
                              const spate_statistics *statistics)
{
    const spate_levels_summary ends = make_levels(table, params, statistics);
    if (ends.low >= ends.high)
        return false;
    const float bin_width = (statistics->high - statistics->low) / SPATE_STATISTICS_BINS;
    const int bins = ends.high + 1 - ends.low;
    palette->low = statistics->low + (float)ends.low * bin_width;
    palette->high = statistics->low + (float)(ends.high + 1) * bin_width;
    for (int i = 0; i < SPATE_PALETTE_SIZE; i++) {
        const int bin = ends.low + (2 * i + 1) * bins / (2 * SPATE_PALETTE_SIZE);
        set_color(palette->rgba[i], ramp, (float)table->levels[bin] / TOP_LEVEL);
    }
    return palette->low < palette->high;
}

static void fill_evenly(spate_palette *palette, const uint32_t *ramp,
                        const spate_colormap_params *params, const spate_statistics *statistics)
{
    const bool known = statistics && statistics->valid;
    const bool own_low = params->min == SPATE_AUTO, own_high = params->max == SPATE_AUTO;
    palette->low = own_low ? (known ? statistics->min : 0) : (float)params->min;
    palette->high = own_high ? (known ? statistics->max : 1) : (float)params->max;
    if (palette->low >= palette->high && own_low && !own_high)
        palette->low = palette->high - fmaxf(fabsf(palette->high), 1);
    else if (palette->low >= palette->high)
        palette->high = fminf(palette->low + fmaxf(fabsf(palette->low), 1), FLT_MAX);
    for (int i = 0; i < SPATE_PALETTE_SIZE; i++)
        set_color(palette->rgba[i], ramp, (float)i / (SPATE_PALETTE_SIZE - 1));
}

spate_status spate_palette_make(spate_palette *palette, const spate_colormap_params *params,
                                const spate_statistics *statistics, spate_error *error)
{
    spate_colormap_params checked;
    SPATE_TRY(spate_schema_import(&spate_colormap_schema, &checked, params, error));
    SPATE_REQUIRE(palette, error, "palette is NULL");
    const bool fixed = checked.contrast == SPATE_CONTRAST_FIXED;
    SPATE_REQUIRE(statistics || (fixed && checked.min != SPATE_AUTO && checked.max != SPATE_AUTO),
                  error, "statistics is NULL, but the contrast depends on the data");
    const uint32_t *ramp = ramps[checked.colors ? checked.colors : SPATE_COLORS_VIRIDIS];

    level_table *table = fixed ? NULL : malloc(sizeof(*table));
    if (!fixed && !table)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a palette");
    if (fixed || !fill_by_histogram(palette, ramp, table, &checked, statistics))
        fill_evenly(palette, ramp, &checked, statistics);
    free(table);
    return SPATE_OK;
}
