/* A warp for each tile. */
#include "core/launch.cuh"
#include "ops/mandelbrot/direct.h"
#include "ops/mandelbrot/mixed.h"

/* Few, because a block's slowest tile holds the others' places. */
constexpr int tiles_in_block = 2;
/* One tile in this many asks the host whether to stop before it starts. */
constexpr int tiles_between_questions = 1024;

template <bool is_mixed>
static __global__ __launch_bounds__(tiles_in_block *SPATE_TILE) void escape_kernel(
    const __grid_constant__ spate_escape_plan plan, int columns)
{
    begin_kernel();
    const unsigned tile = blockIdx.x * tiles_in_block + threadIdx.x / SPATE_TILE;
    const int left = tile % columns * SPATE_TILE_WIDTH, top = tile / columns * SPATE_TILE_HEIGHT;
    if (top >= plan.height || should_stop(&plan.stop, tile % tiles_between_questions == 0))
        return;
    if (is_mixed)
        mixed_tile(&plan, left, top);
    else
        direct_tile(&plan, left, top);
}

static spate_status escape(spate_context *context, const spate_escape_plan *plan,
                           spate_error *error)
{
    const int columns = spate_divide_up(plan->width, SPATE_TILE_WIDTH);
    const int tiles = columns * spate_divide_up(plan->height, SPATE_TILE_HEIGHT);
    return launch(context, plan->reference.points ? escape_kernel<true> : escape_kernel<false>,
                  spate_divide_up(tiles, tiles_in_block), tiles_in_block * SPATE_TILE, error, *plan,
                  columns);
}

const spate_escape_kernels SPATE_KERNELS(escape) = {escape};
