/* Rows of luma in and grey out, for the CPU. A plane that is grey already is not copied. */
#ifndef SPATE_PIXEL_LUMA_ROWS_H
#define SPATE_PIXEL_LUMA_ROWS_H

#include "pixel/luma.h"
#include "pixel/samples.h"

SPATE_INLINE void read_luma(void *restrict luma, const spate_surface *src, int y, int from,
                            spate_pixel pixel)
{
    const int samples = spate_pixel_samples(pixel), bytes = spate_pixel_sample_bytes(pixel);
    const spate_surface surface = *src;
    const void *restrict row = spate_surface_row(&surface, y);
    for (int x = from; x < surface.width; x++) {
        uint32_t sum = 0;
        for (int i = 0; i < samples; i++)
            sum += surface.weights[i] * load_sample(row, x * samples + i, bytes);
        store_sample(luma, x, bytes, spate_luma_from_sum(sum));
    }
}

#ifdef __AVX2__
#include <immintrin.h>

/* Eight pixels, each in a 32-bit lane. Pixels of three bytes read four bytes past the last. */
SPATE_INLINE __m256i load_pixels(const uint8_t *pixels, int samples)
{
    if (samples == 4)
        return _mm256_loadu_si256((const __m256i *)pixels);
    const __m128i spread = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    return _mm256_shuffle_epi8(
        _mm256_loadu2_m128i((const __m128i *)(pixels + 12), (const __m128i *)pixels),
        _mm256_broadcastsi128_si256(spread));
}

SPATE_INLINE __m256i weigh(__m256i pixels, __m256i even_weights, __m256i odd_weights)
{
    const __m256i even = _mm256_and_si256(pixels, _mm256_set1_epi16(0xff));
    const __m256i odd = _mm256_srli_epi16(pixels, 8);
    const __m256i sum = _mm256_add_epi32(_mm256_madd_epi16(even, even_weights),
                                         _mm256_madd_epi16(odd, odd_weights));
    const __m256i half = _mm256_set1_epi32(1 << (SPATE_LUMA_BITS - 1));
    return _mm256_srli_epi32(_mm256_add_epi32(sum, half), SPATE_LUMA_BITS);
}

SPATE_INLINE void read_luma_8(uint8_t *luma, const spate_surface *src, int y, spate_pixel pixel)
{
    const ptrdiff_t samples = spate_pixel_samples(pixel);
    const uint8_t *row = spate_surface_row(src, y);
    const __m256i even_weights = _mm256_set1_epi32(src->weights[0] | src->weights[2] << 16);
    const __m256i odd_weights = _mm256_set1_epi32(src->weights[1] | src->weights[3] << 16);
    const int last = src->width - (samples == 3 ? 34 : 32);

    int x = 0;
    for (; x <= last; x += 32) {
        __m256i part[4];
        for (int i = 0; i < 4; i++)
            part[i] = weigh(load_pixels(row + (x + 8 * i) * samples, (int)samples), even_weights,
                            odd_weights);
        const __m256i packed = _mm256_packus_epi16(_mm256_packus_epi32(part[0], part[1]),
                                                   _mm256_packus_epi32(part[2], part[3]));
        _mm256_storeu_si256(
            (__m256i *)(luma + x),
            _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
    read_luma(luma, src, y, x, pixel);
}
#else
SPATE_INLINE void read_luma_8(uint8_t *luma, const spate_surface *src, int y, spate_pixel pixel)
{
    read_luma(luma, src, y, 0, pixel);
}
#endif

SPATE_INLINE void write_grey_3x8(const uint8_t *restrict grey, const spate_luma_io *io, int y)
{
    uint8_t *restrict row = spate_surface_row(&io->dst, y);
    for (ptrdiff_t x = 0, width = io->dst.width; x < width; x++)
        row[3 * x] = row[3 * x + 1] = row[3 * x + 2] = grey[x];
}

/* Whole pixels as little-endian words, so that the place of alpha is a shift and not a branch. */
SPATE_INLINE void write_grey_4(const void *restrict grey, const spate_luma_io *io, int y, int bytes,
                               int alpha_bytes)
{
    const uint8_t *restrict src = spate_surface_row(&io->src, y);
    uint8_t *restrict row = spate_surface_row(&io->dst, y);
    const int src_extra = io->src.extra, shift = 8 * bytes * io->dst.extra;
    const uint32_t opaque = bytes == 1 ? 0xff : 0xffff;
    const uint32_t spread = io->dst.is_yuv ? 0x0101 : 0x01010101;
    const uint32_t neutral = io->dst.is_yuv ? 0x80800000 : 0;
    for (ptrdiff_t x = 0, width = io->dst.width; x < width; x++) {
        uint32_t alpha = opaque;
        if (alpha_bytes == 1) {
            uint32_t word;
            memcpy(&word, src + 4 * x, sizeof(word));
            alpha = spate_rescale(word >> 8 * src_extra & 0xff, 1, bytes);
        } else if (alpha_bytes == 2) {
            alpha = spate_rescale(load_sample(src + 8 * x, src_extra, 2), 2, bytes);
        }
        const uint32_t level = load_sample(grey, (int)x, bytes);
        if (bytes == 1) {
            const uint32_t word = (level * spread ^ (level ^ alpha) << shift) | neutral;
            memcpy(row + 4 * x, &word, sizeof(word));
        } else {
            const uint64_t word = level * 0x0001000100010001u ^ (uint64_t)(level ^ alpha) << shift;
            memcpy(row + 8 * x, &word, sizeof(word));
        }
    }
}

SPATE_INLINE void write_grey_4_any(const void *grey, const spate_luma_io *io, int y, int bytes)
{
    if (!io->keep_alpha)
        write_grey_4(grey, io, y, bytes, 0);
    else if (io->src.pixel == SPATE_PIXEL_4X8)
        write_grey_4(grey, io, y, bytes, 1);
    else
        write_grey_4(grey, io, y, bytes, 2);
}

/* Pixels of packed YUV are `step` bytes long. Whole ones are loaded, which vectorises well. */
SPATE_INLINE void read_packed_luma(uint8_t *restrict luma, const spate_surface *src, int y,
                                   int step)
{
    const uint8_t *restrict row = spate_surface_row(src, y);
    for (ptrdiff_t x = 0, width = src->width, shift = 8 * (ptrdiff_t)src->luma; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, row + step * x, (size_t)step);
        luma[x] = (uint8_t)(pixel >> shift);
    }
}

static inline void write_grey_422(const uint8_t *restrict grey, const spate_surface *dst, int y)
{
    uint8_t *restrict row = spate_surface_row(dst, y);
    const ptrdiff_t width = dst->width;
    const uint16_t place = dst->luma ? 0x100 : 1, neutral = dst->luma ? 0x80 : 0x8000;
    for (ptrdiff_t x = 0; x < width; x++)
        memcpy(row + 2 * x, &(uint16_t){(uint16_t)(grey[x] * place | neutral)}, 2);
    if (width % 2)
        memcpy(row + 2 * width, row + 2 * width - 2, 2);
}

static inline void read_luma_row(void *luma, const spate_surface *src, int y)
{
    if (src->pixel == SPATE_PIXEL_2X8)
        read_packed_luma(luma, src, y, 2);
    else if (src->is_yuv)
        read_packed_luma(luma, src, y, 4);
    else if (src->pixel == SPATE_PIXEL_3X8)
        read_luma_8(luma, src, y, SPATE_PIXEL_3X8);
    else if (src->pixel == SPATE_PIXEL_4X8)
        read_luma_8(luma, src, y, SPATE_PIXEL_4X8);
    else
        read_luma(luma, src, y, 0, SPATE_PIXEL_4X16);
}

static inline void write_grey_row(const void *grey, const spate_luma_io *io, int y)
{
    if (io->dst.pixel == SPATE_PIXEL_2X8)
        write_grey_422(grey, &io->dst, y);
    else if (io->dst.pixel == SPATE_PIXEL_3X8)
        write_grey_3x8(grey, io, y);
    else if (io->dst.pixel == SPATE_PIXEL_4X8)
        write_grey_4_any(grey, io, y, 1);
    else
        write_grey_4_any(grey, io, y, 2);
}

/* Room for a row of luma or grey at any depth. */
SPATE_INLINE size_t spate_luma_row_size(int width)
{
    return spate_align(2 * (size_t)width, 64);
}

/* Row y as luma: the plane's own row, or `spare` after filling it. */
SPATE_INLINE const void *spate_luma_row(const spate_surface *src, int y, void *spare)
{
    if (spate_pixel_samples(src->pixel) == 1)
        return spate_surface_row(src, y);
    read_luma_row(spare, src, y);
    return spare;
}

SPATE_INLINE size_t spate_luma8_row_size(int width)
{
    return 2 * spate_luma_row_size(width);
}

/* The same, narrowed to 8 bits, with a spare of spate_luma8_row_size(). */
SPATE_INLINE const uint8_t *spate_luma8_row(const spate_surface *src, int y, void *spare)
{
    const void *luma = spate_luma_row(src, y, spare);
    if (spate_pixel_sample_bytes(src->pixel) == 1)
        return luma;
    uint8_t *restrict narrow = (uint8_t *)spare + spate_luma_row_size(src->width);
    for (int x = 0, width = src->width; x < width; x++)
        narrow[x] = (uint8_t)spate_rescale(((const uint16_t *)luma)[x], 2, 1);
    return narrow;
}

/* Where to put the grey of row y before spate_grey_row_finish(). */
SPATE_INLINE void *spate_grey_row(const spate_surface *dst, int y, void *spare)
{
    return spate_pixel_samples(dst->pixel) == 1 ? spate_surface_row(dst, y) : spare;
}

SPATE_INLINE void spate_grey_row_finish(const spate_luma_io *io, int y, const void *grey)
{
    if (spate_pixel_samples(io->dst.pixel) > 1)
        write_grey_row(grey, io, y);
}

#endif
