/* From pixels to components: cinema's X'Y'Z', the level shift and the colour transforms of G. */
#ifndef SPATE_J2K_SAMPLES_H
#define SPATE_J2K_SAMPLES_H

#include "ops/j2k/j2k.h"
#include "pixel/recolor.h"

typedef struct j2k_load_plan {
    spate_color_view src;
    float *planes[J2K_COMPONENTS]; /* for R, G, B and A, or NULL; with no gaps between rows */
    float top, middle;             /* levels */
    bool flattens, is_reversible;

    bool makes_xyz;
    float gamma;         /* or 0 for the curve of `light` */
    bool maps_tones;     /* by `light` */
    spate_recolor light; /* between linear colours of the input's primaries */
    spate_rgb to_xyz[3]; /* with 1 for 52.37 cd/m² */
} j2k_load_plan;

/* To the nearest integer, for less than 2^22 either way. */
SPATE_INLINE float j2k_round(float value)
{
    return (value + 0x1.8p23f) - 0x1.8p23f;
}

/* floor(value / 4) of an integer. Every step is exact. */
SPATE_INLINE float j2k_floor_quarter(float value)
{
    return j2k_round(spate_mul(value, 0.25f) - 0.375f);
}

SPATE_INLINE float j2k_gamma(float value, float gamma)
{
    return spate_pow(spate_saturate(value), gamma);
}

SPATE_INLINE float j2k_xyz_signal(spate_rgb row, spate_rgb light)
{
    return j2k_gamma(rgb_dot(row, light), 1 / 2.6f);
}

SPATE_INLINE spate_rgb j2k_xyz(const spate_rgb to_xyz[3], spate_rgb light)
{
    return rgb_of(j2k_xyz_signal(to_xyz[0], light), j2k_xyz_signal(to_xyz[1], light),
                  j2k_xyz_signal(to_xyz[2], light));
}

/* From 0 to 1, to a whole level about the middle one. */
SPATE_INLINE float j2k_level(float value, float top, float middle)
{
    return j2k_round(spate_mul(spate_saturate(value), top)) - middle;
}

SPATE_INLINE spate_rgb j2k_rct(spate_rgb x)
{
    return rgb_of(j2k_floor_quarter((x.r + x.b) + (x.g + x.g)), x.b - x.g, x.r - x.g);
}

SPATE_INLINE spate_rgb j2k_ict(spate_rgb x)
{
    const float y = (spate_mul(0.299f, x.r) + spate_mul(0.587f, x.g)) + spate_mul(0.114f, x.b);
    return rgb_of(y, spate_mul(x.b - y, 1 / 1.772f), spate_mul(x.r - y, 1 / 1.402f));
}

/* One component whose samples are kept as they are, unless they are past its depth. */
typedef struct j2k_stored_plan {
    spate_color_view src;
    int channel, width;
    float unit, middle;
    float *plane;
} j2k_stored_plan;

SPATE_INLINE void j2k_load_stored(const j2k_stored_plan *plan, int x, int y)
{
    const float sample = spate_color_sample(&plan->src, plan->channel, x, y);
    plan->plane[(size_t)y * (size_t)plan->width + (size_t)x] =
        spate_minf(floorf(spate_mul(sample, plan->unit)) - plan->middle, plan->middle - 1);
}

#endif
