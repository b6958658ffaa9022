#include <cub/block/block_scan.cuh>

#include "ops/levels/levels.h"
#include "pixel/luma.cuh"

namespace
{

constexpr int TABLE_THREADS = 256, BLOCK_BINS = 1024, MOST_BLOCKS = 65536 / BLOCK_BINS;

/* What the blocks of one tile's table pass on from a launch to the next. */
struct Partial {
    uint32_t totals[MOST_BLOCKS];
    spate_levels_summary summary;
};

enum Step {
    TOTAL = 1,
    NOTE = 2,
    ENTER = 4,
};

/* Each thread takes a few bins. If one block covers a table it takes all the steps at once. */
template <int steps>
__global__ void __launch_bounds__(TABLE_THREADS)
    tables_kernel(spate_levels_plan plan, Partial *partials)
{
    constexpr bool is_alone = steps == (NOTE | ENTER);
    using Scan = cub::BlockScan<uint32_t, TABLE_THREADS>;
    __shared__ Scan::TempStorage storage;
    const int bins = plan.histogram.bins, tile = blockIdx.y;
    const int length = min(bins, BLOCK_BINS) / TABLE_THREADS;
    const int first = blockIdx.x * BLOCK_BINS + threadIdx.x * length;
    const uint32_t *counts = plan.histogram.counts + tile * bins;
    __shared__ spate_levels_summary own_summary;
    spate_levels_summary *summary = is_alone ? &own_summary : &partials[tile].summary;
    begin_kernel();

    uint32_t own = 0, before, total;
    for (int bin = first; bin < first + length; bin++)
        own += spate_levels_limited(&plan, counts[bin]);
    Scan(storage).ExclusiveSum(own, before, total);
    if (steps == TOTAL) {
        if (threadIdx.x == 0)
            partials[tile].totals[blockIdx.x] = total;
        return;
    }
    uint32_t earlier = 0;
    if (!is_alone && blockIdx.x > 0) {
        const unsigned lane = threadIdx.x % WARP;
        for (unsigned block = lane; block < blockIdx.x; block += WARP)
            earlier += partials[tile].totals[block];
        for (int apart = 1; apart < WARP; apart *= 2)
            earlier += __shfl_xor_sync(ALL_LANES, earlier, apart);
    }
    before += earlier;

    if (steps & NOTE) {
        if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
            summary->total = earlier + total;
        for (uint32_t bin = first, sum = before; bin < first + length; bin++) {
            const uint32_t count = spate_levels_limited(&plan, counts[bin]);
            spate_levels_note(&plan, summary, bin, sum, sum + count);
            sum += count;
        }
        __syncthreads();
    }
    if (steps & ENTER) {
        const spate_levels_summary whole = *summary;
        for (uint32_t bin = first, sum = before; bin < first + length; bin++) {
            sum += spate_levels_limited(&plan, counts[bin]);
            spate_levels_enter(&plan, &whole, tile, bin, sum);
        }
    }
}

spate_status make_tables(spate_context *context, const spate_levels_plan *plan, spate_error *error)
{
    const int tiles = plan->histogram.tiles * plan->histogram.tiles;
    const dim3 grid(spate_divide_up(plan->histogram.bins, BLOCK_BINS), tiles);
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, tiles * sizeof(Partial), error));
    const auto take = [&](auto kernel) {
        return launch(context, kernel, grid, TABLE_THREADS, error, *plan,
                      static_cast<Partial *>(context->scratch.data));
    };
    if (grid.x == 1)
        return take(tables_kernel<NOTE | ENTER>);
    SPATE_TRY(take(tables_kernel<TOTAL>));
    SPATE_TRY(take(tables_kernel<NOTE>));
    return take(tables_kernel<ENTER>);
}

template <class R>
__device__ void relight(R &out, const R &in, int index, const spate_surface &src, float luma,
                        float target)
{
    using P = typename R::Type;
    constexpr float white = (1 << 8 * P::sample_bytes) - 1;
    float lowest = white, highest = 0;
#pragma unroll
    for (int s = 0; s < P::samples; s++) {
        if (src.weights[s]) {
            lowest = fminf(lowest, in.sample(index * P::samples + s));
            highest = fmaxf(highest, in.sample(index * P::samples + s));
        }
    }
    const float gain = spate_relight_gain(lowest, highest, luma, target, white);
#pragma unroll
    for (int s = 0; s < P::samples; s++) {
        const uint32_t sample = in.sample(index * P::samples + s);
        out.put(index * P::samples + s,
                src.weights[s] ? spate_relight(sample, luma, target, gain) : sample);
    }
}

template <class P, bool Tiled>
__global__ void apply_kernel(spate_luma_io io, spate_levels_plan plan)
{
    using R = WideRun<P>;
    const int x = RunGrid<R::length>::x(), y = RunGrid<R::length>::top();
    /* Reading the frame needs no wait, since tables_kernel has waited. */
    const R in = load_run<R>(io.src, x, min(y, io.src.height - 1));
    begin_kernel();
    if (y >= io.src.height)
        return;
    const int tiles = plan.histogram.tiles, shift = P::sample_bytes == 1 ? 0 : plan.scale.shift;
    const spate_levels_between row = spate_levels_locate(y, plan.per_row, tiles);
    R out = P::samples == 2 ? in : R{};
#pragma unroll
    for (int i = 0; i < R::length; i++) {
        const uint32_t luma = luma_of(in, i, io.src);
        const spate_levels_between column =
            spate_levels_locate(min(x + i, io.src.width - 1), plan.per_column, tiles);
        const uint32_t target =
            Tiled ? spate_levels_blend(spate_levels_look_up(&plan, luma >> shift, column, row),
                                       column.share, row.share)
                  : plan.tables[luma >> shift];
        if constexpr (P::samples == 1)
            out.put(i, target << shift);
        else if constexpr (P::samples == 2)
            out.at[i / 2] ^=
                x + i < io.src.width ? (luma ^ target) << 8 * (i % 2 * 2 + io.src.luma) : 0;
        else
            relight(out, in, i, io.src, luma, target);
    }
    store_run(io.dst, x, y, out);
}

spate_status apply(spate_context *context, const spate_luma_io *io, const spate_levels_plan *plan,
                   spate_error *error)
{
    return with_pixel(io->src.pixel, [&](auto pixel) {
        using P = decltype(pixel);
        return launch(context,
                      plan->histogram.tiles > 1 ? apply_kernel<P, true> : apply_kernel<P, false>,
                      RunGrid<WideRun<P>::length>::shape(io->src), error, *io, *plan);
    });
}

} // namespace

const spate_levels_kernels SPATE_KERNELS(levels) = {make_tables, apply};
