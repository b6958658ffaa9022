#include <algorithm>

#include "ops/threshold/kernels.h"
#include "pixel/luma.cuh"

namespace
{

template <class In, class Out>
struct Shape {
    static constexpr int length = std::min(WideRun<In>::length, WideRun<Out>::length);
    /* Several loads in flight, for the usual pairs of formats. */
    static constexpr int rows =
        std::is_same_v<Out, In> || std::is_same_v<Out, Pixel<1, In::sample_bytes>> ? 2 : 1;
    using Grid = RunGrid<length, rows>;
};

template <class R>
__device__ __forceinline__ bool is_transparent(const R &run, int index, int alpha)
{
    if constexpr (R::Type::samples != 4)
        return false;
    else if constexpr (R::Type::sample_bytes == 1)
        return (run.at[index] & 0xff << 8 * alpha) == 0;
    else
        return run.sample(4 * index + 3) == 0;
}

template <class In, class Out>
__global__ void mark_kernel(const __grid_constant__ spate_threshold_plan plan)
{
    using S = Shape<In, Out>;
    using Source = Run<In, S::length>;
    using Means = Run<Pixel<1, In::sample_bytes>, S::length>;
    const spate_luma_io &io = plan.io;
    const int x = S::Grid::x(), top = S::Grid::top();
    begin_kernel();
    Source runs[S::rows];
    with_alignment<Source>(io.src, [&](auto is_aligned) {
#pragma unroll
        for (int r = 0; r < S::rows; r++)
            runs[r] = load_run<Source, is_aligned>(io.src, x, min(top + r, io.src.height - 1));
    });
    const int level = plan.otsu ? plan.otsu->whole_level : plan.whole_level;

#pragma unroll
    for (int r = 0; r < S::rows; r++) {
        if (top + r >= io.src.height)
            return;
        Run<Pixel<1, Out::sample_bytes>, S::length> grey = {};
        const auto mark = [&](const Means &means) {
#pragma unroll
            for (int i = 0; i < S::length; i++) {
                const bool is_above = (int)(luma_of(runs[r], i, io.src) - means.sample(i)) > level;
                const bool is_hidden = plan.has_alpha && is_transparent(runs[r], i, io.src.extra);
                grey.put(i, is_hidden ? plan.black : is_above ? plan.above : plan.below);
            }
        };
        if (plan.means.data)
            mark({load_words<Means::words, true>(
                Row(static_cast<uint8_t *>(plan.means.data), plan.means.stride, top + r),
                x * In::sample_bytes, io.src.width * In::sample_bytes)});
        else
            mark({});
        store_run(io.dst, x, top + r, paint<Out>(grey, runs[r], io, x));
    }
}

spate_status mark_picture(spate_context *context, const spate_threshold_plan *plan,
                          spate_error *error)
{
    return with_pixel(plan->io.src.pixel, [&](auto in) {
        return with_pixel(plan->io.dst.pixel, [&](auto out) {
            using In = decltype(in);
            using Out = decltype(out);
            return launch(context, mark_kernel<In, Out>, Shape<In, Out>::Grid::shape(plan->io.src),
                          error, *plan);
        });
    });
}

constexpr int SEARCHERS = 1024;

/* Gives the sum over the threads before this one, and that over all. */
__device__ uint64_t sum_before(uint64_t own, uint64_t &total)
{
    __shared__ uint64_t of_warps[SEARCHERS / WARP];
    uint64_t sum = own;
    for (int gap = 1; gap < WARP; gap *= 2) {
        const uint64_t other = __shfl_up_sync(ALL_LANES, sum, gap);
        sum += threadIdx.x % WARP >= gap ? other : 0;
    }
    __syncthreads();
    if (threadIdx.x % WARP == WARP - 1)
        of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    total = 0;
    for (int warp = 0; warp < blockDim.x / WARP; warp++) {
        sum += warp < threadIdx.x / WARP ? of_warps[warp] : 0;
        total += of_warps[warp];
    }
    return sum - own;
}

/* Weighs every cut at once. Only if two are too near to tell apart does one thread go through them
 * in turn, to round as the CPU does. */
__global__ void __launch_bounds__(SEARCHERS) choose_kernel(spate_otsu_state *otsu, int bins)
{
    __shared__ unsigned long long greatest;
    __shared__ int rivals;
    const int share = bins / blockDim.x, first = threadIdx.x * share;
    greatest = rivals = 0;
    begin_kernel();
    uint64_t own_count = 0, own_moment = 0, samples, moment;
#pragma unroll 8
    for (int i = first; i < first + share; i++)
        own_count += otsu->counts[i], own_moment += (uint64_t)i * otsu->counts[i];
    uint64_t dark = sum_before(own_count, samples), dark_moment = sum_before(own_moment, moment);

    double best = 0, second = 0;
    int bin = 0;
#pragma unroll 4
    for (int i = first; i < first + share; i++) {
        const uint32_t count = otsu->counts[i];
        dark += count, dark_moment += (uint64_t)i * count;
        if (count == 0 || dark == samples)
            continue;
        const double gap = (double)moment * dark - (double)dark_moment * samples;
        const double variance = gap * gap / (double)(dark * (samples - dark));
        second = fmax(second, fmin(variance, best));
        if (variance > best)
            best = variance, bin = i;
    }
    /* Positive doubles are in the order of their bits. */
    double of_warp = best;
    for (int gap = 1; gap < WARP; gap *= 2)
        of_warp = fmax(of_warp, __shfl_xor_sync(ALL_LANES, of_warp, gap));
    if (threadIdx.x % WARP == 0)
        atomicMax(&greatest, __double_as_longlong(of_warp));
    __syncthreads();

    /* Past 2^23 samples, otsu_bin() passes over classes of a few, which moves its sums a little. */
    const double near = __longlong_as_double(greatest) * (1 - (samples >> 23 ? 1e-6 : 1e-11));
    if (best > near)
        atomicAdd(&rivals, 1 + (second > near));
    __syncthreads();
    if (rivals == 1 ? best > near : threadIdx.x == 0)
        otsu->bin = rivals > 1 ? otsu_bin(otsu->counts, bins) : bin;
}

spate_status choose_bin(spate_context *context, const spate_threshold_plan *plan,
                        spate_error *error)
{
    return launch(context, choose_kernel, 1, spate_min(plan->bins, SEARCHERS), error, plan->otsu,
                  plan->bins);
}

} // namespace

const spate_threshold_kernels SPATE_KERNELS(threshold) = {
    mark_picture, choose_bin, mark_array, measure, count_array, uncount_hidden, settle,
};
