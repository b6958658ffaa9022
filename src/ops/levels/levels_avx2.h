/* Looking bytes up in a table, in AVX2. */
#ifndef SPATE_LEVELS_LEVELS_AVX2_H
#define SPATE_LEVELS_LEVELS_AVX2_H

#include <immintrin.h>

#include "ops/levels/levels_rows.h"

enum {
    RUN = 32,
    SLICE = 16, /* the entries that one shuffle reaches */
    SLICES = 128 / SLICE,
};

SPATE_INLINE __m256i load_slice(const uint16_t *entries)
{
    const __m128i *halves = (const __m128i *)entries;
    return _mm256_broadcastsi128_si256(
        _mm_packus_epi16(_mm_loadu_si128(halves), _mm_loadu_si128(halves + 1)));
}

/* A shuffle gives 0 for a negative index, so a byte meets its own slice and those before it. Each
 * is held as its XOR with the last, which cancels all but the byte's own. */
static inline void map_bytes_row_avx2(uint8_t *target, const uint8_t *luma, const uint16_t *table,
                                      int width)
{
    __m256i low[SLICES], high[SLICES];
    for (ptrdiff_t i = 0; i < SLICES; i++) {
        low[i] = load_slice(table + i * SLICE);
        high[i] = load_slice(table + (SLICES + i) * SLICE);
    }
    for (int i = SLICES - 1; i > 0; i--) {
        low[i] ^= low[i - 1];
        high[i] ^= high[i - 1];
    }
    int x = 0;
    for (; x + RUN <= width; x += RUN) {
        const __m256i bytes = _mm256_loadu_si256((const __m256i *)(luma + x));
        __m256i index = bytes & _mm256_set1_epi8(0x7f), if_low = {0}, if_high = {0};
        for (int i = 0; i < SLICES; i++) {
            if_low ^= _mm256_shuffle_epi8(low[i], index);
            if_high ^= _mm256_shuffle_epi8(high[i], index);
            index = _mm256_sub_epi8(index, _mm256_set1_epi8(SLICE));
        }
        _mm256_storeu_si256((__m256i *)(target + x), _mm256_blendv_epi8(if_low, if_high, bytes));
    }
    map_bytes_row(target + x, luma + x, table, width - x);
}

#endif
