/* The colour map's stage and its kernel table. */
#ifndef SPATE_OPS_COLORMAP_H
#define SPATE_OPS_COLORMAP_H

#include "ops/colormap/overview.h"
#include "ops/colormap/palette.h"
#include "pixel/color.h"
#include "pixel/statistics.h"

enum {
    SPATE_MEASURED_RUN = 32, /* samples in an item of the two kernels that measure */
};

typedef struct spate_colormap_plan {
    spate_array values;
    float nodata;
    const spate_palette *palette;
    spate_statistics *measured;
} spate_colormap_plan;

SPATE_INLINE spate_rgba spate_colormap_stage(const spate_colormap_plan *plan, const spate_rgba *in,
                                             int x, int y)
{
    const spate_palette *palette = plan->palette;
    const float value = spate_array_value(&plan->values, x, y, plan->nodata);
    const float per_unit = SPATE_PALETTE_SIZE / (palette->high - palette->low);
    uint32_t word;
    memcpy(&word, palette->rgba[spate_step_of(value, palette->low, per_unit, SPATE_PALETTE_SIZE)],
           sizeof(word));
    const float unit = isnan(value) ? 0 : 1.0f / 255;
    const spate_rgba color = {
        rgb_scale(rgb_of((float)(int)(word & 255), (float)(int)(word >> 8 & 255),
                         (float)(int)(word >> 16 & 255)),
                  unit),
        spate_mul((float)(int)(word >> 24), unit)};
    return color;
}

typedef struct spate_colormap_kernels {
    spate_each_fn *add_window, *finish_overview;            /* on a spate_overview */
    spate_each_fn *clear, *find_extremes, *count_bins;      /* on a spate_colormap_plan */
    spate_each_fn *sum_chunks, *rank_chunks, *fill_palette; /* on a spate_palette_plan */
    spate_point_fn *paint;
} spate_colormap_kernels;

SPATE_DECLARE_KERNELS(colormap, spate_colormap_kernels);

#endif
