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

constexpr int RAGGED_TILE_ROWS = 2;
constexpr int BLOCK_WIDTH = 32, BLOCK_HEIGHT = 4;
constexpr int MAX_GRID_HEIGHT = 65535;
constexpr int BLOCK_THREADS = BLOCK_WIDTH * BLOCK_HEIGHT;

/* For plain plans. An integer below 2048, read as the bits of a half, is exactly that integer
 * times 2^-24. So bytes need no conversion, and absolute values come free with the additions. */
struct PackedPair {
    static constexpr int tile_rows = 8;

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
            return from_bits(__byte_perm(run.word[first / 4], run.word[second / 4],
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

    /* The two output samples, in the halves of a word. */
    static __device__ uint32_t samples(const spate_sobel_plan &plan, PackedPair gx, PackedPair gy)
    {
        const __half2 sum = __hadd2(__habs2(gx.halves), __habs2(gy.halves));
        const __half2 level = __hmin2(sum, from_bits(plan.out.span * 0x10001).halves);
        uint32_t bits;
        memcpy(&bits, &level, sizeof(bits));
        return bits;
    }

    template <class Grey>
    static __device__ void add_black(Grey &grey, const spate_sobel_plan &plan)
    {
#pragma unroll
        for (uint32_t &word : grey.word)
            word += plan.out.black * 0x01010101;
    }
};

/* For every other plan. Sums of 16-bit samples are exact in float too. */
struct FloatPair {
    static constexpr int tile_rows = 4;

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

    static __device__ uint32_t samples(const spate_sobel_plan &plan, FloatPair gx, FloatPair gy)
    {
        return __byte_perm(spate_sobel_sample(&plan, gx.first, gy.first),
                           spate_sobel_sample(&plan, gx.second, gy.second), 0x5410);
    }

    template <class Grey>
    static __device__ void add_black(Grey &, const spate_sobel_plan &)
    {
    }
};

template <class In, class Out>
struct Shape {
    static constexpr int widest = In::bytes > Out::bytes ? In::bytes : Out::bytes;
    static constexpr int length = widest == 1 ? 16 : widest == 2 ? 8 : 4, pairs = length / 2;
    using Source = Run<In, length>;
    using Grey = Run<Pixel<1, Out::sample_bytes>, length>;
    using Result = Run<Out, length>;
};

/* Puts pairs of samples back in the order of the row. */
template <class Grey>
__device__ Grey unpair(const uint32_t (&pairs)[Grey::length / 2])
{
    constexpr int half_words = Grey::words / 2;
    Grey grey;
    if constexpr (Grey::words == 1) {
        grey.word[0] = __byte_perm(pairs[0], pairs[1], 0x6240);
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
            grey.word[i] = __byte_perm(a, b, 0x5410);
            grey.word[i + half_words] = __byte_perm(a, b, 0x7632);
        }
    }
    return grey;
}

/* Filters the columns from `left` to `right`. */
template <class In, class Out, class Pair, int Rows, class Access>
__global__ void __launch_bounds__(BLOCK_THREADS)
    sobel_kernel(Access access, spate_luma_io io, spate_sobel_plan plan, int left, int right)
{
    begin_kernel();
    using S = Shape<In, Out>;
    const spate_surface &src = io.src;
    const int x = left + (blockIdx.x * BLOCK_WIDTH + threadIdx.x) * S::length;
    const int top = ((blockIdx.z * gridDim.y + blockIdx.y) * BLOCK_HEIGHT + threadIdx.y) * Rows;
    if (x >= right || top >= src.height)
        return;

    /* Every load is in flight before the first is used. */
    typename S::Source runs[Rows + 2];
    uint32_t before[Rows + 2], after[Rows + 2];
#pragma unroll
    for (int r = 0; r < Rows + 2; r++) {
        const int y = spate_reflect(top + r - 1, src.height);
        runs[r] = access.template load<typename S::Source>(src, x, y);
        before[r] = luma_at<In>(src, spate_reflect(x - 1, src.width), y);
        after[r] = luma_at<In>(src, spate_reflect(x + S::length, src.width), y);
    }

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

        uint32_t samples[S::pairs];
#pragma unroll
        for (int i = 0; i < S::pairs; i++) {
            const Pair gx = (slope[r - 2][i] + slope[r - 1][i]) + (slope[r - 1][i] + slope[r][i]);
            samples[i] = Pair::samples(plan, gx, smooth[r][i] - smooth[r - 2][i]);
        }
        auto grey = unpair<typename S::Grey>(samples);
        Pair::add_black(grey, plan);
        if (top + r - 2 < src.height)
            access.store(io.dst, x, top + r - 2, paint<Out>(grey, runs[r - 1], io));
    }
}

template <class In, class Out, class Pair, int Rows, class Access>
spate_status launch_columns(spate_context *context, Access access, const spate_luma_io &io,
                            const spate_sobel_plan &plan, int left, int right, spate_error *error)
{
    if (left == right)
        return SPATE_OK;
    const int down = spate_divide_up(io.src.height, BLOCK_HEIGHT * Rows);
    const int layers = spate_divide_up(down, MAX_GRID_HEIGHT);
    const dim3 grid(spate_divide_up(right - left, BLOCK_WIDTH * Shape<In, Out>::length),
                    spate_divide_up(down, layers), layers);
    return launch(context, sobel_kernel<In, Out, Pair, Rows, Access>, grid,
                  dim3(BLOCK_WIDTH, BLOCK_HEIGHT), error, access, io, plan, left, right);
}

/* Whole, aligned runs go by vectors, and what is left of each row a sample at a time. */
template <class In, class Out, class Pair>
spate_status launch_sobel(spate_context *context, const spate_luma_io &io,
                          const spate_sobel_plan &plan, spate_error *error)
{
    using S = Shape<In, Out>;
    const int width = io.src.width;
    const bool aligned = S::Source::is_aligned(io.src) && S::Result::is_aligned(io.dst);
    const int whole = aligned ? width - width % S::length : 0;

    if (const cudaTextureObject_t texture = texture_for<typename S::Source>(context, io.src))
        SPATE_TRY((launch_columns<In, Out, Pair, Pair::tile_rows>(
            context, TextureAccess{{}, texture}, io, plan, 0, whole, error)));
    else
        SPATE_TRY((launch_columns<In, Out, Pair, Pair::tile_rows>(context, PointerAccess(), io,
                                                                  plan, 0, whole, error)));
    return launch_columns<In, Out, Pair, RAGGED_TILE_ROWS>(context, SampleAccess(), io, plan, whole,
                                                           width, error);
}

spate_status filter(spate_context *context, const spate_luma_io *io, const spate_sobel_plan *plan,
                    spate_error *error)
{
    return with_pixel(io->src.pixel, [&](auto in) {
        return with_pixel(io->dst.pixel, [&](auto out) {
            using In = decltype(in);
            using Out = decltype(out);
            if constexpr (In::sample_bytes == 1 && Out::sample_bytes == 1)
                if (plan->plain)
                    return launch_sobel<In, Out, PackedPair>(context, *io, *plan, error);
            return launch_sobel<In, Out, FloatPair>(context, *io, *plan, error);
        });
    });
}

} // namespace

const spate_sobel_kernels SPATE_KERNELS(sobel) = {filter};
