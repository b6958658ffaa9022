/* Short cuts of color_rows.h, with the same bits, for a kernel that needs only some channels. */
#ifndef SPATE_PIXEL_CHANNEL_ROWS_H
#define SPATE_PIXEL_CHANNEL_ROWS_H

#include "pixel/color_rows.h"
#include "pixel/samples.h"

#ifdef __AVX2__
#include <immintrin.h>

/* Eight samples that are 3 or 4 bytes apart. It reads up to 32 bytes. */
SPATE_INLINE __m256 gather_bytes(const uint8_t *pixels, int apart, __m256i order)
{
    const __m256i bytes =
        apart == 4 ? _mm256_loadu_si256((const __m256i *)pixels)
                   : _mm256_loadu2_m128i((const __m128i *)(pixels + 12), (const __m128i *)pixels);
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, order));
}

/* The maximum gives its second operand for NaN. */
SPATE_INLINE __m256i grey_levels(const float *values, spate_rgb weights, float black)
{
    const __m256 grey = _mm256_min_ps(_mm256_max_ps(_mm256_loadu_ps(values), _mm256_setzero_ps()),
                                      _mm256_set1_ps(1));
    __m256 level = _mm256_fmadd_ps(_mm256_set1_ps(weights.r), grey, _mm256_set1_ps(black));
    level = _mm256_fmadd_ps(_mm256_set1_ps(weights.g), grey, level);
    return _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_set1_ps(weights.b), grey, level));
}
#endif

/* Of 8-bit RGB. `left` is how many pixels the row has from these on. */
SPATE_INLINE void read_packed_channel(float *restrict values, const uint8_t *restrict pixels,
                                      int apart, int position, float scale, float offset, int count,
                                      int left)
{
    ptrdiff_t i = 0;
#ifdef __AVX2__
    const __m256i order = _mm256_add_epi32(
        _mm256_set1_epi32(position - 256),
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0, apart, 2 * apart, 3 * apart)));
#pragma GCC unroll 4
    for (const int end = spate_min(count, left - 3) & ~7; i < end; i += 8)
        _mm256_storeu_ps(values + i,
                         _mm256_fmadd_ps(gather_bytes(pixels + apart * i, apart, order),
                                         _mm256_set1_ps(scale), _mm256_set1_ps(offset)));
#endif
    for (; i < count; i++)
        values[i] = spate_fma(scale, pixels[apart * i + position], offset);
}

SPATE_INLINE void read_grey(float *restrict values, const uint8_t *restrict samples, int bytes,
                            float scale, float offset, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = spate_fma(scale, (float)(int)load_sample(samples, i, bytes), offset);
}

/* Memory is then on its way while the kernel computes. */
SPATE_INLINE void prefetch_next_run(const spate_color_view *view, int x, int y, int count)
{
    const uint8_t *pixels = spate_color_pixel_at(view, x, y);
    const int apart = view->channels[0].step, end = spate_min(2 * count, view->width - x) * apart;
    for (int i = count * apart; i < end; i += 64)
        __builtin_prefetch(pixels + i);
}

/* As read_color_run(), but only the channels that have a bit in `channels` need be set. */
static inline void read_color_channels(color_run *restrict run, const spate_color_view *view,
                                       unsigned channels, int x, int y, int count)
{
    const bool is_grey = view->format <= SPATE_FORMAT_GRAY16;
    if (!is_grey && !(view->is_rgb && view->sample_bytes == 1)) {
        read_color_run(run, view, x, y, count);
        return;
    }
    const uint8_t *pixels = spate_color_pixel_at(view, x, y);
    const int apart = view->channels[0].step, left = view->width - x;
    prefetch_next_run(view, x, y, count);
    for (int c = 0; c < 4; c++) {
        float *values = run->channels[c];
        const float scale = c < 3 ? view->matrix[0].r : view->per_alpha;
        const float offset = c < 3 ? view->offset.r : 0;
        if (!(channels >> c & 1))
            continue;
        if (c == 3 && !view->has_alpha)
            for (int i = 0; i < count; i++)
                values[i] = 1;
        else if (apart == 1)
            read_grey(values, pixels, 1, scale, offset, count);
        else if (apart == 2)
            read_grey(values, pixels, 2, scale, offset, count);
        else if (apart == 3)
            read_packed_channel(values, pixels, 3, view->positions[c], scale, offset, count, left);
        else
            read_packed_channel(values, pixels, 4, view->positions[c], scale, offset, count, left);
    }
}

SPATE_INLINE void write_grey(uint8_t *restrict samples, int bytes, const float *restrict values,
                             spate_rgb weights, float black, int count)
{
    ptrdiff_t i = 0;
#ifdef __AVX2__
    for (; i + 16 <= count; i += 16) {
        const __m256i words = _mm256_permute4x64_epi64(
            _mm256_packus_epi32(grey_levels(values + i, weights, black),
                                grey_levels(values + i + 8, weights, black)),
            0xd8);
        if (bytes == 2)
            _mm256_storeu_si256((__m256i *)(samples + 2 * i), words);
        else
            _mm_storeu_si128((__m128i *)(samples + i),
                             _mm_packus_epi16(_mm256_castsi256_si128(words),
                                              _mm256_extracti128_si256(words, 1)));
    }
#endif
    /* The weights add up to the span, so a level needs no clamping. */
    for (; i < count; i++) {
        const float grey = spate_saturate(values[i]);
        store_sample(samples, (int)i, bytes,
                     spate_round16(rgb_dot_onto(black, weights, rgb_of(grey, grey, grey))));
    }
}

/* To a grey image. The values may be NaN, which is black. */
static inline void write_grey_run(const float *values, const spate_color_view *view, int x, int y,
                                  int count)
{
    uint8_t *samples = spate_color_pixel_at(view, x, y);
    prefetch_next_run(view, x, y, count);
    if (view->sample_bytes == 1)
        write_grey(samples, 1, values, view->matrix[0], view->offset.r, count);
    else
        write_grey(samples, 2, values, view->matrix[0], view->offset.r, count);
}

#endif
