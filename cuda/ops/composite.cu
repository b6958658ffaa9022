/* A thread keeps two rows of a few pixels in registers, as they will lie in memory, and blends each
 * layer that touches them into those words. */
#include "core/launch.cuh"
#include "ops/composite/composite.h"
#include "pixel/patch.cuh"

/* `Samples` are in a pixel of the first plane. */
template <int Samples, int SampleBytes, int Planes = 1, int HalvedX = 0, int HalvedY = 0,
          bool HasAlpha = false, bool IsWide = false>
struct PartLayout {
    static constexpr int samples = Samples, bytes = SampleBytes, planes = Planes;
    static constexpr int halved_x = HalvedX, halved_y = HalvedY;
    static constexpr bool has_alpha = HasAlpha;
    /* Without layers that are blended pixel by pixel, a thread has registers for a wider part. */
    using Wide = PartLayout<Samples, SampleBytes, Planes, HalvedX, HalvedY, HasAlpha, Samples == 1>;
    static constexpr bool is_wide = IsWide;
    static constexpr int width = (bytes == 1 && samples < 3 ? 8 : 4) << is_wide;
    /* On a multiprocessor: as many as leave registers enough. */
    static constexpr int blocks = bytes == 2 ? 8
                                  : is_wide  ? (planes == 3 && !halved_x ? 6 : 8)
                                             : 8 - halved_x;
    static constexpr int shift = bytes == 2 && planes == 2 ? 6 : 0;
    static constexpr uint32_t top = (1u << (8 * bytes - shift)) - 1;

    /* As spate_plane_bytes(). */
    static __host__ __device__ constexpr int size(int plane, int pixels)
    {
        return bytes * (plane ? (pixels >> halved_x) * (planes == 2 ? 2 : 1) : pixels * samples);
    }

    /* Of a row up to this column, with all of the last chroma. */
    static __device__ int whole_size(int plane, int pixels)
    {
        return size(plane, plane || samples == 2 ? (pixels + halved_x) & ~halved_x : pixels);
    }

    static __device__ constexpr int plane_of(int channel)
    {
        return channel < planes ? channel : planes - 1;
    }

    /* Of a channel's sample in its row, with colour before alpha and luma before chroma. For halved
     * chroma, columns count pairs. */
    static __device__ constexpr int index_of(int channel, int column)
    {
        return samples == 2 && channel  ? 4 * column + 2 * channel - 1
               : planes == 2 && channel ? 2 * column + channel - 1
               : planes == 3            ? column
                                        : samples * column + channel;
    }

    static __host__ __device__ constexpr int rows(int plane)
    {
        return plane ? 2 - halved_y : 2;
    }
};

namespace
{

constexpr int WARPS = 4;

/* The planes after the first use only the start of their words, and perhaps one row. */
template <class L>
struct Part {
    static constexpr int words = L::size(0, L::width) / 4;
    uint32_t at[L::planes][2][words];
};

template <int index>
struct Plane {
    __device__ constexpr operator int() const
    {
        return index;
    }
};

/* Calls the generic lambda with each plane's number as a constant. */
template <class L, class Function>
__device__ __forceinline__ void for_each_plane(Function function)
{
    function(Plane<0>());
    if constexpr (L::planes > 1)
        function(Plane<1>());
    if constexpr (L::planes > 2)
        function(Plane<2>());
}

#define FOR_EACH_WORD(plane, row, i)  \
    UNROLLED(plane, L::planes)        \
        UNROLLED(row, L::rows(plane)) \
            UNROLLED(i, L::size(plane, L::width) / 4)

template <class L>
__device__ __forceinline__ float biased_sample(const uint32_t *words, int index)
{
    const int byte = index * L::bytes;
    const uint32_t word =
        L::shift ? words[byte / 4] >> L::shift & L::top * 0x10001 : words[byte / 4];
    return __uint_as_float(__byte_perm(
        word, 0x4b000000, L::bytes == 1 ? 0x7540 | byte % 4 : 0x7510 + 0x11 * (byte % 4)));
}

/* Of samples with no unused bits. The conversion has a pipeline of its own, which is otherwise
 * idle. */
template <int bytes>
__device__ __forceinline__ float get_sample(const uint32_t *words, int index)
{
    const uint32_t bits = words[index * bytes / 4] >> index * bytes % 4 * 8;
    return bytes == 1 ? (float)(uint8_t)bits : (float)(uint16_t)bits;
}

/* The unused bits of a sample stay. */
template <class L>
__device__ __forceinline__ void set_sample(uint32_t *words, int index, uint32_t level)
{
    const int byte = index * L::bytes, at = 4 * (byte % 4);
    uint32_t &word = words[byte / 4];
    const uint32_t mask = L::top << (L::shift + 2 * at);
    if (L::shift)
        word = (word & ~mask) | (level << (L::shift + 2 * at) & mask);
    else
        word = __byte_perm(word, level,
                           L::bytes == 1 ? (0x3210 & ~(0xf << at)) | 4 << at
                           : at          ? 0x5410
                                         : 0x3254);
}

/* A row of the image that is as near to row y of the frame as the layer shows. */
__device__ __forceinline__ Row layer_row(const spate_layer_plan &layer, int plane, int y,
                                         int halved)
{
    return {spate_plane_start(layer.channels, layer.positions, plane), layer.channels[plane].stride,
            (spate_clamp(y, layer.top, layer.bottom - 1) - layer.y) >> halved};
}

/* Layers that are whole samples */

template <class L, bool is_aligned>
__device__ __forceinline__ Part<L> load_part(const spate_layer_plan &layer, int x, int y)
{
    Part<L> part;
    for_each_plane<L>([&](auto plane) {
        constexpr int count = L::size(plane, L::width) / 4;
        UNROLLED(row, L::rows(plane)) {
            const Words<count> words = load_words<count, is_aligned>(
                layer_row(layer, plane, y + row, plane ? L::halved_y : 0),
                L::size(plane, x - layer.x), L::whole_size(plane, layer.width));
            memcpy(part.at[plane][row], &words, sizeof(words));
        }
    });
    return part;
}

/* The bytes of a word from this one on. */
__device__ __forceinline__ uint32_t bytes_from(int first)
{
    return __funnelshift_lc(0, ~0u, 8 * max(first, 0));
}

template <class L>
__device__ __forceinline__ uint32_t fade(uint32_t below, uint32_t above, float opacity)
{
    if constexpr (L::bytes == 1) {
        /* With the weights doubled, each rounded result is the third byte of its sum. */
        const uint32_t weight = 2 * spate_fade_weight(opacity);
        const uint32_t weights = weight << 16 | (2 * SPATE_FADE_ONE - weight);
        const auto pair = [&](uint32_t selector) {
            const uint32_t samples = __byte_perm(below, above, selector), half = SPATE_FADE_ONE;
            return __byte_perm(__dp2a_lo(weights, samples, half), __dp2a_hi(weights, samples, half),
                               0x62);
        };
        return pack_low_halves(pair(0x5140), pair(0x7362));
    } else {
        uint32_t word = below;
        UNROLLED(s, 2)
            set_sample<L>(&word, s,
                          spate_layer_fade(biased_sample<L>(&below, s), biased_sample<L>(&above, s),
                                           opacity));
        return word;
    }
}

template <class L>
__device__ __forceinline__ void lay_samples(Part<L> &part, const spate_layer_plan &layer, int x,
                                            int y, bool is_whole)
{
    Part<L> above = with_alignment(
        layer.is_aligned, [&](auto is_aligned) { return load_part<L, is_aligned>(layer, x, y); });
    if (!L::has_alpha && layer.kind == SPATE_LAYER_FADED)
        FOR_EACH_WORD(plane, row, i)
            above.at[plane][row][i] =
                fade<L>(part.at[plane][row][i], above.at[plane][row][i], layer.opacity);
    if (is_whole) {
        part = above;
        return;
    }
    FOR_EACH_WORD(plane, row, i) {
        const uint32_t mask = y + row >= layer.top && y + row < layer.bottom
                                  ? bytes_from(L::size(plane, layer.left - x) - 4 * i) &
                                        ~bytes_from(L::whole_size(plane, layer.right - x) - 4 * i)
                                  : 0;
        uint32_t &word = part.at[plane][row][i];
        word = (word & ~mask) | (above.at[plane][row][i] & mask);
    }
}

/* Other layers */

/* Two rows of pixels with four samples, of the output's depth, from the one before x. */
template <class L>
struct Pixels {
    uint32_t at[2][L::width + 1][L::bytes];
};

template <class L, int bytes, bool is_aligned>
__device__ __forceinline__ Pixels<L> load_packed(const spate_layer_plan &layer, int x, int y,
                                                 int height)
{
    const int *positions = layer.positions;
    const uint32_t order = positions[0] | positions[1] << 4 | positions[2] << 8 |
                           (layer.is_opaque ? 4 : positions[3]) << 12;
    const uint32_t least_alpha = layer.is_opaque ? 0xffff0000 : 0;
    const int offset = (x - layer.x) * 4 * bytes, size = layer.width * 4 * bytes;
    Pixels<L> pixels;
    UNROLLED(row, 2) {
        const Row start = layer_row(layer, 0, min(y + row, height - 1), 0);
        const auto own = load_words<L::width * bytes, is_aligned>(start, offset, size);
        Words<bytes> before = {};
        if (L::halved_x)
            before = load_words<bytes, is_aligned>(start, offset - 4 * bytes, size);
        UNROLLED(i, L::width + 1) {
            const uint32_t *words = i ? &own.at[(i - 1) * bytes] : before.at;
            const uint32_t word = __byte_perm(words[0], 0xff, order);
            UNROLLED(half, L::bytes)
                pixels.at[row][i][half] = bytes == 2 ? words[half] | (half ? least_alpha : 0)
                                          : L::bytes == 1
                                              ? word
                                              : __byte_perm(word, 0, half ? 0x3322 : 0x1100);
        }
    }
    return pixels;
}

template <class L>
__device__ __forceinline__ Pixels<L> load_shifted(const spate_layer_plan &layer, int x, int y,
                                                  int height)
{
    const int is_odd = layer.x & 1, start = x - layer.x - is_odd;
    uint32_t loaded[L::planes][2][(L::size(0, L::width + 2) + 3) / 4];
    for_each_plane<L>([&](auto plane) {
        constexpr int count = (L::size(plane, L::width + 2) + 3) / 4;
        UNROLLED(row, 2) {
            const Words<count> words = load_words<count, false>(
                layer_row(layer, plane, min(y + row, height - 1), plane ? L::halved_y : 0),
                L::size(plane, start), L::whole_size(plane, layer.width));
            UNROLLED(i, count)
                loaded[plane][row][i] = L::samples == 2 && layer.positions[0]
                                            ? __byte_perm(words.at[i], 0, 0x2301)
                                            : words.at[i];
        }
    });

    Pixels<L> pixels;
    memset(&pixels, 0xff, sizeof(pixels));
    UNROLLED(row, 2)
        UNROLLED(i, L::width)
            UNROLLED(c, 3) {
                const auto sample = [&](int column) {
                    return __float_as_uint(biased_sample<L>(loaded[L::plane_of(c)][row],
                                                            L::index_of(c, column >> (c > 0))));
                };
                set_sample<PartLayout<4, L::bytes>>(pixels.at[row][i + 1], c,
                                                    is_odd ? sample(i + 1) : sample(i));
            }
    return pixels;
}

template <class L>
__device__ __forceinline__ Pixels<L> load_pixels(const spate_layer_plan &layer, int x, int y,
                                                 int height)
{
    if constexpr (L::halved_x)
        if (layer.kind == SPATE_LAYER_SHIFTED)
            return load_shifted<L>(layer, x, y, height);
    return with_alignment(layer.is_aligned, [&](auto is_aligned) {
        if constexpr (L::bytes == 2)
            if (layer.sample_bytes == 2)
                return load_packed<L, 2, is_aligned>(layer, x, y, height);
        return load_packed<L, 1, is_aligned>(layer, x, y, height);
    });
}

/* To or from the order that has colour before alpha, and luma before chroma. */
template <class L>
__device__ __forceinline__ void reorder(Part<L> &part, const spate_color_view &dst, bool is_back)
{
    const uint32_t order = L::samples == 2    ? dst.positions[0] ? 0x2301 : 0x3210
                           : dst.positions[3] ? 0x3210
                           : is_back          ? 0x2103
                                              : 0x0321;
    if (L::bytes == 1 && L::samples % 2 == 0 && order != 0x3210)
        FOR_EACH_WORD(plane, row, i)
            part.at[plane][row][i] = __byte_perm(part.at[plane][row][i], 0, order);
}

template <class L>
__device__ __forceinline__ void blend_channel(Part<L> &part, const spate_layer_plan &layer, int c,
                                              int row, int column, spate_rgba pixel)
{
    const int index = L::index_of(c, column);
    uint32_t *words = part.at[L::plane_of(c)][row];
    const float below = biased_sample<L>(words, index);
    set_sample<L>(words, index,
                  c && L::halved_x ? spate_layer_chroma(layer.matrix[c], pixel, below)
                                   : spate_layer_level(layer.matrix[c], pixel, below));
}

__device__ __forceinline__ spate_rgba chroma_mean(const spate_layer_plan &layer, spate_rgba left,
                                                  spate_rgba first, spate_rgba right)
{
    const auto mean = [&](float a, float b, float c) {
        return spate_chroma_mean(layer.before, layer.after, a, b, c);
    };
    return {{mean(left.rgb.r, first.rgb.r, right.rgb.r), mean(left.rgb.g, first.rgb.g, right.rgb.g),
             mean(left.rgb.b, first.rgb.b, right.rgb.b)},
            mean(left.alpha, first.alpha, right.alpha)};
}

/* Makes the pixels outside the layer transparent. The one past an odd edge of the frame repeats the
 * last. */
template <class L>
__device__ __forceinline__ void trim(Pixels<L> &pixels, const spate_layer_plan &layer,
                                     const spate_color_view &dst, int x, int y)
{
    UNROLLED(row, 2) {
        auto &own = pixels.at[row];
        const int own_y = min(y + row, dst.height - 1);
        UNROLLED(i, L::width + 1)
            if (!spate_layer_covers(&layer, x + i - 1, own_y, x + i, own_y + 1))
                memset(own[i], 0, sizeof(own[i]));
        UNROLLED(pair, L::halved_x ? L::width / 2 : 0)
            if (x + 2 * pair + 1 == dst.width)
                memcpy(own[2 * pair + 2], own[2 * pair + 1], sizeof(own[0]));
    }
}

/* `is_inner` if the layer covers the part and the column before it. */
template <class L, bool is_inner>
__device__ __forceinline__ void blend_pixels(Part<L> &part, const Pixels<L> &pixels,
                                             const spate_layer_plan &layer,
                                             const spate_color_view &dst, int x, int y)
{
    constexpr int full_channels = L::halved_x || L::samples * L::planes == 1 ? 1 : 3;
    spate_rgba columns[2][L::width + 1];
    UNROLLED(i, L::width + 1) {
        const int column = i - 1;
        UNROLLED(row, i > 0 || L::halved_x ? 2 : 0) {
            const auto sample = [&](int c) { return get_sample<L::bytes>(pixels.at[row][i], c); };
            float share = spate_mul(sample(3), layer.per_alpha);
            if constexpr (L::has_alpha) {
                uint32_t *words = part.at[0][row];
                const bool is_inside =
                    is_inner || spate_layer_covers(&layer, x + column, y + row, x + i, y + row + 1);
                const spate_coverage cover = spate_layer_cover(
                    is_inside ? layer.blend : SPATE_OPERATOR_OVER, share,
                    spate_mul(get_sample<L::bytes>(words, 4 * column + 3), dst.per_alpha));
                set_sample<L>(words, 4 * column + 3, spate_color_quantize(cover.alpha, L::top, 0));
                share = cover.share;
            }
            columns[row][i] = {{sample(0), sample(1), sample(2)}, share};
            UNROLLED(c, i ? full_channels : 0)
                blend_channel(part, layer, c, row, column, columns[row][i]);
        }
        const bool ends_pair = L::halved_x && i > 0 && i % 2 == 0;
        UNROLLED(row, ends_pair ? L::rows(1) : 0) {
            const auto sum = [&](int at) {
                return spate_layer_column(columns[row][at], columns[L::halved_y ? 1 : row][at]);
            };
            const bool reaches_left = is_inner || spate_layer_reaches_left(&layer, x + i - 2);
            const spate_rgba mean =
                chroma_mean(layer, reaches_left ? sum(i - 2) : sum(i - 1), sum(i - 1), sum(i));
            UNROLLED(c, 2)
                blend_channel(part, layer, c + 1, row, column / 2, mean);
        }
    }
}

template <class L>
__device__ __forceinline__ void lay_pixels(Part<L> &part, const spate_layer_plan &layer,
                                           const spate_color_view &dst, int x, int y)
{
    Pixels<L> pixels = load_pixels<L>(layer, x, y, dst.height);
    const bool is_inner = spate_layer_covers(&layer, x - L::halved_x, y, x + L::width, y + 2);
    reorder(part, dst, false);
    if (__all_sync(__activemask(), is_inner)) {
        blend_pixels<L, true>(part, pixels, layer, dst, x, y);
    } else {
        trim(pixels, layer, dst, x, y);
        blend_pixels<L, false>(part, pixels, layer, dst, x, y);
    }
    reorder(part, dst, true);
}

template <class L>
__global__ void __launch_bounds__(WARP *WARPS, L::blocks)
    composite_kernel(const __grid_constant__ spate_composite_plan plan)
{
    const spate_color_view &dst = plan.dst;
    const int x = (blockIdx.x * WARP + threadIdx.x) * L::width;
    const int y = (tile_row() * WARPS + threadIdx.y) * 2;
    const int right = min(x + L::width, dst.width), bottom = min(y + 2, dst.height);
    begin_kernel();
    if (y >= dst.height)
        return;

    /* What a layer hides from the whole warp is never read. */
    const int start = blockIdx.x * WARP * L::width, end = min(start + WARP * L::width, dst.width);
    int lowest = plan.count - 1;
    while (lowest >= 0 && !spate_layer_hides(&plan.layers[lowest], start, y, end, bottom))
        lowest--;
    Part<L> part = {};
    if (lowest < 0) {
        const auto &shades = plan.background;
        const bool is_odd = (x ^ y) & SPATE_CHECKER_SIDE;
        FOR_EACH_WORD(plane, row, i)
            part.at[plane][row][i] = is_odd ? shades[1][plane][i] : shades[0][plane][i];
    }

#pragma unroll 1
    for (int i = max(lowest, 0); i < plan.count; i++) {
        const spate_layer_plan &layer = plan.layers[i];
        if (layer.left >= right || layer.right <= x || layer.top >= bottom || layer.bottom <= y)
            continue;
        if (L::is_wide || layer.kind <= SPATE_LAYER_FADED)
            lay_samples(part, layer, x, y, spate_layer_covers(&layer, x, y, right, bottom));
        else if constexpr (!L::is_wide)
            lay_pixels(part, layer, dst, x, y);
    }

    for_each_plane<L>([&](auto plane) {
        constexpr int count = L::size(plane, L::width) / 4;
        UNROLLED(row, L::rows(plane)) {
            Words<count> words;
            memcpy(&words, part.at[plane][row], sizeof(words));
            if (y + row < dst.height)
                store_words<count>(plane_row(dst, plane, (y + row) >> (plane ? L::halved_y : 0)),
                                   L::size(plane, x), L::whole_size(plane, dst.width), words);
        }
    });
}

template <class L>
spate_status launch_for(spate_context *context, spate_composite_plan plan, spate_error *error)
{
    for (spate_layer_plan *layer = plan.layers; layer < plan.layers + plan.count; layer++) {
        const bool is_packed = layer->kind == SPATE_LAYER_PACKED;
        layer->is_aligned = true;
        for (int plane = 0; plane < (is_packed ? 1 : L::planes); plane++) {
            const int size = L::size(plane, L::width);
            const int vector = is_packed ? 16 : spate_min(size & -size, 16);
            const uint8_t *origin = spate_plane_start(layer->channels, layer->positions, plane);
            const int offset =
                is_packed ? layer->x * 4 * layer->sample_bytes : L::size(plane, layer->x);
            layer->is_aligned &=
                offset % vector == 0 &&
                spate_row_alignment(origin, layer->channels[plane].stride) >= vector;
        }
    }
    return launch(context, composite_kernel<L>,
                  tile_grid(spate_divide_up(plan.dst.width, WARP * L::width),
                            spate_divide_up(plan.dst.height, 2 * WARPS)),
                  dim3(WARP, WARPS), error, plan);
}

spate_status run(spate_context *context, const spate_composite_plan *plan, spate_error *error)
{
    bool is_all_samples = true;
    for (int i = 0; i < plan->count; i++)
        is_all_samples &= plan->layers[i].kind <= SPATE_LAYER_FADED;
    const auto launch_as = [&](auto layout) {
        using L = decltype(layout);
        return is_all_samples ? launch_for<typename L::Wide>(context, *plan, error)
                              : launch_for<L>(context, *plan, error);
    };
    switch (plan->dst.format) {
    case SPATE_FORMAT_GRAY8:
        return launch_as(PartLayout<1, 1>());
    case SPATE_FORMAT_GRAY16:
        return launch_as(PartLayout<1, 2>());
    case SPATE_FORMAT_RGB:
    case SPATE_FORMAT_BGR:
        return launch_as(PartLayout<3, 1>());
    case SPATE_FORMAT_RGBA64:
        return launch_as(PartLayout<4, 2, 1, 0, 0, true>());
    case SPATE_FORMAT_NV12:
        return launch_as(PartLayout<1, 1, 2, 1, 1>());
    case SPATE_FORMAT_I420:
        return launch_as(PartLayout<1, 1, 3, 1, 1>());
    case SPATE_FORMAT_P010:
        return launch_as(PartLayout<1, 2, 2, 1, 1>());
    case SPATE_FORMAT_YUY2:
    case SPATE_FORMAT_UYVY:
        return launch_as(PartLayout<2, 1, 1, 1>());
    case SPATE_FORMAT_I422:
        return launch_as(PartLayout<1, 1, 3, 1>());
    case SPATE_FORMAT_I444:
        return launch_as(PartLayout<1, 1, 3>());
    default:
        return plan->dst.has_alpha ? launch_as(PartLayout<4, 1, 1, 0, 0, true>())
                                   : launch_as(PartLayout<4, 1>());
    }
}

} // namespace

const spate_composite_kernels SPATE_KERNELS(composite) = {run};
