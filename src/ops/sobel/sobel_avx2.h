/* The row loop of a plain plan, in AVX2. */
#ifndef SPATE_SOBEL_SOBEL_AVX2_H
#define SPATE_SOBEL_SOBEL_AVX2_H

#include <immintrin.h>

#include "ops/sobel/sobel_rows.h"

enum {
    RUN = 32,
};

/* 32 bytes as two vectors of 16-bit lanes: bytes 0, 2, 4... and bytes 1, 3, 5... */
typedef struct interleaved {
    __m256i even, odd;
} interleaved;

SPATE_INLINE interleaved load_run(const uint8_t *bytes)
{
    const __m256i all = _mm256_loadu_si256((const __m256i *)bytes);
    return (interleaved){_mm256_and_si256(all, _mm256_set1_epi16(0xff)), _mm256_srli_epi16(all, 8)};
}

/* The vertical halves of both kernels, for one column in each lane. */
typedef struct column {
    __m256i smooth, slope;
} column;

SPATE_INLINE column column_of(__m256i above, __m256i at, __m256i below)
{
    return (column){_mm256_add_epi16(_mm256_add_epi16(above, below), _mm256_add_epi16(at, at)),
                    _mm256_sub_epi16(below, above)};
}

SPATE_INLINE __m256i magnitude(column left, column right, __m256i gy)
{
    return _mm256_add_epi16(_mm256_abs_epi16(_mm256_sub_epi16(right.smooth, left.smooth)),
                            _mm256_abs_epi16(gy));
}

/* Each lane makes the pixels 0 and 1 of its own four columns -1 to 2, so nothing is shuffled. */
SPATE_INLINE __m256i sobel_run(const uint8_t *above, const uint8_t *at, const uint8_t *below,
                               __m256i span)
{
    column columns[4];
    for (int i = 0; i < 4; i += 2) {
        const interleaved a = load_run(above + i - 1), b = load_run(at + i - 1),
                          c = load_run(below + i - 1);
        columns[i] = column_of(a.even, b.even, c.even);
        columns[i + 1] = column_of(a.odd, b.odd, c.odd);
    }
    const __m256i shared = _mm256_add_epi16(columns[1].slope, columns[2].slope);
    const __m256i left = _mm256_add_epi16(columns[0].slope, columns[1].slope);
    const __m256i right = _mm256_add_epi16(columns[2].slope, columns[3].slope);
    const __m256i even = magnitude(columns[0], columns[2], _mm256_add_epi16(left, shared));
    const __m256i odd = magnitude(columns[1], columns[3], _mm256_add_epi16(shared, right));
    return _mm256_or_si256(_mm256_min_epi16(even, span),
                           _mm256_slli_epi16(_mm256_min_epi16(odd, span), 8));
}

static inline void sobel_plain_row_avx2(void *grey, const void *const luma[3], int width,
                                        const spate_sobel_plan *plan)
{
    const int last = width - 1 - RUN;
    if (last < 1) {
        sobel_plain_row(grey, luma, width, plan);
        return;
    }
    const uint8_t *above = luma[0], *at = luma[1], *below = luma[2];
    const __m256i span = _mm256_set1_epi16((int16_t)plan->out.span);
    const __m256i black = _mm256_set1_epi8((char)plan->out.black);

    /* The first and last runs overlap their neighbours; those between are aligned with the row. */
    for (int start = 0; start < last + RUN; start += RUN) {
        const int x = spate_min(spate_max(start, 1), last);
        _mm256_storeu_si256((__m256i *)((uint8_t *)grey + x),
                            _mm256_add_epi8(sobel_run(above + x, at + x, below + x, span), black));
    }
    sobel_border(grey, luma, width, plan);
}

#endif
