/* Sobel's portable row loops. */
#ifndef SPATE_SOBEL_SOBEL_ROWS_H
#define SPATE_SOBEL_SOBEL_ROWS_H

#include "ops/sobel/sobel.h"
#include "pixel/gradient.h"

SPATE_INLINE void sobel_border(void *grey, const void *const luma[3], int width,
                               const spate_sobel_plan *plan)
{
    for (int x = 0; x < width; x += spate_max(width - 1, 1)) {
        const gradient g = gradient_at(luma[0], luma[1], luma[2], spate_reflect(x - 1, width), x,
                                       spate_reflect(x + 1, width), plan->in_bytes);
        store_sample(grey, x, plan->out_bytes, spate_sobel_sample(plan, (float)g.x, (float)g.y));
    }
}

/* The constant arguments take every branch out of the loop. */
SPATE_INLINE void sobel_interior(void *restrict grey, const void *const luma[3], int width,
                                 spate_sobel_plan plan, int in_bytes, int out_bytes, bool euclidean)
{
    const void *above = luma[0], *at = luma[1], *below = luma[2];
    plan.euclidean = euclidean;
    for (int x = 1; x < width - 1; x++) {
        const gradient g = gradient_at(above, at, below, x - 1, x, x + 1, in_bytes);
        store_sample(grey, x, out_bytes, spate_sobel_sample(&plan, (float)g.x, (float)g.y));
    }
}

SPATE_INLINE void sobel_by_mode(void *grey, const void *const luma[3], int width,
                                const spate_sobel_plan *plan, int in_bytes, int out_bytes)
{
    if (plan->euclidean)
        sobel_interior(grey, luma, width, *plan, in_bytes, out_bytes, true);
    else
        sobel_interior(grey, luma, width, *plan, in_bytes, out_bytes, false);
}

static inline void sobel_row(void *grey, const void *const luma[3], int width,
                             const spate_sobel_plan *plan)
{
    if (plan->in_bytes == 1 && plan->out_bytes == 1)
        sobel_by_mode(grey, luma, width, plan, 1, 1);
    else if (plan->in_bytes == 1)
        sobel_by_mode(grey, luma, width, plan, 1, 2);
    else if (plan->out_bytes == 1)
        sobel_by_mode(grey, luma, width, plan, 2, 1);
    else
        sobel_by_mode(grey, luma, width, plan, 2, 2);
    sobel_border(grey, luma, width, plan);
}

static inline void sobel_plain_row(void *restrict grey, const void *const luma[3], int width,
                                   const spate_sobel_plan *plan)
{
    const void *above = luma[0], *at = luma[1], *below = luma[2];
    const int16_t black = (int16_t)plan->out.black, span = (int16_t)plan->out.span;
    for (int x = 1; x < width - 1; x++) {
        const gradient g = gradient_at(above, at, below, x - 1, x, x + 1, 1);
        const int16_t sum = (int16_t)(magnitude16(g.x) + magnitude16(g.y));
        ((uint8_t *)grey)[x] = (uint8_t)(black + (sum < span ? sum : span));
    }
    sobel_border(grey, luma, width, plan);
}

#endif
