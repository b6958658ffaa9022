/* Sobel's per-pixel maths, and its entries in the backend table. */
#ifndef SPATE_IMAGE_SOBEL_H
#define SPATE_IMAGE_SOBEL_H

#include "image/luma.h"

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
    const float x = fabsf(gx) * plan->x_weight, y = fabsf(gy) * plan->y_weight;
    const float magnitude = plan->euclidean ? spate_sqrtf(x * x + y * y) : x + y;
    const float span = (float)plan->out.span;
    const float level = plan->binary ? (magnitude > plan->cut ? span : 0)
                                     : spate_minf(magnitude * plan->gain, span);
    return (spate_round16(level) + (uint32_t)plan->out.black) << plan->out.shift;
}

typedef spate_status spate_sobel_fn(spate_context *context, const spate_luma_io *io,
                                    const spate_sobel_plan *plan, spate_error *error);

/* One row of grey from the luma above, at and below it. */
typedef void spate_sobel_row_fn(void *grey, const void *const luma[3], int width,
                                const spate_sobel_plan *plan);

#endif
