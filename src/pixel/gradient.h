/* The 3x3 Sobel gradient at a sample of three rows, for the CPU. */
#ifndef SPATE_PIXEL_GRADIENT_H
#define SPATE_PIXEL_GRADIENT_H

#include "pixel/samples.h"

typedef struct gradient {
    int x, y;
} gradient;

/* The two diagonal differences serve both directions. */
SPATE_INLINE gradient gradient_at(const void *above, const void *at, const void *below, int left,
                                  int x, int right, int bytes)
{
    const int falling = (int)(load_sample(below, right, bytes) - load_sample(above, left, bytes));
    const int rising = (int)(load_sample(above, right, bytes) - load_sample(below, left, bytes));
    const int across = (int)(load_sample(at, right, bytes) - load_sample(at, left, bytes));
    const int down = (int)(load_sample(below, x, bytes) - load_sample(above, x, bytes));
    return (gradient){falling + rising + 2 * across, falling - rising + 2 * down};
}

SPATE_INLINE int16_t magnitude16(int value)
{
    return (int16_t)((int16_t)value < 0 ? -value : value);
}

#endif
