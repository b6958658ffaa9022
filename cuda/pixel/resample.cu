#include "pixel/color.cuh"
#include "pixel/resample.cuh"

namespace
{

__global__ void __launch_bounds__(TILE_COLUMNS, 7)
    resample_kernel(const __grid_constant__ spate_resampling plan,
                    const __grid_constant__ spate_color_view dst, int held)
{
    begin_kernel();
    resample_tile(plan, held, patch_x(dst, blockIdx.x) - threadIdx.x * PATCH_WIDTH,
                  tile_row() * TILE_ROWS, [&](int x, int y, const Patch &patch) {
                      if (y < dst.height)
                          store_patch(dst, x, y, patch);
                  });
}

spate_status resample(spate_context *context, const spate_resampling *plan,
                      const spate_color_view *dst, spate_error *error)
{
    const int held = held_samples(*plan);
    const dim3 grid = tile_grid(segments_across(*dst), spate_divide_up(dst->height, TILE_ROWS));
    return launch(context, resample_kernel, resample_shape(grid, held), error, *plan, *dst, held);
}

} // namespace

const spate_resample_kernels SPATE_KERNELS(resample) = {resample};
