/* Patches of 4x2 pixels as RGBA: by vectors for the usual formats, and by samples for any.
 *
 * A thread reads down a column of patches: start() at the top, and then decode() each in turn.
 * fetch() is apart, so that a kernel can ask for a patch ahead of time. */
#pragma once

#include "pixel/color.h"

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

/* The same place in the next row of the first plane. */
template <class T>
static __device__ T &below(T &place, const spate_color_view &view)
{
    return *(T *)((uint8_t *)&place + view.channels[0].stride);
}

/* Puts the byte under the exponent of 2^23, since the conversion unit is slow. */
static __device__ float byte_as_float(uint32_t word, int index)
{
    return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7540 | index)) - 8388608.0f;
}

/* The low byte is the rounded level. */
static __device__ uint32_t level_bits(float value, float top = 1)
{
    return __float_as_uint(spate_fma(value, top, 8388608.0f));
}

static __device__ uint32_t pack_low_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                                          uint32_t order = 0x5410)
{
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), order);
}

struct AnyFormat {
    AnyFormat() = default;

    explicit AnyFormat(const spate_color_view &)
    {
    }

    __device__ void start(const spate_color_view &, int, int)
    {
    }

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
            put(*view, 3, x, y, spate_mul(pixel.alpha, view->top));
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

    Rgb32() = default;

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

    __device__ void start(const spate_color_view &, int, int)
    {
    }

    struct Fetched {
        uint4 rows[PATCH_HEIGHT];
    };

    __device__ Fetched fetch(const spate_color_view &view, int x, int y) const
    {
        const uint4 &words = words_at(view, x, y);
        return {{__ldca(&words), __ldca(&below(words, view))}};
    }

    __device__ Patch decode(const spate_color_view &view, const Fetched &fetched) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            const uint32_t word = __byte_perm((&fetched.rows[row].x)[column], 0, to_rgba);
            const auto channel = [&](int c) {
                return spate_mul(byte_as_float(word, c), 1.0f / 255);
            };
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
                level_bits(color.r, 255), level_bits(color.g, 255), level_bits(color.b, 255),
                level_bits(patch.at[row][column].alpha, 255), from_pairs);
        }
        uint4 &words = words_at(view, x, y);
        words = rows[0];
        below(words, view) = rows[1];
    }
};

struct Nv12 {
    uint32_t weights[PATCH_WIDTH]; /* for each column, in quarters, across four samples */

    /* A quarter of U and of V about neutral, in each column. */
    struct ChromaRow {
        float of[2][PATCH_WIDTH];
    } over, level;     /* beside the next patch */
    uint32_t selector; /* of the four samples of U, which repeats one at an edge */

    Nv12() = default;

    explicit Nv12(const spate_color_view &view)
    {
        const uint32_t before = 4 * view.before, after = 4 * view.after;
        const uint32_t even = before | (4 - before) << 8, odd = (4 - after) << 8 | after << 16;
        for (int column = 0; column < PATCH_WIDTH; column++)
            weights[column] = (column % 2 ? odd : even) << column / 2 * 8;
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

    /* A patch's word of chroma, and the words to either side. */
    struct Pairs {
        uint32_t left, inner, right;
    };

    static __device__ Pairs fetch_pairs(const spate_color_view &view, int x, int row)
    {
        const uint32_t *word = &word_at(view.channels[1], x, row);
        return {x > 0 ? word[-1] : 0, *word, x + PATCH_WIDTH < view.width ? word[1] : 0};
    }

    __device__ ChromaRow spread(Pairs pairs) const
    {
        const uint32_t outer = __byte_perm(pairs.left, pairs.right, 0x5432);
        ChromaRow row;
#pragma unroll
        for (int c = 0; c < 2; c++) {
            const uint32_t samples = __byte_perm(pairs.inner, outer, selector + 0x1111 * c);
            /* Summed into 2^19, whose last place is worth a sixteenth. */
#pragma unroll
            for (int column = 0; column < PATCH_WIDTH; column++)
                row.of[c][column] = __uint_as_float(__dp4a(samples, weights[column], 0x49000000u)) -
                                    (0x1p19f + 128 / 4);
        }
        return row;
    }

    __device__ void start(const spate_color_view &view, int x, int y)
    {
        selector = (x + PATCH_WIDTH < view.width ? 0x6200 : 0x2200) | (x > 0 ? 4 : 0);
        over = spread(fetch_pairs(view, x, max(y / 2 - 1, 0)));
        level = spread(fetch_pairs(view, x, y / 2));
    }

    struct Fetched {
        uint32_t luma[PATCH_HEIGHT];
        Pairs pairs;
    };

    __device__ Fetched fetch(const spate_color_view &view, int x, int y) const
    {
        const uint32_t &luma = word_at(view.channels[0], x, y);
        return {{luma, below(luma, view)}, fetch_pairs(view, x, min(y + 2, view.height - 1) >> 1)};
    }

    __device__ Patch decode(const spate_color_view &view, const Fetched &fetched)
    {
        const ChromaRow under = spread(fetched.pairs);
        const spate_rgb *m = view.matrix;
        /* Luma goes under the exponent of 2^15, and taking that off costs 1e-5 of accuracy. */
        const float black = spate_fma(-0x1p15f, m[0].r, spate_fma(128, m[0].b, view.offset.r));
        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            const ChromaRow &far = row ? under : over;
            const float u = 3 * level.of[0][column] + far.of[0][column];
            const float v = 3 * level.of[1][column] + far.of[1][column];
            const uint32_t luma = __byte_perm(fetched.luma[row], 0x47000000, 0x7404 | column << 4);
            const float grey = spate_fma(m[0].r, __uint_as_float(luma), black);
            patch.at[row][column] = {{spate_fma(m[0].b, v, grey),
                                      spate_fma(m[1].b, v, spate_fma(m[1].g, u, grey)),
                                      spate_fma(m[2].g, u, grey)},
                                     1};
        }
        over = level;
        level = under;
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
