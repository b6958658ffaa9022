/* Sobel's stage and its kernel table. */
#ifndef SPATE_OPS_SOBEL_H
#define SPATE_OPS_SOBEL_H

#include "pixel/color.h"
#include "pixel/luma.h"

/* The parameters and both images' ranges, reduced to what a pixel needs. */
typedef struct spate_sobel_plan {
    float x_weight, y_weight; /* 1, or 0 for a direction that is left out */
    bool euclidean;
    /* From a magnitude of input samples to output levels over 2^16. For a threshold the gain is so
     * high that every level is 0 or clipped. */
    float gain, bias;
    spate_scale out;
    int in_bytes, out_bytes;
    /* 8 bits in and out, and the level is min(span, |gx| + |gy|): small integers suffice. */
    bool plain;
} spate_sobel_plan;

/* In the low 16 bits, and not yet shifted. Black is even, so adding it first changes no tie. */
SPATE_INLINE uint32_t spate_sobel_level(const spate_sobel_plan *plan, float magnitude)
{
    const float level = spate_minf(spate_saturate(spate_fma(magnitude, plan->gain, plan->bias)),
                                   (float)plan->out.span * 0x1p-16f);
    return spate_color_quantize(level, 0x1p16f, (float)plan->out.black);
}

SPATE_INLINE float spate_sobel_magnitude(const spate_sobel_plan *plan, float gx, float gy,
                                         bool euclidean)
{
    return euclidean ? spate_sqrtf(spate_mul(gx, gx) + spate_mul(gy, gy))
                     : fabsf(gx) * plan->x_weight + fabsf(gy) * plan->y_weight;
}

SPATE_INLINE uint32_t spate_sobel_sample(const spate_sobel_plan *plan, float gx, float gy)
{
    return spate_sobel_level(plan, spate_sobel_magnitude(plan, gx, gy, plan->euclidean))
           << plan->out.shift;
}

typedef struct spate_sobel_kernels {
    spate_status (*filter)(spate_context *context, const spate_luma_io *io,
                           const spate_sobel_plan *plan, spate_error *error);
} spate_sobel_kernels;

SPATE_DECLARE_KERNELS(sobel, spate_sobel_kernels);

#endif
