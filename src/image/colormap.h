#ifndef SPATE_IMAGE_COLORMAP_H
#define SPATE_IMAGE_COLORMAP_H

#include <spate/colormap.h>

#include "array/statistics.h"
#include "core/plane.h"

typedef struct spate_colormap_plan {
    spate_plane src, dst;
    int width, step;
    float low, steps_per_unit;
    const uint8_t (*rgba)[4];
} spate_colormap_plan;

SPATE_INLINE void spate_colormap_pixel(const spate_colormap_plan *plan, int x, int y)
{
    const float *row = (const float *)(plan->src.data + y * plan->src.stride);
    const float value = row[(ptrdiff_t)x * plan->step];
    const int entry = spate_step_of(value, plan->low, plan->steps_per_unit, SPATE_PALETTE_SIZE);
    uint32_t color = 0;
    if (!isnan(value))
        memcpy(&color, plan->rgba[entry], sizeof(color));
    memcpy(plan->dst.data + y * plan->dst.stride + x * sizeof(color), &color, sizeof(color));
}

typedef spate_status spate_colormap_fn(spate_context *context, const spate_colormap_plan *plan,
                                       spate_error *error);

#endif
