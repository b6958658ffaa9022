/* The CPU's half of pixel/raw.h. */
#ifndef SPATE_PIXEL_RAW_ROWS_H
#define SPATE_PIXEL_RAW_ROWS_H

#include "pixel/raw.h"

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses count of the runs. */

/* Stores pixels from their spate_raw_words. */
SPATE_INLINE void store_raw_run(uint8_t *restrict out, const uint32_t *restrict low,
                                const uint32_t *restrict high, int count, spate_raw_shape shape)
{
    const int size = shape.channels * shape.step;
    /* The next pixel covers the fourth byte. */
    const int overlapping = size == 3 ? count - 1 : 0;
    for (ptrdiff_t i = 0; i < overlapping; i++)
        memcpy(out + 3 * i, &low[i], 4);
    for (ptrdiff_t i = overlapping; i < count; i++) {
        if (shape.step > shape.bytes || size % 2) {
            for (ptrdiff_t c = 0; c < shape.channels; c++)
                out[i * size + c * shape.step] = (uint8_t)(low[i] >> 8 * c * shape.step);
        } else if (size == 2) {
            memcpy(out + 2 * i, &(uint16_t){(uint16_t)low[i]}, 2);
        } else {
            memcpy(out + i * size, &low[i], 4);
            if (size == 8)
                memcpy(out + i * size + 4, &high[i], 4);
        }
    }
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

#endif
