/* Patches of 4x2 pixels as RGBA: by vectors for the usual formats, and by samples for any.
 * Reading is split into fetch() and decode(), so that a kernel can ask for a patch ahead of time.
 */
#pragma once

#include "image/color.h"

constexpr int PATCH_WIDTH = 4, PATCH_HEIGHT = 2;

struct Patch {
    spate_rgba at[PATCH_HEIGHT][PATCH_WIDTH];
};

#define FOR_EACH_PIXEL(row, column)                                \
    _Pragma("unroll") for (int row = 0; row < PATCH_HEIGHT; row++) \
        _Pragma("unroll") for (int column = 0; column < PATCH_WIDTH; column++)

static bool is_whole_patches(const spate_color_view &view)
{
    return view.width % PATCH_WIDTH == 0 && view.height % PATCH_HEIGHT == 0;
}

static bool is_aligned(const uint8_t *data, ptrdiff_t stride, int bytes)
{
    return ((uintptr_t)data | (uintptr_t)stride) % bytes == 0;
}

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

/* The low byte is the rounded level. */
static __device__ uint32_t level_bits(float level)
{
    return __float_as_uint(level + 8388608.0f);
}

static __device__ uint32_t pack_low_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                                          uint32_t order = 0x5410)
{
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), order);
}

struct AnyFormat {

    static __device__ __noinline__ spate_rgba read(const spate_color_view *view, int x, int y)
    {
        return spate_color_read(view, min(x, view->width - 1), min(y, view->height - 1));
    }

    __device__ int2 fetch(const spate_color_view &, int x, int y) const
    {
        return {x, y};
    }

    __device__ Patch decode(const spate_color_view &view, int2 place) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = read(&view, place.x + column, place.y + row);
        return patch;
    }

    static __device__ void put(const spate_color_view &view, int channel, int x, int y, float level)
    {
        uint8_t *address = spate_channel_at(&view.channels[channel], x, y);
        const uint32_t sample = spate_color_level(level, view.top) << view.shift;
        if (view.sample_bytes == 1)
            *address = sample;
        else
            *reinterpret_cast<uint16_t *>(address) = sample;
    }

    /* `mean` is of the pixels that share this one's chroma. */
    static __device__ __noinline__ void write(const spate_color_view *view, int x, int y,
                                              spate_rgba pixel, spate_rgb mean)
    {
        if (x >= view->width || y >= view->height)
            return;
        put(*view, 0, x, y, spate_color_convert(view, pixel.rgb).r);
        if (view->channels[3].data)
            put(*view, 3, x, y, pixel.alpha * view->top);
        if (x & view->halved_x || y & view->halved_y)
            return;
        const spate_rgb levels = spate_color_convert(view, mean);
        put(*view, 1, x >> view->halved_x, y >> view->halved_y, levels.g);
        put(*view, 2, x >> view->halved_x, y >> view->halved_y, levels.b);
    }

    __device__ void store(const spate_color_view &view, int x, int y, Patch patch) const
    {
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column].rgb = rgb_saturate(patch.at[row][column].rgb);
        FOR_EACH_PIXEL(row, column) {
            const float across = view.halved_x && x + (column | 1) < view.width ? 0.5f : 0;
            const float down = view.halved_y && y + 1 < view.height ? 0.5f : 0;
            const auto pair = [&](int r) {
                return rgb_mix(patch.at[r][column].rgb, patch.at[r][column | 1].rgb, across);
            };
            write(&view, x + column, y + row, patch.at[row][column],
                  rgb_mix(pair(row), pair(1), down));
        }
    }
};

/* The eight orders of 4-byte RGB, at full range. */
struct Rgb32 {
    uint8_t *data;
    uint32_t to_rgba = 0, from_pairs = 0; /* selectors for __byte_perm() */

    explicit Rgb32(const spate_color_view &view) : data(view.channels[0].data)
    {
        if (view.format < SPATE_FORMAT_RGBA || view.format > SPATE_FORMAT_XBGR)
            return;
        for (const spate_channel &channel : view.channels)
            data = channel.data < data ? channel.data : data;
        for (int c = 0; c < 4; c++) {
            const int position = (int)(view.channels[c].data - data);
            to_rgba |= position << 4 * c;
            from_pairs |= (c < 2 ? c : c + 2) << 4 * position;
        }
    }

    bool suits(const spate_color_view &view) const
    {
        return to_rgba && view.offset.r == 0 && is_whole_patches(view) &&
               is_aligned(data, view.channels[0].stride, sizeof(uint4));
    }

    __device__ uint4 &words_at(const spate_color_view &view, int x, int y) const
    {
        return *reinterpret_cast<uint4 *>(rows_below(data + 4 * x, view.channels[0].stride, y));
    }

    struct Fetched {
        uint4 rows[PATCH_HEIGHT];
    };

    __device__ Fetched fetch(const spate_color_view &view, int x, int y) const
    {
        return {{__ldca(&words_at(view, x, y)), __ldca(&words_at(view, x, y + 1))}};
    }

    __device__ Patch decode(const spate_color_view &view, const Fetched &fetched) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            const uint32_t word = __byte_perm((&fetched.rows[row].x)[column], 0, to_rgba);
            const auto channel = [&](int c) { return byte_as_float(word, c) * (1.0f / 255); };
            patch.at[row][column] = {{channel(0), channel(1), channel(2)},
                                     view.has_alpha ? channel(3) : 1};
        }
        return patch;
    }

    __device__ void store(const spate_color_view &view, int x, int y, const Patch &patch) const
    {
        uint4 rows[PATCH_HEIGHT];
        FOR_EACH_PIXEL(row, column) {
            const spate_rgb color = rgb_saturate(patch.at[row][column].rgb);
            (&rows[row].x)[column] = pack_low_bytes(
                level_bits(255 * color.r), level_bits(255 * color.g), level_bits(255 * color.b),
                level_bits(255 * patch.at[row][column].alpha), from_pairs);
        }
        words_at(view, x, y) = rows[0];
        words_at(view, x, y + 1) = rows[1];
    }
};

struct Nv12 {
    /* For each column, in quarters, across the four samples of the near row and of the far. */
    uint32_t near[PATCH_WIDTH], far[PATCH_WIDTH];

    explicit Nv12(const spate_color_view &view)
    {
        const uint32_t before = 4 * view.before, after = 4 * view.after;
        const uint32_t even = before | (4 - before) << 8, odd = (4 - after) << 8 | after << 16;
        for (int column = 0; column < PATCH_WIDTH; column++) {
            far[column] = (column % 2 ? odd : even) << column / 2 * 8;
            near[column] = 3 * far[column];
        }
    }

    static bool suits(const spate_color_view &view)
    {
        return view.format == SPATE_FORMAT_NV12 && is_whole_patches(view) &&
               is_aligned(view.channels[0].data, view.channels[0].stride, sizeof(uint32_t)) &&
               is_aligned(view.channels[1].data, view.channels[1].stride, sizeof(uint32_t));
    }

    /* The luma of pixels x to x + 3, or the two pairs of chroma that go with them. */
    static __device__ uint32_t &word_at(const spate_channel &channel, int x, int y)
    {
        return *reinterpret_cast<uint32_t *>(rows_below(channel.data + x, channel.stride, y));
    }

    /* Three rows of chroma: the patch's two pairs, and the pair to either side. */
    struct Fetched {
        uint32_t luma[PATCH_HEIGHT], inner[3], left[3], right[3];
        uint32_t selector; /* of the four samples of U, which repeats a pair at an edge */
    };

    __device__ Fetched fetch(const spate_color_view &view, int x, int y) const
    {
        const bool has_left = x > 0, has_right = x + PATCH_WIDTH < view.width;
        const int chroma_rows[] = {max(y - 2, 0) >> 1, y >> 1, min(y + 2, view.height - 1) >> 1};
        Fetched fetched = {{word_at(view.channels[0], x, y), word_at(view.channels[0], x, y + 1)}};
        fetched.selector = (has_right ? 0x6200 : 0x2200) | (has_left ? 4 : 0);
#pragma unroll
        for (int r = 0; r < 3; r++) {
            const uint32_t &word = word_at(view.channels[1], x, chroma_rows[r]);
            const auto *pairs = reinterpret_cast<const uint16_t *>(&word);
            fetched.inner[r] = word;
            fetched.left[r] = has_left ? pairs[-1] : 0;
            fetched.right[r] = has_right ? pairs[2] : 0;
        }
        return fetched;
    }

    __device__ Patch decode(const spate_color_view &view, const Fetched &fetched) const
    {
        /* For each row, its four samples of U in one word and of V in another. */
        uint32_t rows[2][3];
#pragma unroll
        for (int r = 0; r < 3; r++) {
            const uint32_t outer = __byte_perm(fetched.left[r], fetched.right[r], 0x5410);
            rows[0][r] = __byte_perm(fetched.inner[r], outer, fetched.selector);
            rows[1][r] = __byte_perm(fetched.inner[r], outer, fetched.selector + 0x1111);
        }

        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            /* 3 near + 1 far, summed into a float whose last place is worth a sixteenth. */
            const auto chroma = [&](int c) {
                const uint32_t sum = __dp4a(rows[c][2 * row], far[column], 0x49000000u);
                return __uint_as_float(__dp4a(rows[c][1], near[column], sum)) - 524288.0f;
            };
            const spate_rgb *m = view.matrix;
            const float u = chroma(0), v = chroma(1),
                        level = byte_as_float(fetched.luma[row], column);
            patch.at[row][column] = {{view.offset.r + m[0].r * level + m[0].b * v,
                                      view.offset.g + m[1].r * level + m[1].g * u + m[1].b * v,
                                      view.offset.b + m[2].r * level + m[2].g * u},
                                     1};
        }
        return patch;
    }

    __device__ void store(const spate_color_view &view, int x, int y, const Patch &patch) const
    {
        uint32_t luma[PATCH_HEIGHT][PATCH_WIDTH], chroma[2][2];
        spate_rgb means[2] = {};
        FOR_EACH_PIXEL(row, column) {
            const spate_rgb color = rgb_saturate(patch.at[row][column].rgb);
            luma[row][column] = level_bits(spate_color_convert(&view, color).r);
            means[column / 2] = rgb_add(means[column / 2], 0.25f, color);
        }
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const spate_rgb levels = spate_color_convert(&view, means[i]);
            chroma[i][0] = spate_color_level(levels.g, 255);
            chroma[i][1] = spate_color_level(levels.b, 255);
            word_at(view.channels[0], x, y + i) =
                pack_low_bytes(luma[i][0], luma[i][1], luma[i][2], luma[i][3]);
        }
        word_at(view.channels[1], x, y / 2) =
            pack_low_bytes(chroma[0][0], chroma[0][1], chroma[1][0], chroma[1][1]);
    }
};

/* Calls the generic lambda with the fastest of the three that suits the view. */
template <class Function>
static spate_status with_format(const spate_color_view &view, Function function)
{
    if (Nv12::suits(view))
        return function(Nv12(view));
    if (Rgb32(view).suits(view))
        return function(Rgb32(view));
    return function(AnyFormat());
}
