/* Loading and storing patches. AnyFormat takes every image; the two classes here are shorter ways
 * to the same bytes for the usual ones.
 *
 * A thread reads down a column of patches: start() at the top, and then decode() each in turn.
 * fetch() is separate, so that a kernel can ask for a patch ahead of time. */
#pragma once

#include "pixel/any_format.cuh"

static bool is_whole_patches(const spate_color_view &view)
{
    return view.width % PATCH_WIDTH == 0 && view.height % PATCH_HEIGHT == 0;
}

static bool is_aligned(const uint8_t *data, ptrdiff_t stride, int bytes)
{
    return ((uintptr_t)data | (uintptr_t)stride) % bytes == 0;
}

/* The same place in the next row of the first plane. */
template <class T>
static __device__ T &below(T &place, const spate_color_view &view)
{
    return *(T *)((uint8_t *)&place + view.channels[0].stride);
}

/* The eight orders of 4-byte RGB, at full range. */
struct Rgb32 {
    uint8_t *data;
    uint32_t to_rgba = 0, from_pairs = 0; /* selectors for __byte_perm() */

    Rgb32() = default;

    explicit Rgb32(const spate_color_view &view)
        : data(spate_color_pixel_at(&view, 0, 0)), from_pairs(order_for(view.positions))
    {
        for (int c = 0; c < 4; c++)
            to_rgba |= view.positions[c] << 4 * c;
    }

    static bool suits(const spate_color_view &view)
    {
        return view.pixel == SPATE_PIXEL_4X8 && view.is_rgb && view.offset.r == 0 &&
               is_whole_patches(view) &&
               is_aligned(spate_color_pixel_at(&view, 0, 0), view.channels[0].stride,
                          sizeof(uint4));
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
            const auto bits = [](float value) { return spate_color_quantize(value, 255, 0); };
            (&rows[row].x)[column] = pack_low_bytes(bits(color.r), bits(color.g), bits(color.b),
                                                    bits(patch.at[row][column].alpha), from_pairs);
        }
        uint4 &words = words_at(view, x, y);
        words = rows[0];
        below(words, view) = rows[1];
    }
};

struct Nv12 {
    uint32_t weights[PATCH_WIDTH]; /* for each column, in quarters, across four samples */

    ChromaRow over, level; /* beside the next patch */
    uint32_t selector;     /* of the four samples of U, which repeats one at an edge */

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
#pragma unroll
            for (int column = 0; column < PATCH_WIDTH; column++)
                row.of[c][column] =
                    without_bias(__dp4a(samples, weights[column], CHROMA_BIAS), 128);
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
        Patch patch;
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = from_yuv(view, byte_as_float(fetched.luma[row], column), level,
                                             row ? under : over, column);
        over = level;
        level = under;
        return patch;
    }

    __device__ void store(const spate_color_view &view, int x, int y, Patch patch) const
    {
        saturate(patch);
        uint32_t chroma[2][2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const auto luma = [&](int column) {
                return level_bits(view, 0, patch.at[i][column].rgb);
            };
            word_at(view.channels[0], x, y + i) =
                pack_low_bytes(luma(0), luma(1), luma(2), luma(3));
            const spate_rgb mean = mean_of(patch.at[0], patch.at[1], i);
            chroma[i][0] = level_bits(view, 1, mean);
            chroma[i][1] = level_bits(view, 2, mean);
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
    if (Rgb32::suits(view))
        return function(Rgb32(view));
    return function(AnyFormat());
}
