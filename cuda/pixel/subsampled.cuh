/* The layouts of color.cuh with 4:2:0 or 4:2:2 chroma.
 *
 * A row of a patch draws on four samples of U and of V: its own two, and one to either side. Their
 * weights are sixteenths, so a sum is one integer dot product, and exact. */
#pragma once

#include "pixel/patch.cuh"

/* The bits of 2^19, whose last place is worth a sixteenth. */
constexpr uint32_t CHROMA_BIAS = 0x49000000;

/* In quarters, for the sample before a column's own, its own, and the one after. */
static __device__ __forceinline__ uint32_t chroma_weights_of(const spate_color_view &view,
                                                             int column)
{
    if (view.after == 0)
        return 0x000400;
    return column % 2 ? (view.is_cosited ? 0x020200 : 0x010300)
                      : (view.is_cosited ? 0x000400 : 0x000301);
}

/* How many of the samples from the patch's second on are in the image: 0, 1 or more. */
static __device__ __forceinline__ int later_samples(const spate_color_view &view, int x)
{
    return (view.width - 1 - x) >> 1;
}

struct ChromaBytes {
    uint32_t of[2];

    /* The place of each of the four samples, with the edge's repeated past it, as nibbles. */
    static __device__ __forceinline__ uint32_t places(const spate_color_view &view, int x)
    {
        const int later = later_samples(view, x);
        return (later > 1 ? 0x3210 : later == 1 ? 0x2210 : 0x1110) | (x == 0);
    }

    /* From the bytes U V U V, U V U V. */
    static __device__ __forceinline__ ChromaBytes of_pairs(const spate_color_view &view, int x,
                                                           uint32_t low, uint32_t high)
    {
        const uint32_t even = 2 * places(view, x);
        return {__byte_perm(low, high, even), __byte_perm(low, high, even + 0x1111)};
    }

    __device__ uint32_t add_to(uint32_t sum, int c, int column, uint32_t weights) const
    {
        return __dp4a(of[c], weights << column / 2 * 8, sum);
    }
};

struct ChromaHalves {
    uint32_t of[2][3]; /* each two neighbours */

    __device__ uint32_t add_to(uint32_t sum, int c, int column, uint32_t weights) const
    {
        return __dp2a_lo(of[c][(column + 1) / 2], weights >> column % 2 * 8, sum);
    }
};

static __device__ __forceinline__ spate_rgba pixel_of_sums(const spate_color_view &view, float grey,
                                                           const uint32_t (&sums)[2])
{
    const float bias = 0x1p19f + view.neutral;
    return {spate_color_from_yuv(&view, grey, __uint_as_float(sums[0]) - bias,
                                 __uint_as_float(sums[1]) - bias),
            1};
}

/* The levels U V U V for two rows of a patch, which may be the same row. */
struct ChromaLevels {
    uint32_t at[4];

    __device__ __forceinline__ ChromaLevels(const spate_color_view &view, int x,
                                            const spate_rgba *upper, const spate_rgba *lower)
    {
        spate_rgb columns[1 + PATCH_WIDTH];
        UNROLLED(i, PATCH_WIDTH)
            columns[1 + i] = rgb_sum(upper[i].rgb, lower[i].rgb);
        const spate_rgb last = columns[PATCH_WIDTH];
        const spate_rgb before = {__shfl_up_sync(ALL_LANES, last.r, 1),
                                  __shfl_up_sync(ALL_LANES, last.g, 1),
                                  __shfl_up_sync(ALL_LANES, last.b, 1)};
        columns[0] = x > 0 ? before : columns[1];
        UNROLLED(i, 2) {
            const auto mean_of = [&](float spate_rgb::*channel) {
                return spate_chroma_mean(view.before, view.after, columns[2 * i].*channel,
                                         columns[2 * i + 1].*channel, columns[2 * i + 2].*channel);
            };
            const spate_rgb mean = {mean_of(&spate_rgb::r), mean_of(&spate_rgb::g),
                                    mean_of(&spate_rgb::b)};
            at[2 * i] = level_bits(view, 1, mean);
            at[2 * i + 1] = level_bits(view, 2, mean);
        }
    }
};

/* Also repeats the last column and row, so that chroma takes nothing from outside the image. */
static __device__ __forceinline__ void saturate_within(Patch &patch, const spate_color_view &view,
                                                       int x, int y)
{
    saturate(patch);
    if ((view.width | view.height) & 1)
        FOR_EACH_PIXEL(row, column) {
            if (column % 2 && x + column == view.width)
                patch.at[row][column] = patch.at[row][column & ~1];
            if (row && y + row == view.height)
                patch.at[row][column] = patch.at[0][column];
        }
}

static __device__ __forceinline__ int even_width(const spate_color_view &view)
{
    return (view.width + 1) & ~1;
}

/* Where chroma is. Each loads a Window of a row, and unpacks the four samples from it. */

template <int sample_bytes>
struct Interleaved {
    static constexpr int bytes = sample_bytes;
    using Window = Words<2 + bytes>;

    template <bool is_aligned>
    static __device__ __forceinline__ Window load(const spate_color_view &view, int x, int row)
    {
        return load_words<2 + bytes, is_aligned, 4>(plane_row(view, 1, row), x * bytes - 4,
                                                    even_width(view) * bytes);
    }

    static __device__ __forceinline__ auto unpack(const spate_color_view &view, int x,
                                                  Window window)
    {
        uint32_t *w = window.at;
        if constexpr (bytes == 1) {
            return ChromaBytes::of_pairs(view, x, __funnelshift_r(w[0], w[1], 16),
                                         __funnelshift_r(w[1], w[2], 16));
        } else {
            w[0] = x > 0 ? w[0] : w[1];
            w[2] = later_samples(view, x) > 0 ? w[2] : w[1];
            w[3] = later_samples(view, x) > 1 ? w[3] : w[2];
            ChromaHalves chroma;
            UNROLLED(c, 2)
                UNROLLED(i, 3)
                    chroma.of[c][i] = __byte_perm(w[i], w[i + 1], c ? 0x7632 : 0x5410);
            return chroma;
        }
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int row,
                                                 const ChromaLevels &levels)
    {
        const uint32_t *at = levels.at;
        Words<bytes> words;
        if constexpr (bytes == 1)
            words = {pack_low_bytes(at[0], at[1], at[2], at[3])};
        else
            words = {pack_low_halves(at[0], at[1]) << view.shift, pack_low_halves(at[2], at[3])
                                                                      << view.shift};
        store_words(plane_row(view, 1, row), x * bytes, even_width(view) * bytes, words,
                    view.is_cosited);
    }
};

struct TwoPlanes {
    static constexpr int bytes = 1;

    struct Window {
        Words<2> of[2];
    };

    template <bool is_aligned>
    static __device__ __forceinline__ Window load(const spate_color_view &view, int x, int row)
    {
        Window window;
        UNROLLED(c, 2)
            window.of[c] = load_words<2, is_aligned, 4>(plane_row(view, 1 + c, row),
                                                        (x / 2 - 1) & ~3, even_width(view) / 2);
        return window;
    }

    static __device__ __forceinline__ ChromaBytes unpack(const spate_color_view &view, int x,
                                                         const Window &window)
    {
        const uint32_t places = ChromaBytes::places(view, x) + 0x1111 * ((x / 2 - 1) & 3);
        return {__byte_perm(window.of[0].at[0], window.of[0].at[1], places),
                __byte_perm(window.of[1].at[0], window.of[1].at[1], places)};
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int row,
                                                 const ChromaLevels &levels)
    {
        if ((int)threadIdx.x < view.is_cosited || x >= view.width)
            return;
        const bool has_both = later_samples(view, x) > 0;
        UNROLLED(c, 2) {
            uint8_t *samples = plane_row(view, 1 + c, row) + x / 2;
            if (has_both && view.alignment >= 2) {
                *reinterpret_cast<uint16_t *>(samples) =
                    __byte_perm(levels.at[c], levels.at[2 + c], 0x40);
            } else {
                samples[0] = levels.at[c];
                if (has_both)
                    samples[1] = levels.at[2 + c];
            }
        }
    }
};

/* The layouts. */

template <class Planes>
struct Yuv420 {
    static constexpr int bytes = Planes::bytes, patches_in_flight = 2;
    using Window = typename Planes::Window;
    using Chroma = std::conditional_t<bytes == 1, ChromaBytes, ChromaHalves>;

    int x;
    Chroma over, level; /* the rows above and beside the next patch */

    struct Fetched {
        PatchRows<bytes> luma;
        Window under;
    };

    __device__ __forceinline__ void start(const spate_color_view &view, int left, int y)
    {
        x = left;
        with_alignment(view.alignment >= 4, [&](auto is_aligned) {
            const Window above = Planes::template load<is_aligned>(view, x, max(y / 2 - 1, 0));
            level = Planes::unpack(view, x, Planes::template load<is_aligned>(view, x, y / 2));
            over = Planes::unpack(view, x, above);
        });
    }

    static __device__ __forceinline__ Fetched fetch(const spate_color_view &view, int x, int y)
    {
        return with_alignment(view.alignment >= 4 * bytes, [&](auto is_aligned) {
            return Fetched{PatchRows<bytes>::template load<is_aligned>(view, 0, x, y),
                           Planes::template load<is_aligned>(view, x, y / 2 + 1)};
        });
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view, const Fetched &fetched)
    {
        const Chroma under = Planes::unpack(view, x, fetched.under);
        const uint32_t far = view.far != 0;
        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            const uint32_t weights = chroma_weights_of(view, column);
            uint32_t sums[2];
            UNROLLED(c, 2)
                sums[c] = (row ? under : over)
                              .add_to(level.add_to(CHROMA_BIAS, c, column, (4 - far) * weights), c,
                                      column, far * weights);
            const uint32_t luma = fetched.luma.of[row].at[column * bytes / 4];
            patch.at[row][column] =
                pixel_of_sums(view, light_of<bytes>(view, luma, column % (4 / bytes)), sums);
        }
        over = level;
        level = under;
        return patch;
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 Patch patch)
    {
        saturate_within(patch, view, x, y);
        const ChromaLevels levels(view, x, patch.at[0], patch.at[1]);
        PatchRows<bytes>::store(view, 0, x, y, view.width, [&](int row) {
            return level_words<bytes>(view, 0, patch.at[row]);
        });
        Planes::store(view, x, y / 2, levels);
    }
};

static __device__ __forceinline__ spate_rgba pixel_of_422(const spate_color_view &view, float grey,
                                                          ChromaBytes chroma, int column)
{
    const uint32_t weights = 4 * chroma_weights_of(view, column);
    return pixel_of_sums(view, grey,
                         {chroma.add_to(CHROMA_BIAS, 0, column, weights),
                          chroma.add_to(CHROMA_BIAS, 1, column, weights)});
}

struct Planar422 {
    static constexpr int patches_in_flight = 1;
    int x;

    struct Fetched {
        PatchRows<1> luma;
        TwoPlanes::Window chroma[PATCH_HEIGHT];
    };

    __device__ void start(const spate_color_view &, int left, int)
    {
        x = left;
    }

    static __device__ __forceinline__ Fetched fetch(const spate_color_view &view, int x, int y)
    {
        return with_alignment(view.alignment >= 4, [&](auto is_aligned) {
            return Fetched{PatchRows<1>::load<is_aligned>(view, 0, x, y),
                           {TwoPlanes::load<is_aligned>(view, x, y),
                            TwoPlanes::load<is_aligned>(view, x, y + 1)}};
        });
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view,
                                            const Fetched &fetched) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] =
                pixel_of_422(view, light_of<1>(view, fetched.luma.of[row].at[0], column),
                             TwoPlanes::unpack(view, x, fetched.chroma[row]), column);
        return patch;
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 Patch patch)
    {
        saturate_within(patch, view, x, y);
        PatchRows<1>::store(view, 0, x, y, view.width, [&](int row) {
            TwoPlanes::store(view, x, y + row, ChromaLevels(view, x, patch.at[row], patch.at[row]));
            return level_words<1>(view, 0, patch.at[row]);
        });
    }
};

/* A word holds two pixels, and a row has room for a whole last pair. */
struct Packed422 {
    static constexpr int patches_in_flight = 2;
    int x;

    struct Fetched {
        Words<4> rows[PATCH_HEIGHT];
    };

    __device__ void start(const spate_color_view &, int left, int)
    {
        x = left;
    }

    static __device__ __forceinline__ Fetched fetch(const spate_color_view &view, int x, int y)
    {
        return with_alignment(view.alignment >= 4, [&](auto is_aligned) {
            Fetched fetched;
            UNROLLED(row, PATCH_HEIGHT)
                fetched.rows[row] = load_words<4, is_aligned, 4>(plane_row(view, 0, y + row),
                                                                 2 * x - 4, 2 * even_width(view));
            return fetched;
        });
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view,
                                            const Fetched &fetched) const
    {
        const int luma = view.positions[0];
        const uint32_t pairs = luma ? 0x6420 : 0x7531;
        Patch patch;
        FOR_EACH_PIXEL(row, column) {
            const uint32_t *w = fetched.rows[row].at;
            patch.at[row][column] =
                pixel_of_422(view, light_of<1>(view, w[1 + column / 2], luma + column % 2 * 2),
                             ChromaBytes::of_pairs(view, x, __byte_perm(w[0], w[1], pairs),
                                                   __byte_perm(w[2], w[3], pairs)),
                             column);
        }
        return patch;
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 Patch patch)
    {
        saturate_within(patch, view, x, y);
        PatchRows<2>::store(view, 0, x, y, even_width(view), [&](int row) {
            const spate_rgba *pixels = patch.at[row];
            const ChromaLevels chroma(view, x, pixels, pixels);
            Words<2> words;
            UNROLLED(i, 2)
                words.at[i] =
                    pack_low_bytes(level_bits(view, 0, pixels[2 * i].rgb), chroma.at[2 * i],
                                   level_bits(view, 0, pixels[2 * i + 1].rgb), chroma.at[2 * i + 1],
                                   view.positions[0] ? 0x4501 : 0x5410);
            return words;
        });
    }
};
