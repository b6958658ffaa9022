/* Eight floats, for what a compiler will not vectorise by itself. */
#ifndef SPATE_PIXEL_LANES_H
#define SPATE_PIXEL_LANES_H

#include "core/common.h"

enum {
    LANES = 8,
};

#ifdef __AVX2__
#include <immintrin.h>

typedef __m256 lanes;

SPATE_INLINE lanes lanes_of(float value)
{
    return _mm256_set1_ps(value);
}

SPATE_INLINE lanes lanes_mul(lanes a, lanes b)
{
    return a * b;
}

SPATE_INLINE lanes lanes_fma(lanes a, lanes b, lanes c)
{
    return _mm256_fmadd_ps(a, b, c);
}

SPATE_INLINE lanes lanes_of_bytes(const uint8_t *bytes)
{
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes)));
}

/* Of (half >> shift & mask), for 16-bit halves. */
SPATE_INLINE lanes lanes_of_halves(const uint8_t *bytes, int shift, int mask)
{
    const __m256i halves = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)bytes));
    return _mm256_cvtepi32_ps(_mm256_srlv_epi32(halves, _mm256_set1_epi32(shift)) &
                              _mm256_set1_epi32(mask));
}

/* Repeats one lane of each four over them. */
SPATE_INLINE lanes lanes_spread(lanes values, int lane)
{
    return _mm256_permutevar_ps(values, _mm256_set1_epi32(lane));
}

/* Of eight rows of eight words, which are `from_step` words apart, to rows `to_step` apart. */
SPATE_INLINE void lanes_transpose(void *target, ptrdiff_t to_step, const void *source,
                                  ptrdiff_t from_step)
{
    float *to = target;
    const float *from = source;
    for (int half = 0; half < LANES; half += 4, from += 4, to += 4 * to_step) {
        lanes in[4];
        for (int i = 0; i < 4; i++)
            in[i] = _mm256_loadu2_m128(from + (i + 4) * from_step, from + i * from_step);
        const lanes low[] = {_mm256_unpacklo_ps(in[0], in[1]), _mm256_unpacklo_ps(in[2], in[3])};
        const lanes high[] = {_mm256_unpackhi_ps(in[0], in[1]), _mm256_unpackhi_ps(in[2], in[3])};
        _mm256_storeu_ps(to, _mm256_shuffle_ps(low[0], low[1], 0x44));
        _mm256_storeu_ps(to + to_step, _mm256_shuffle_ps(low[0], low[1], 0xee));
        _mm256_storeu_ps(to + 2 * to_step, _mm256_shuffle_ps(high[0], high[1], 0x44));
        _mm256_storeu_ps(to + 3 * to_step, _mm256_shuffle_ps(high[0], high[1], 0xee));
    }
}

#else

typedef struct lanes {
    float at[LANES];
} lanes;

#define RETURN_LANES(expression)    \
    lanes result;                   \
    for (int i = 0; i < LANES; i++) \
        result.at[i] = expression;  \
    return result

SPATE_INLINE lanes lanes_of(float value)
{
    RETURN_LANES(value);
}

SPATE_INLINE lanes lanes_mul(lanes a, lanes b)
{
    RETURN_LANES(a.at[i] * b.at[i]);
}

SPATE_INLINE lanes lanes_fma(lanes a, lanes b, lanes c)
{
    RETURN_LANES(spate_fma(a.at[i], b.at[i], c.at[i]));
}

SPATE_INLINE lanes lanes_of_bytes(const uint8_t *bytes)
{
    RETURN_LANES(bytes[i]);
}

SPATE_INLINE lanes lanes_of_halves(const uint8_t *bytes, int shift, int mask)
{
    uint16_t halves[LANES];
    memcpy(halves, bytes, sizeof(halves));
    RETURN_LANES((float)(halves[i] >> shift & mask));
}

SPATE_INLINE lanes lanes_spread(lanes values, int lane)
{
    RETURN_LANES(values.at[(i & 4) + lane]);
}

SPATE_INLINE void lanes_transpose(void *target, ptrdiff_t to_step, const void *source,
                                  ptrdiff_t from_step)
{
    for (int i = 0; i < LANES; i++)
        for (int j = 0; j < LANES; j++)
            memcpy((float *)target + i * to_step + j, (const float *)source + j * from_step + i, 4);
}

#endif

SPATE_INLINE lanes lanes_load(const float *values)
{
    lanes result;
    memcpy(&result, values, sizeof(result));
    return result;
}

SPATE_INLINE void lanes_store(float *values, lanes given)
{
    memcpy(values, &given, sizeof(given));
}

#endif
