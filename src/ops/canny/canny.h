/* Canny's stages and its kernel table. Both backends keep ridges as planes of bits, the lowest
 * leftmost. */
#ifndef SPATE_OPS_CANNY_H
#define SPATE_OPS_CANNY_H

#include "pixel/luma.h"

typedef struct spate_canny_plan {
    spate_surface luma;    /* the input, or its blurred copy */
    int low, high;         /* as gradients of 8-bit samples */
    uint32_t black, white; /* output samples */
} spate_canny_plan;

/* The direction of a gradient. */
enum {
    SPATE_ACROSS,
    SPATE_DOWN,
    SPATE_FALLING, /* towards the lower right */
    SPATE_RISING,
};

/* Sectors meet at tan 22.5 degrees = 13573 / 2^15, and at that plus 2. Everything fits 16 bits. */
SPATE_INLINE int16_t spate_canny_sector(int16_t gx, int16_t gy)
{
    const int16_t x = (int16_t)(gx < 0 ? -gx : gx), y = (int16_t)(gy < 0 ? -gy : gy);
    const int16_t shallow = (int16_t)(x * (2 * 13573) >> 16), steep = (int16_t)(shallow + 2 * x);
    const int16_t diagonal = (int16_t)(gx ^ gy) < 0 ? SPATE_RISING : SPATE_FALLING;
    return y <= shallow ? (int16_t)SPATE_ACROSS : y > steep ? (int16_t)SPATE_DOWN : diagonal;
}

/* `before` and `after` are the neighbours along the gradient, in the order of the scan. For
 * horizontal and vertical gradients a pixel wins a tie with the later one, so that a step two
 * pixels wide gives one line. */
SPATE_INLINE bool spate_canny_is_ridge(int16_t magnitude, int16_t before, int16_t after,
                                       int16_t sector)
{
    return (magnitude > before) & (magnitude > (int16_t)(after - (sector <= SPATE_DOWN)));
}

typedef struct spate_canny_kernels {
    spate_status (*filter)(spate_context *context, const spate_luma_io *io,
                           const spate_canny_plan *plan, spate_error *error);
} spate_canny_kernels;

SPATE_DECLARE_KERNELS(canny, spate_canny_kernels);

#endif
