/* Sobel's stage and its kernel table. */
#ifndef SPATE_OPS_SOBEL_H
#define SPATE_OPS_SOBEL_H

#include "pixel/luma.h"

/* The parameters and both images' ranges, reduced to what a pixel needs. */
typedef struct spate_sobel_plan {
    float x_weight, y_weight; /* 1, or 0 for a direction that is left out */
    bool euclidean;
    float gain; /* from a magnitude of input samples to output levels */
    bool binary;
    float cut; /* the threshold, as a magnitude of input samples */
    spate_scale out;
    int in_bytes, out_bytes;
    /* 8 bits in and out, and the level is min(span, |gx| + |gy|): small integers suffice. */
    bool plain;
} spate_sobel_plan;

SPATE_INLINE uint32_t spate_sobel_sample(const spate_sobel_plan *plan, float gx, float gy)
{
    const float x = spate_mul(fabsf(gx), plan->x_weight), y = spate_mul(fabsf(gy), plan->y_weight);
    const float magnitude =
        plan->euclidean ? spate_sqrtf(spate_mul(x, x) + spate_mul(y, y)) : x + y;
    const float span = (float)plan->out.span;
    const float level = plan->binary ? (magnitude > plan->cut ? span : 0)
                                     : spate_minf(spate_mul(magnitude, plan->gain), span);
    return (spate_round16(level) + (uint32_t)plan->out.black) << plan->out.shift;
}

typedef struct spate_sobel_kernels {
    spate_status (*filter)(spate_context *context, const spate_luma_io *io,
                           const spate_sobel_plan *plan, spate_error *error);
} spate_sobel_kernels;

SPATE_DECLARE_KERNELS(sobel, spate_sobel_kernels);

#endif
