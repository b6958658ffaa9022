#include "ops/filters/channels_median.h"

namespace
{

SPATE_EACH_KERNEL(run_pad, spate_channels_plan, pad)
SPATE_EACH_KERNEL(run_smooth_across, spate_channels_plan, smooth_across)
SPATE_EACH_KERNEL(run_smooth_down, spate_channels_plan, smooth_down)
SPATE_EACH_KERNEL(run_double_span, spate_channels_plan, double_span)
SPATE_EACH_KERNEL(run_gather_extreme, spate_channels_plan, gather_extreme)
SPATE_EACH_KERNEL(run_bilateral, spate_channels_plan, bilateral)
SPATE_EACH_KERNEL(run_median_3, spate_channels_plan, median_3)
SPATE_EACH_KERNEL(run_median_5, spate_channels_plan, median_5)
SPATE_EACH_KERNEL(run_store, spate_channels_plan, store)

/* A tile's work is serial, and each takes its own branches, so a block has few of them. */
constexpr int TILES_PER_BLOCK = 8, BLOCKS_PER_MULTIPROCESSOR = 32;

__global__ void tiles_kernel(const __grid_constant__ spate_channels_plan plan, Items tiles,
                             uint8_t *spare)
{
    const int first = blockIdx.x * TILES_PER_BLOCK + threadIdx.x, side = plan.median.side;
    begin_kernel();
    for (int i = first; i < tiles.columns * tiles.rows; i += gridDim.x * TILES_PER_BLOCK)
        median_of_tile(&plan, i % tiles.columns * side, i / tiles.columns * side,
                       spare + first * spate_median_spare_size(&plan));
}

spate_status run_tiles(spate_context *context, const void *data, int columns, int rows,
                       spate_error *error)
{
    const auto *plan = static_cast<const spate_channels_plan *>(data);
    const Items tiles = {spate_divide_up(columns, plan->median.side),
                         spate_divide_up(rows, plan->median.side)};
    const size_t block_size = TILES_PER_BLOCK * spate_median_spare_size(plan);
    const int blocks = spate_min(spate_divide_up(tiles.columns * tiles.rows, TILES_PER_BLOCK),
                                 context->cuda->multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    SPATE_TRY(spate_buffer_reserve(context, &context->spare_rows, blocks * block_size, error));
    return launch(context, tiles_kernel, blocks, TILES_PER_BLOCK, error, *plan, tiles,
                  static_cast<uint8_t *>(context->spare_rows.data));
}

} // namespace

const spate_channels_kernels SPATE_KERNELS(channels) = {
    run_pad,       run_smooth_across, run_smooth_down, run_double_span, run_gather_extreme,
    run_bilateral, run_median_3,      run_median_5,    run_tiles,       run_store,
};
