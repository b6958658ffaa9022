/* A block counts some rows of one tile. With 256 bins or fewer, each lane of a warp has its own
 * copy of the bins in its own bank of shared memory, so a flat frame costs no more than noise. */
#include "ops/histogram/histogram.h"
#include "pixel/luma.cuh"

namespace
{

constexpr int THREADS = 1024, RUNS_IN_FLIGHT = 2;
constexpr int SHARED_BINS = 256;

__global__ void clear_kernel(Items entries, uint32_t *counts)
{
    begin_kernel();
    int index, row;
    if (entries.mine(index, row))
        counts[index] = 0;
}

/* Calls count() with the luma of every pixel in the block's rows of the tile, which `group`
 * neighbouring blocks share. */
template <class P, class Count>
__device__ void visit(const spate_surface &src, const spate_histogram_plan &plan, int group,
                      Count count)
{
    using R = WideRun<P>;
    const int left = blockIdx.y * plan.tile_width, right = left + plan.tile_width;
    const int share = spate_divide_up(plan.tile_height, gridDim.x / group);
    const int skipped = blockIdx.x / group * share;
    const int top = blockIdx.z * plan.tile_height + skipped;
    const int rows = min(share, plan.tile_height - skipped);

    const int start = min(spate_divide_up(left, R::length) * R::length, right);
    const int runs = max(min(right, src.width) - start, 0) / R::length;
    for (int base = threadIdx.x; base < rows * runs; base += RUNS_IN_FLIGHT * THREADS) {
        R loaded[RUNS_IN_FLIGHT];
        with_alignment<R>(src, [&](auto is_aligned) {
#pragma unroll
            for (int k = 0; k < RUNS_IN_FLIGHT; k++) {
                const unsigned item = min(base + k * THREADS, rows * runs - 1);
                loaded[k] =
                    load_run<R, is_aligned>(src, start + item % runs * R::length,
                                            spate_reflect_far(top + item / runs, src.height));
            }
        });
#pragma unroll
        for (int k = 0; k < RUNS_IN_FLIGHT; k++) {
            if (base + k * THREADS >= rows * runs)
                break;
#pragma unroll
            for (int i = 0; i < R::length; i++)
                count(luma_of(loaded[k], i, src));
        }
    }

    const int ragged = plan.tile_width - runs * R::length;
    for (int item = threadIdx.x; item < rows * ragged; item += THREADS) {
        const int x = left + item % ragged;
        count(luma_at<P>(src, spate_reflect_far(x < start ? x : x + runs * R::length, src.width),
                         spate_reflect_far(top + item / ragged, src.height)));
    }
}

__device__ uint32_t *tile_counts(const spate_histogram_plan &plan)
{
    return plan.counts + (blockIdx.z * plan.tiles + blockIdx.y) * plan.bins;
}

template <class P>
__global__ void __launch_bounds__(THREADS, 2)
    few_bins_kernel(spate_surface src, spate_histogram_plan plan)
{
    __shared__ uint32_t copies[SHARED_BINS][32];
    const int lane = threadIdx.x % 32;
    for (int bin = threadIdx.x / 32; bin < SHARED_BINS; bin += THREADS / 32)
        copies[bin][lane] = 0;
    __syncthreads();

    constexpr int shift = 8 * (P::sample_bytes - 1);
    visit<P>(src, plan, 1, [&](uint32_t luma) { atomicAdd(&copies[luma >> shift][lane], 1); });
    __syncthreads();

    /* Reading the frame needed no wait, since clear_kernel had waited. Writing the counts does. */
    begin_kernel();
    if (threadIdx.x >= SHARED_BINS)
        return;
    uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < 32; i++)
        sum += copies[threadIdx.x][(lane + i) % 32];
    if (sum)
        atomicAdd(tile_counts(plan) + (threadIdx.x >> (plan.shift - shift)), sum);
}

/* A block counts `window` of the bins, as many as shared memory holds. A thread adds up equal
 * neighbours first, since a warp's additions to one bin take turns. */
template <class P>
__global__ void __launch_bounds__(THREADS)
    many_bins_kernel(spate_surface src, spate_histogram_plan plan, unsigned window)
{
    extern __shared__ uint32_t counts[];
    const int group = plan.bins / window, first = blockIdx.x % group * window;
    for (int bin = threadIdx.x; bin < window; bin += THREADS)
        counts[bin] = 0;
    __syncthreads();

    uint32_t last = ~0u, repeats = 0;
    visit<P>(src, plan, group, [&](uint32_t luma) {
        const uint32_t bin = (luma >> plan.shift) - first;
        if (bin != last && last < window)
            atomicAdd(&counts[last], repeats);
        repeats = bin == last ? repeats + 1 : 1;
        last = bin;
    });
    if (last < window)
        atomicAdd(&counts[last], repeats);
    __syncthreads();

    begin_kernel();
    for (int bin = threadIdx.x; bin < window; bin += THREADS)
        if (counts[bin])
            atomicAdd(tile_counts(plan) + first + bin, counts[bin]);
}

spate_status count_tiles(spate_context *context, const spate_surface *src,
                         const spate_histogram_plan *plan, spate_error *error)
{
    const int tiles = plan->tiles * plan->tiles;
    const Items entries = {tiles * plan->bins, 1};
    SPATE_TRY(launch(context, clear_kernel, entries.blocks(), Items::block, error, entries,
                     plan->counts));

    const auto grid = [&](int resident, int group) {
        const int blocks = resident * context->cuda->multiprocessors / (tiles * group);
        return dim3(group * spate_clamp(blocks, 1, plan->tile_height), plan->tiles, plan->tiles);
    };
    return with_pixel(src->pixel, [&](auto pixel) {
        using P = decltype(pixel);
        if constexpr (P::sample_bytes == 2)
            if (plan->bins > SHARED_BINS) {
                size_t bytes = plan->bins * sizeof(uint32_t);
                while (bytes > (size_t)context->cuda->shared_bytes)
                    bytes /= 2;
                const int window = bytes / sizeof(uint32_t);
                const Launch shape = {grid(window == plan->bins ? 2 : 1, plan->bins / window),
                                      THREADS, bytes};
                cudaFuncSetAttribute(many_bins_kernel<P>,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     context->cuda->shared_bytes);
                return launch(context, many_bins_kernel<P>, shape, error, *src, *plan, window);
            }
        return launch(context, few_bins_kernel<P>, grid(2, 1), THREADS, error, *src, *plan);
    });
}

} // namespace

const spate_histogram_kernels SPATE_KERNELS(histogram) = {count_tiles};
