/* Patches of 4x2 pixels as RGBA, and the small steps that loading and storing them share. */
#pragma once

#include "pixel/color.h"

constexpr int PATCH_WIDTH = 4, PATCH_HEIGHT = 2;

struct Patch {
    spate_rgba at[PATCH_HEIGHT][PATCH_WIDTH];
};

#define FOR_EACH_PIXEL(row, column)                                \
    _Pragma("unroll") for (int row = 0; row < PATCH_HEIGHT; row++) \
        _Pragma("unroll") for (int column = 0; column < PATCH_WIDTH; column++)

/* A stride fits in an int, but the compiler would spend five instructions on this. */
static __device__ uint8_t *rows_below(uint8_t *top, ptrdiff_t stride, int y)
{
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(top) : "r"(y), "r"((int)stride));
    __builtin_assume(__isGlobal(top));
    return top;
}

/* Puts the byte under the exponent of 2^23, since the conversion unit is slow. */
static __device__ float byte_as_float(uint32_t word, int index)
{
    return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7540 | index)) - 8388608.0f;
}

static __device__ float half_word_as_float(uint32_t word, int index)
{
    return __uint_as_float(__byte_perm(word, 0x4b000000, index ? 0x7532 : 0x7510)) - 8388608.0f;
}

static __device__ uint32_t pack_low_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                                          uint32_t order = 0x5410)
{
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), order);
}

/* The `order` that puts four bytes at these positions. */
SPATE_INLINE uint32_t order_for(const int (&positions)[4])
{
    return 1 << 4 * positions[1] | 4 << 4 * positions[2] | 5 << 4 * positions[3];
}

static __device__ void saturate(Patch &patch)
{
    FOR_EACH_PIXEL(row, column)
        patch.at[row][column].rgb = rgb_saturate(patch.at[row][column].rgb);
}

/* A channel of grey or YUV, in the low 16 bits. */
static __device__ uint32_t level_bits(const spate_color_view &view, int channel, spate_rgb color)
{
    const float level = rgb_dot_onto((&view.offset.r)[channel], view.matrix[channel], color);
    return __float_as_uint((channel ? fminf(level, view.top) : level) + 8388608.0f);
}

/* Of two rows of the first or second pair of columns. */
static __device__ spate_rgb mean_of(const spate_rgba *upper, const spate_rgba *lower, int pair)
{
    const spate_rgb a = upper[2 * pair].rgb, b = upper[2 * pair + 1].rgb;
    const spate_rgb c = lower[2 * pair].rgb, d = lower[2 * pair + 1].rgb;
    return {spate_chroma_mean(a.r, b.r, c.r, d.r), spate_chroma_mean(a.g, b.g, c.g, d.g),
            spate_chroma_mean(a.b, b.b, c.b, d.b)};
}

/* A quarter of U and of V about neutral, in each column. */
struct ChromaRow {
    float of[2][PATCH_WIDTH];
};

/* The bits of 2^19, whose last place is worth a sixteenth. A sum of four samples that is added to
 * them becomes a quarter of their mean. */
constexpr uint32_t CHROMA_BIAS = 0x49000000;

static __device__ float without_bias(uint32_t sum, float neutral)
{
    return __uint_as_float(sum) - (0x1p19f + neutral / 4);
}

/* spate_color_convert() without the terms that are zero for YUV. */
static __device__ spate_rgba from_yuv(const spate_color_view &view, float luma,
                                      const ChromaRow &near, const ChromaRow &far, int column)
{
    const spate_rgb *m = view.matrix;
    const float u = 3 * near.of[0][column] + far.of[0][column];
    const float v = 3 * near.of[1][column] + far.of[1][column];
    const float grey = spate_fma(m[0].r, luma, view.offset.r);
    return {{spate_fma(m[0].b, v, grey), spate_fma(m[1].b, v, spate_fma(m[1].g, u, grey)),
             spate_fma(m[2].g, u, grey)},
            1};
}
