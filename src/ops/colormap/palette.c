/* The ramps, and making a palette on the host. */
#include "ops/colormap/palette.h"

#include <stdlib.h>

#include "ops/colormap/options.h"

/* Viridis and magma are sampled from those of Smith and van der Walt, which are CC0. */
static const uint32_t ramps[][SPATE_RAMP_STOPS] = {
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

spate_palette_plan spate_palette_plan_for(const spate_colormap_params *params)
{
    spate_palette_plan plan = {*params};
    memcpy(plan.ramp, ramps[params->colors ? params->colors : SPATE_COLORS_VIRIDIS],
           sizeof(plan.ramp));
    return plan;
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

    spate_palette_plan plan = spate_palette_plan_for(&checked);
    plan.statistics = statistics;
    plan.palette = palette;
    if (!fixed && !(plan.ranks = malloc(sizeof(*plan.ranks))))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a palette");
    for (int chunk = 0; !fixed && chunk < SPATE_CHUNKS; chunk++)
        spate_palette_sum_chunk(&plan, chunk, 0);
    for (int chunk = 0; !fixed && chunk < SPATE_CHUNKS; chunk++)
        spate_palette_rank_chunk(&plan, chunk, 0);
    for (int entry = 0; entry < SPATE_PALETTE_SIZE; entry++)
        spate_palette_fill_entry(&plan, entry, 0);
    free(plan.ranks);
    return SPATE_OK;
}
