/* A decoder's 8-bit YUV to RGB, and RGB to an encoder's, in one pass. Both give the bytes that the
 * shared loads and stores do. */
#ifndef SPATE_PIXEL_RECOLOR_AVX2_H
#define SPATE_PIXEL_RECOLOR_AVX2_H

#include <immintrin.h>

#include "pixel/color_rows.h"

static bool can_decode_directly(const spate_color_view *src, const spate_color_view *dst)
{
    return src->halved_x && src->channels[0].step == 1 && dst->is_rgb && dst->sample_bytes == 1 &&
           dst->offset.r == 0;
}

/* In quarters and about neutral, from the sample before the run to the one after it. */
SPATE_INLINE void blend_chroma_rows(int16_t *restrict quarters, const spate_color_view *src,
                                    int channel, int x, int y, int count, ptrdiff_t step)
{
    const int far_y = src->halved_y ? spate_chroma_neighbour(y, src->height) : y;
    const uint8_t *restrict near =
        spate_channel_at(&src->channels[channel], x / 2, y >> src->halved_y);
    const uint8_t *restrict far = spate_channel_at(&src->channels[channel], x / 2, far_y);
    const ptrdiff_t pairs = count / 2, before = x ? -1 : 0,
                    after = pairs - (x + count == src->width);
    for (ptrdiff_t i = 0; i < pairs; i++)
        quarters[i + 1] = (int16_t)(3 * near[i * step] + far[i * step] - 512);
    quarters[0] = (int16_t)(3 * near[before * step] + far[before * step] - 512);
    quarters[pairs + 1] = (int16_t)(3 * near[after * step] + far[after * step] - 512);
}

/* From four each of R, G, B and alpha, in each half of a vector, to the order of memory. */
static __m256i packing_order(const spate_color_view *dst)
{
    const int size = dst->channels[0].step;
    int8_t order[16] = {0};
    for (int i = 0; i < 4; i++)
        for (int c = 0; c < size; c++)
            order[i * size + dst->positions[c]] = (int8_t)(4 * c + i);
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)order));
}

SPATE_INLINE __m256i unclipped_levels(__m256 light)
{
    const __m256 shift = _mm256_set1_ps(0x1.8p23f);
    return _mm256_sub_epi32(_mm256_castps_si256(_mm256_fmadd_ps(light, _mm256_set1_ps(255), shift)),
                            _mm256_castps_si256(shift));
}

/* `count` is a multiple of 8. */
static void decode_directly(const spate_color_view *src, const spate_color_view *dst, __m256i order,
                            int x, int y, int count)
{
    int16_t quarters[2][COLOR_RUN / 2 + 8];
    for (int c = 0; c < 2; c++)
        if (src->channels[1].step == 1)
            blend_chroma_rows(quarters[c], src, 1 + c, x, y, count, 1);
        else
            blend_chroma_rows(quarters[c], src, 1 + c, x, y, count, 2);

    /* Each pixel takes two neighbouring samples: the one before and its own, or its own and the
     * next. */
    const __m256i pairs = _mm256_setr_epi32(0x03020100, 0x05040302, 0x05040302, 0x07060504,
                                            0x07060504, 0x09080706, 0x09080706, 0x0b0a0908);
    const __m256i weights =
        _mm256_set1_epi64x(src->is_cosited ? 0x0002000200040000 : 0x0001000300030001);
    const spate_rgb *m = src->matrix;
    const __m256 per_luma = _mm256_set1_ps(m[0].r), black = _mm256_set1_ps(src->offset.r);
    const __m256 red_v = _mm256_set1_ps(m[0].b / 16), green_u = _mm256_set1_ps(m[1].g / 16);
    const __m256 green_v = _mm256_set1_ps(m[1].b / 16), blue_u = _mm256_set1_ps(m[2].g / 16);
    const uint8_t *luma = spate_channel_at(&src->channels[0], x, y);
    uint8_t *out = spate_color_pixel_at(dst, x, y);
    const ptrdiff_t size = dst->channels[0].step;
    for (ptrdiff_t i = 0; i < count; i += 8, out += 8 * size) {
        __m256 uv[2];
        for (int c = 0; c < 2; c++) {
            const __m256i near =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)&quarters[c][i / 2]));
            uv[c] =
                _mm256_cvtepi32_ps(_mm256_madd_epi16(_mm256_shuffle_epi8(near, pairs), weights));
        }
        const __m256i samples = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(luma + i)));
        const __m256 grey = _mm256_fmadd_ps(per_luma, _mm256_cvtepi32_ps(samples), black);
        const __m256i red = unclipped_levels(_mm256_fmadd_ps(red_v, uv[1], grey));
        const __m256i green = unclipped_levels(
            _mm256_fmadd_ps(green_v, uv[1], _mm256_fmadd_ps(green_u, uv[0], grey)));
        const __m256i blue = unclipped_levels(_mm256_fmadd_ps(blue_u, uv[0], grey));
        const __m256i bytes = _mm256_shuffle_epi8(
            _mm256_packus_epi16(_mm256_packs_epi32(red, green),
                                _mm256_packs_epi32(blue, _mm256_set1_epi32(255))),
            order);
        /* With three bytes a pixel, each store passes its own by four, which the next covers. */
        const __m128i second = _mm256_extracti128_si256(bytes, 1);
        _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(bytes));
        if (size == 4 || i + 8 < count)
            _mm_storeu_si128((__m128i *)(out + 4 * size), second);
        else
            memcpy(out + 12, &second, 12);
    }
}

static bool can_encode_directly(const spate_color_view *src, const spate_color_view *dst)
{
    return src->is_rgb && src->sample_bytes == 1 && src->offset.r == 0 && dst->halved_y &&
           dst->sample_bytes == 1 && dst->width % 2 == 0 && dst->width >= 16;
}

/* From four pixels, `skipped` bytes in, to words of R, G and B: the even pixels, and then the odd.
 */
static __m128i unpacking_order(const spate_color_view *src, int skipped)
{
    int8_t order[16];
    for (int i = 0; i < 16; i++) {
        const int pixel = i / 8 + i / 4 % 2 * 2;
        order[i] =
            (int8_t)(i % 4 == 3 ? -1
                                : skipped + pixel * src->channels[0].step + src->positions[i % 4]);
    }
    return _mm_loadu_si128((const __m128i *)order);
}

typedef struct rgb_lanes {
    __m256 at[3];
} rgb_lanes;

SPATE_INLINE rgb_lanes light_of_words(__m256i words, __m256 scale)
{
    const __m256i byte = _mm256_set1_epi32(0xff);
    const __m256i levels[] = {words & byte, _mm256_srli_epi32(words, 8) & byte,
                              _mm256_srli_epi32(words, 16)};
    return (rgb_lanes){{_mm256_cvtepi32_ps(levels[0]) * scale,
                        _mm256_cvtepi32_ps(levels[1]) * scale,
                        _mm256_cvtepi32_ps(levels[2]) * scale}};
}

SPATE_INLINE __m256i levels_of_light(rgb_lanes light, spate_rgb weights, float offset)
{
    __m256 sum = _mm256_fmadd_ps(_mm256_set1_ps(weights.r), light.at[0], _mm256_set1_ps(offset));
    sum = _mm256_fmadd_ps(_mm256_set1_ps(weights.g), light.at[1], sum);
    return _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_set1_ps(weights.b), light.at[2], sum));
}

SPATE_INLINE void store_chroma(const spate_color_view *dst, int x, int y, __m256i u, __m256i v)
{
    const __m256i words = _mm256_permute4x64_epi64(_mm256_packs_epi32(u, v), 0xd8);
    const __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    const __m128i second = _mm_srli_si128(bytes, 8);
    __m128i *first_at = (__m128i *)spate_channel_at(&dst->channels[1], x / 2, y / 2);
    if (dst->channels[1].step == 2) {
        _mm_storeu_si128(first_at, _mm_unpacklo_epi8(bytes, second));
    } else {
        _mm_storel_epi64(first_at, bytes);
        _mm_storel_epi64((__m128i *)spate_channel_at(&dst->channels[2], x / 2, y / 2), second);
    }
}

/* Row y, which is even, and the next, in blocks of 16 pixels from x on. */
static void encode_directly(const spate_color_view *src, const spate_color_view *target, int x,
                            int y, int blocks)
{
    const spate_color_view dst = *target;
    const ptrdiff_t size = src->channels[0].step;
    const int rows[] = {y, spate_min(y + 1, dst.height - 1)};
    /* The last load of a block starts early, so that it ends with the block. */
    const __m256i front = _mm256_broadcastsi128_si256(unpacking_order(src, 0));
    const __m256i back =
        _mm256_inserti128_si256(front, unpacking_order(src, 16 - 4 * (int)size), 1);
    const __m256 scale = _mm256_set1_ps(src->matrix[0].r);
    const uint8_t *pixels[] = {spate_color_pixel_at(src, 0, rows[0]),
                               spate_color_pixel_at(src, 0, rows[1])};
    rgb_lanes last; /* in its first lane, the sum of the column before the block */
    for (int c = 0; c < 3; c++) {
        const ptrdiff_t at = spate_max(x - 1, 0) * size + src->positions[c];
        last.at[c] = _mm256_set1_ps(pixels[0][at]) * scale + _mm256_set1_ps(pixels[1][at]) * scale;
    }

    for (; blocks > 0; blocks--, x += 16) {
        rgb_lanes even[2], odd[2], mean;
        SPATE_UNROLL
        for (int row = 0; row < 2; row++) {
            const uint8_t *in = pixels[row] + x * size;
            const __m256i a = _mm256_shuffle_epi8(
                _mm256_loadu2_m128i((const __m128i *)(in + 8 * size), (const __m128i *)in), front);
            const __m256i b =
                _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)(in + 16 * size - 16),
                                                        (const __m128i *)(in + 4 * size)),
                                    back);
            even[row] = light_of_words(_mm256_unpacklo_epi64(a, b), scale);
            odd[row] = light_of_words(_mm256_unpackhi_epi64(a, b), scale);
            const __m256i pairs =
                levels_of_light(even[row], dst.matrix[0], dst.offset.r) |
                _mm256_slli_epi32(levels_of_light(odd[row], dst.matrix[0], dst.offset.r), 8);
            _mm_storeu_si128((__m128i *)spate_channel_at(&dst.channels[0], x, rows[row]),
                             _mm_packus_epi32(_mm256_castsi256_si128(pairs),
                                              _mm256_extracti128_si256(pairs, 1)));
        }
        SPATE_UNROLL
        for (int c = 0; c < 3; c++) {
            const __m256 right = odd[0].at[c] + odd[1].at[c];
            const __m256 turned =
                _mm256_permutevar8x32_ps(right, _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
            const __m256 own = _mm256_fmadd_ps(_mm256_set1_ps(0.25f), even[0].at[c] + even[1].at[c],
                                               dst.after * right);
            mean.at[c] = _mm256_fmadd_ps(_mm256_set1_ps(dst.before),
                                         _mm256_blend_ps(turned, last.at[c], 1), own);
            last.at[c] = turned;
        }
        store_chroma(&dst, x, y, levels_of_light(mean, dst.matrix[1], dst.offset.g),
                     levels_of_light(mean, dst.matrix[2], dst.offset.b));
    }
}

#endif
