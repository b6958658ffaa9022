/* Patches of 4x2 pixels as RGBA, and the small steps that loading and storing them share. */
#pragma once

#include "pixel/color.h"
#include "pixel/words.cuh"

constexpr int PATCH_WIDTH = 4, PATCH_HEIGHT = 2;

struct Patch {
    spate_rgba at[PATCH_HEIGHT][PATCH_WIDTH];
};

#define FOR_EACH_PIXEL(row, column) \
    UNROLLED(row, PATCH_HEIGHT)     \
        UNROLLED(column, PATCH_WIDTH)

/* A warp stores a segment: one patch from each lane, side by side. Cosited chroma draws on the
 * pixel to its left, so then the first lane only repeats the last patch of the segment before. */
SPATE_INLINE int segment_width(const spate_color_view &dst)
{
    return (WARP - dst.is_cosited) * PATCH_WIDTH;
}

SPATE_INLINE int segments_across(const spate_color_view &dst)
{
    return spate_divide_up(dst.width, segment_width(dst));
}

/* Of this lane's patch. It may be outside the image, where pixels load as anything finite. */
static __device__ __forceinline__ int patch_x(const spate_color_view &dst, int segment)
{
    return segment * segment_width(dst) + ((int)threadIdx.x - dst.is_cosited) * PATCH_WIDTH;
}

/* A sample of 8 or 16 bits, times `scale`, plus `offset`. Bits put at the top of the mantissa are a
 * tiny float as they stand, which saves converting them. */
template <int bytes>
static __device__ __forceinline__ float scaled_sample(uint32_t word, int index, float scale,
                                                      float offset)
{
    const uint32_t selector = bytes == 1 ? 0x4044 | index << 8 : index ? 0x4324 : 0x4104;
    return spate_fma(__uint_as_float(__byte_perm(word, 0, selector)),
                     scale * 0x1p100f * (bytes == 1 ? 0x1p33f : 0x1p41f), offset);
}

/* A sample of luma, grey or RGB, from 0 to 1. */
template <int bytes>
static __device__ __forceinline__ float light_of(const spate_color_view &view, uint32_t word,
                                                 int index)
{
    return scaled_sample<bytes>(word, index, view.matrix[0].r, view.offset.r);
}

/* An 8-bit sample of chroma, less 128. */
static __device__ __forceinline__ float chroma_of_byte(uint32_t word, int index)
{
    return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7540 | index)) - (0x1p23f + 128);
}

static __device__ __forceinline__ uint32_t pack_low_bytes(uint32_t a, uint32_t b, uint32_t c,
                                                          uint32_t d, uint32_t order = 0x5410)
{
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), order);
}

static __device__ __forceinline__ uint32_t pack_low_halves(uint32_t a, uint32_t b)
{
    return __byte_perm(a, b, 0x5410);
}

static __device__ __forceinline__ void saturate(Patch &patch)
{
    FOR_EACH_PIXEL(row, column)
        patch.at[row][column].rgb = rgb_saturate(patch.at[row][column].rgb);
}

/* A channel of grey or YUV. The bits of a subnormal float are the rounded level. */
static __device__ __forceinline__ uint32_t level_bits(const spate_color_view &view, int channel,
                                                      spate_rgb color)
{
    const float level = rgb_dot_onto((&view.offset.r)[channel], view.matrix[channel], color);
    return max(min(__float_as_int(spate_mul(level, 0x1p-149f)), (int)view.top), 0);
}

/* One such channel of a row of a patch. */
template <int bytes>
static __device__ __forceinline__ Words<bytes> level_words(const spate_color_view &view,
                                                           int channel, const spate_rgba *pixels)
{
    const auto at = [&](int column) { return level_bits(view, channel, pixels[column].rgb); };
    if constexpr (bytes == 1)
        return {pack_low_bytes(at(0), at(1), at(2), at(3))};
    else
        return {pack_low_halves(at(0), at(1)) << view.shift, pack_low_halves(at(2), at(3))
                                                                 << view.shift};
}

/* Rows below the image repeat its last. */
static __device__ __forceinline__ Row plane_row(const spate_color_view &view, int plane, int y)
{
    const spate_channel &channel = view.channels[plane];
    const int last = (view.height - 1) >> (plane ? view.halved_y : 0);
    return {plane ? channel.data : channel.data - view.positions[0], channel.stride, min(y, last)};
}

/* The two rows of a patch, in a plane whose pixels have `bytes` each. */
template <int bytes>
struct PatchRows {
    Words<bytes> of[PATCH_HEIGHT];

    template <bool is_aligned>
    static __device__ __forceinline__ PatchRows load(const spate_color_view &view, int plane, int x,
                                                     int y)
    {
        PatchRows rows;
        UNROLLED(row, PATCH_HEIGHT)
            rows.of[row] = load_words<bytes, is_aligned>(plane_row(view, plane, y + row), x * bytes,
                                                         view.width * bytes);
        return rows;
    }

    /* Calls encode(row) for the words of each. */
    template <class Encode>
    static __device__ __forceinline__ void store(const spate_color_view &view, int plane, int x,
                                                 int y, int width, Encode encode)
    {
        UNROLLED(row, PATCH_HEIGHT)
            if (row == 0 || y + row < view.height)
                store_words<bytes>(plane_row(view, plane, y + row), x * bytes, width * bytes,
                                   encode(row), view.is_cosited);
    }
};
