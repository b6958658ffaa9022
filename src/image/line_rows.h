/* Portable row loops for line.h. */
#ifndef SPATE_IMAGE_LINE_ROWS_H
#define SPATE_IMAGE_LINE_ROWS_H

#include "image/ops.h"

SPATE_INLINE void erode_row(uint16_t *restrict row, const uint16_t *const *taps, int width,
                            int count)
{
    memcpy(row, taps[0], sizeof(*row) * (size_t)width);
    for (int i = 1; i < count; i++) {
        const uint16_t *tap = taps[i];
        for (int x = 0; x < width; x++)
            row[x] = tap[x] < row[x] ? tap[x] : row[x];
    }
}

SPATE_INLINE void blur_row(uint16_t *restrict row, const uint16_t *const *centre, int width,
                           const spate_line_plan *plan)
{
    enum {
        CHUNK = 512
    };
    const int shift = plan->shift;
    for (int left = 0; left < width; left += CHUNK) {
        const int count = spate_min(CHUNK, width - left);
        uint32_t sums[CHUNK];
        for (int x = 0; x < count; x++)
            sums[x] = (uint32_t)plan->weights[0] * centre[0][left + x];
        for (int i = 1; i <= plan->radius; i++) {
            const uint16_t *before = centre[-i] + left, *after = centre[i] + left;
            const uint32_t weight = plan->weights[i];
            for (int x = 0; x < count; x++)
                sums[x] += weight * (uint32_t)(before[x] + after[x]);
        }
        for (int x = 0; x < count; x++)
            row[left + x] = (uint16_t)spate_line_round(sums[x], shift);
    }
}

static inline void line_row(uint16_t *row, const uint16_t *const *taps, int width,
                            const spate_line_plan *plan)
{
    if (plan->erodes)
        erode_row(row, taps, width, 2 * plan->radius + 1);
    else
        blur_row(row, taps + plan->radius, width, plan);
}

#endif
