#include <immintrin.h>

#include "image/luma_cpu.h"
#include "image/luma_rows.h"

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

static void read_luma_row_avx2(void *luma, const spate_surface *src, int y)
{
    if (src->pixel == SPATE_PIXEL_3X8)
        read_luma_8(luma, src, y, SPATE_PIXEL_3X8);
    else if (src->pixel == SPATE_PIXEL_4X8)
        read_luma_8(luma, src, y, SPATE_PIXEL_4X8);
    else
        read_luma(luma, src, y, 0, SPATE_PIXEL_4X16);
}

void spate_luma_init_avx2(spate_image_ops *ops)
{
    ops->read_luma_row = read_luma_row_avx2;
    ops->write_grey_row = write_grey_row;
}
