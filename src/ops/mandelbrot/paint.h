/* From smooth counts to colours. */
#ifndef SPATE_MANDELBROT_PAINT_H
#define SPATE_MANDELBROT_PAINT_H

#include "ops/mandelbrot/plan.h"

void spate_cycle_fill(uint32_t *cycle, spate_mandelbrot_palette palette);

/* A sample's entry in the cycle, and its light: the colour is entry * gain + shine. */
typedef struct spate_shade {
    int entry;
    float gain, shine;
} spate_shade;

/* `across` and `down` are the differences between the neighbours on either side. Where the counts
 * change faster than samples can show, the colour fades, which draws filaments and hides noise. */
SPATE_INLINE spate_shade spate_shade_of(const spate_paint_plan *plan, float smooth, float across,
                                        float down)
{
    const float excess = (smooth - plan->least) * plan->per_scale, ratio = 1 + fabsf(excess);
    const float place = plan->offset + plan->turns * copysignf(spate_rough_log2(ratio), excess);
    const float slope = plan->per_scale * spate_rough_reciprocal(ratio);
    const float x = spate_minf(spate_maxf(across * slope, -1e3f), 1e3f);
    const float y = spate_minf(spate_maxf(down * slope, -1e3f), 1e3f);
    const float steepness = x * x + y * y;

    const float light = (x + y) * plan->relief *
                        spate_rough_reciprocal(sqrtf(1 + steepness * plan->relief * plan->relief));
    const float fade =
        smooth < SPATE_INSIDE ? 0.15f + 0.85f * spate_rough_reciprocal(1 + 2 * steepness) : 0;
    const float shine = 0.25f * spate_maxf(light, 0);
    const spate_shade shade = {(int)(place * SPATE_CYCLE_COLORS) & (SPATE_CYCLE_COLORS - 1),
                               fade * (1 - shine + 0.35f * spate_minf(light, 0)) * (1.0f / 255),
                               fade * shine};
    return shade;
}

SPATE_INLINE spate_rgb spate_shade_color(uint32_t entry, float gain, float shine)
{
    return rgb_of((float)(int)(entry >> 16) * gain + shine,
                  (float)(int)(entry >> 8 & 255) * gain + shine,
                  (float)(int)(entry & 255) * gain + shine);
}

#endif
