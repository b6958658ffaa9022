/* Each thread filters a tile: one vector's worth of pixels across, and several rows down.
 *
 * Both kernels are separable into a slope [-1 0 1] and a smoothing [1 2 1] = [1 1] * [1 1], so a
 * sum of two neighbours is made once and used by both pixels that it touches, across and down.
 * Arithmetic is on pairs that hold pixel i and pixel i + length/2; the neighbours of a pair are
 * then simply the pairs before and after it. */
#include <cuda_fp16.h>

#include "ops/sobel/sobel.h"
#include "pixel/luma.cuh"

namespace
{

/* The kernels for the usual formats are each for one of the first three. */
enum Mode {
    PLAIN,
    L1,
    L2,
    ANY_NORM,
};

/* For 8 bits. An integer below 2048, read as the bits of a half, is exactly that integer
 * times 2^-24. So bytes need no conversion, and absolute values come free with the additions. */
struct PackedPair {
    __half2 halves;

    static __device__ PackedPair from_bits(uint32_t bits)
    {
        PackedPair pair;
        memcpy(&pair.halves, &bits, sizeof(bits));
        return pair;
    }

    static __device__ PackedPair of(uint32_t first, uint32_t second)
    {
        return from_bits(__byte_perm(first, second, 0x5410));
    }

    template <class R>
    static __device__ PackedPair of(const R &run, int first, int second, const spate_surface &src)
    {
        if constexpr (R::Type::bytes == 1)
            return from_bits(__byte_perm(run.at[first / 4], run.at[second / 4],
                                         first % 4 | (4 + second % 4) << 8) &
                             0x00ff00ff);
        else
            return of(luma_of(run, first, src), luma_of(run, second, src));
    }

    __device__ PackedPair operator+(PackedPair other) const
    {
        return {__hadd2(halves, other.halves)};
    }

    __device__ PackedPair operator-(PackedPair other) const
    {
        return {__hsub2(halves, other.halves)};
    }

    /* The two output levels, in the halves of a word. Plain ones still lack their black. */
    static __device__ __forceinline__ uint32_t levels(const spate_sobel_plan &plan, Mode mode,
                                                      PackedPair gx, PackedPair gy)
    {
        const __half2 x = __habs2(gx.halves), y = __habs2(gy.halves);
        if (mode == PLAIN) {
            const __half2 level = __hmin2(__hadd2(x, y), from_bits(plan.out.span * 0x10001).halves);
            uint32_t bits;
            memcpy(&bits, &level, sizeof(bits));
            return bits;
        }
        float2 magnitude;
        if (mode == L2) {
            /* The sums of squares are exact. */
            const float2 a = __half22float2(gx.halves), b = __half22float2(gy.halves);
            magnitude = {spate_sqrtf(fmaf(a.x, a.x, b.x * b.x) * 0x1p48f),
                         spate_sqrtf(fmaf(a.y, a.y, b.y * b.y) * 0x1p48f)};
        } else {
            const float2 sum = __half22float2(
                __hfma2(x, __float2half2_rn(plan.x_weight), y * __float2half2_rn(plan.y_weight)));
            magnitude = {sum.x * 0x1p24f, sum.y * 0x1p24f};
        }
        return __byte_perm(spate_sobel_level(&plan, magnitude.x),
                           spate_sobel_level(&plan, magnitude.y), 0x5410);
    }
};

/* For 16 bits, whose sums are exact in float too. */
struct FloatPair {
    float first, second;

    static __device__ FloatPair of(uint32_t first, uint32_t second)
    {
        return {(float)first, (float)second};
    }

    template <class R>
    static __device__ FloatPair of(const R &run, int first, int second, const spate_surface &src)
    {
        return of(luma_of(run, first, src), luma_of(run, second, src));
    }

    __device__ FloatPair operator+(FloatPair other) const
    {
        return {first + other.first, second + other.second};
    }

    __device__ FloatPair operator-(FloatPair other) const
    {
        return {first - other.first, second - other.second};
    }

    static __device__ __forceinline__ uint32_t levels(const spate_sobel_plan &plan, Mode mode,
                                                      FloatPair gx, FloatPair gy)
    {
        const auto level = [&](float x, float y) {
            return spate_sobel_level(&plan, spate_sobel_magnitude(&plan, x, y, mode == L2));
        };
        return __byte_perm(level(gx.first, gy.first), level(gx.second, gy.second), 0x5410);
    }
};

template <class In, class Out>
struct Shape {
    static constexpr int widest = In::bytes > Out::bytes ? In::bytes : Out::bytes;
    static constexpr int length = widest == 1 ? 16 : widest == 2 ? 8 : 4, pairs = length / 2;
    using Source = Run<In, length>;
    using Grey = Run<Pixel<1, Out::sample_bytes>, length>;
    using Pair = std::conditional_t<In::sample_bytes == 1, PackedPair, FloatPair>;
};

/* Puts pairs of samples back in the order of the row. */
template <class Grey>
__device__ Grey unpair(const uint32_t (&pairs)[Grey::length / 2])
{
    constexpr int half_words = Grey::words / 2;
    Grey grey;
    if constexpr (Grey::words == 1) {
        grey.at[0] = __byte_perm(pairs[0], pairs[1], 0x6240);
    } else {
#pragma unroll
        for (int i = 0; i < half_words; i++) {
            uint32_t a, b;
            if constexpr (Grey::Type::bytes == 1) {
                a = __byte_perm(pairs[4 * i], pairs[4 * i + 1], 0x6240);
                b = __byte_perm(pairs[4 * i + 2], pairs[4 * i + 3], 0x6240);
            } else {
                a = pairs[2 * i];
                b = pairs[2 * i + 1];
            }
            grey.at[i] = __byte_perm(a, b, 0x5410);
            grey.at[i + half_words] = __byte_perm(a, b, 0x7632);
        }
    }
    return grey;
}

/* A run that passes the end of the row, with the reflection as its first pixel there. */
template <class R>
__device__ __forceinline__ R load_last_run(const spate_surface &src, int x, int y)
{
    const int inside = (src.width - x) * R::Type::bytes;
    R run = load_run<R, false>(src, x, y);
    const R reflected = load_run<R, false>(src, x - min(src.width, 2), y);
#pragma unroll
    for (int i = 0; i < R::words; i++) {
        const uint32_t kept = __funnelshift_lc(~0u, 0, 8 * max(inside - 4 * i, 0));
        run.at[i] = (run.at[i] & kept) | (reflected.at[i] & ~kept);
    }
    return run;
}

template <class In, class Out, Mode mode, int Rows>
__global__ void __launch_bounds__(RunGrid<1>::threads)
    sobel_kernel(spate_luma_io io, spate_sobel_plan plan, cudaTextureObject_t texture)
{
    using S = Shape<In, Out>;
    using Source = typename S::Source;
    using Pair = typename S::Pair;
    const spate_surface &src = io.src;
    const int x = RunGrid<S::length, Rows>::x(), top = RunGrid<S::length, Rows>::top();
    begin_kernel();
    if (top >= src.height)
        return;

    /* Every load is in flight before the first is used. */
    Source runs[Rows + 2];
    uint32_t before[Rows + 2], after[Rows + 2];
    const auto each_row = [&](auto function) {
#pragma unroll
        for (int r = 0; r < Rows + 2; r++)
            function(r, spate_reflect(top + r - 1, src.height));
    };
    const auto fetch_rows = [&] {
        each_row([&](int r, int y) { runs[r] = fetch_run<Source>(texture, x, y); });
    };
    /* Texels are slow to arrive, so they go first. Wider pixels lack the registers for that. */
    if (texture && In::bytes == 1)
        fetch_rows();
    each_row([&](int r, int y) {
        before[r] = luma_at<In>(src, spate_reflect(x - 1, src.width), y);
        after[r] = luma_at<In>(src, spate_reflect(x + S::length, src.width), y);
    });
    if (texture && In::bytes > 1)
        fetch_rows();
    if (!texture)
        with_alignment<Source>(src, [&](auto is_aligned) {
            each_row([&](int r, int y) { runs[r] = load_run<Source, is_aligned>(src, x, y); });
        });
    if (x < src.width && x + S::length > src.width)
        each_row([&](int r, int y) { runs[r] = load_last_run<Source>(src, x, y); });

    Pair slope[Rows + 2][S::pairs], smooth[Rows + 2][S::pairs];
#pragma unroll
    for (int r = 0; r < Rows + 2; r++) {
        Pair luma[S::pairs + 2];
        luma[0] = Pair::of(before[r], luma_of(runs[r], S::pairs - 1, src));
        luma[S::pairs + 1] = Pair::of(luma_of(runs[r], S::pairs, src), after[r]);
#pragma unroll
        for (int i = 0; i < S::pairs; i++)
            luma[i + 1] = Pair::of(runs[r], i, i + S::pairs, src);
#pragma unroll
        for (int i = 0; i < S::pairs; i++) {
            slope[r][i] = luma[i + 2] - luma[i];
            smooth[r][i] = (luma[i] + luma[i + 1]) + (luma[i + 1] + luma[i + 2]);
        }
        if (r < 2)
            continue;

        uint32_t levels[S::pairs];
        const auto find_levels = [&](Mode known) {
#pragma unroll
            for (int i = 0; i < S::pairs; i++) {
                const Pair gx =
                    (slope[r - 2][i] + slope[r - 1][i]) + (slope[r - 1][i] + slope[r][i]);
                levels[i] = Pair::levels(plan, known, gx, smooth[r][i] - smooth[r - 2][i]);
            }
        };
        if (mode == ANY_NORM && plan.euclidean)
            find_levels(L2);
        else
            find_levels(mode == ANY_NORM ? L1 : mode);
        auto grey = unpair<typename S::Grey>(levels);
#pragma unroll
        for (uint32_t &word : grey.at)
            word = mode == PLAIN            ? word + plan.out.black * 0x01010101
                   : Out::sample_bytes == 2 ? word << plan.out.shift
                                            : word;
        if (top + r - 2 < src.height)
            store_run(io.dst, x, top + r - 2, paint<Out>(grey, runs[r - 1], io, x));
    }
}

template <class In, class Out, Mode mode>
spate_status launch_sobel(spate_context *context, const spate_luma_io &io,
                          const spate_sobel_plan &plan, spate_error *error)
{
    using S = Shape<In, Out>;
    constexpr int rows = mode == ANY_NORM ? 2 : mode == PLAIN && In::bytes == 1 ? 8 : 4;
    return launch(context, sobel_kernel<In, Out, mode, rows>,
                  RunGrid<S::length, rows>::shape(io.src), error, io, plan,
                  texture_for<typename S::Source>(context, io.src));
}

spate_status filter(spate_context *context, const spate_luma_io *io, const spate_sobel_plan *plan,
                    spate_error *error)
{
    return with_pixel(io->src.pixel, [&](auto in) {
        return with_pixel(io->dst.pixel, [&](auto out) {
            using In = decltype(in);
            using Out = decltype(out);
            if constexpr (std::is_same_v<Out, In> ||
                          std::is_same_v<Out, Pixel<1, In::sample_bytes>>) {
                if constexpr (In::sample_bytes == 1)
                    if (plan->plain)
                        return launch_sobel<In, Out, PLAIN>(context, *io, *plan, error);
                return plan->euclidean ? launch_sobel<In, Out, L2>(context, *io, *plan, error)
                                       : launch_sobel<In, Out, L1>(context, *io, *plan, error);
            } else {
                return launch_sobel<In, Out, ANY_NORM>(context, *io, *plan, error);
            }
        });
    });
}

} // namespace

const spate_sobel_kernels SPATE_KERNELS(sobel) = {filter};
