#include "core/launch.cuh"
#include "ops/tensor/tensor.h"
#include "pixel/resample.cuh"

namespace
{

constexpr int WARPS = 4;

__device__ __forceinline__ void store_pixel(const spate_tensor_output &out, int item, int x, int y,
                                            spate_rgb color)
{
    const ptrdiff_t index = spate_tensor_index(&out, item, x, y);
    UNROLLED(c, 3)
        if (c < out.channels)
            spate_tensor_put(out.data, out.type, index + c * out.channel_step,
                             spate_tensor_value(out.matrix[c], color));
}

/* Resampling */

template <int capacity>
struct Plans {
    spate_resampling at[capacity];
};

template <int capacity>
__global__ void __launch_bounds__(TILE_COLUMNS, 7)
    resample_kernel(const __grid_constant__ Plans<capacity> plans,
                    const __grid_constant__ spate_tensor_output out, int held)
{
    const int item = capacity == 1 ? 0 : blockIdx.z;
    begin_kernel();
    resample_tile(plans.at[item], held, blockIdx.x * TILE_COLUMNS, blockIdx.y * TILE_ROWS,
                  [&](int x, int y, const Patch &patch) {
                      FOR_EACH_PIXEL(row, column)
                          if (x + column < out.width && y + row < out.height)
                              store_pixel(out, item, x + column, y + row,
                                          rgb_saturate(patch.at[row][column].rgb));
                  });
}

template <int capacity>
spate_status resample_up_to(spate_context *context, const spate_tensor_output *out,
                            const spate_resampling *given, int count, spate_error *error)
{
    Plans<capacity> plans;
    int held = 0;
    for (int i = 0; i < count; i++) {
        plans.at[i] = given[i];
        held = std::max(held, held_samples(given[i]));
    }
    const dim3 grid(spate_divide_up(out->width, TILE_COLUMNS),
                    spate_divide_up(out->height, TILE_ROWS), count);
    return launch(context, resample_kernel<capacity>, resample_shape(grid, held), error, plans,
                  *out, held);
}

/* A launch takes longer the more arguments it has room for. */
spate_status resample(spate_context *context, const spate_tensor_output *out,
                      const spate_resampling *plans, int count, spate_error *error)
{
    return (count == 1 ? resample_up_to<1>
                       : resample_up_to<SPATE_TENSOR_ITEMS>)(context, out, plans, count, error);
}

/* Sampling */

/* There is no branch among the loads, so that all are in flight together. */
template <class Sample, bool has_alpha>
__device__ __forceinline__ spate_rgba sample_pixel(const spate_color_view &view,
                                                   const spate_tensor_part &part, int x, int y)
{
    constexpr int channels = 3 + has_alpha;
    float corners[channels][4], results[4] = {};
    spate_tap across[2], down[2];
    UNROLLED(is_chroma, 2) {
        across[is_chroma] = spate_tap_across(&part, &view, x, is_chroma);
        down[is_chroma] = spate_tap_down(&part, &view, y, is_chroma);
    }
    UNROLLED(c, channels) {
        const spate_channel &channel = view.channels[c];
        const spate_tap column = across[c > 0], row = down[c > 0];
        UNROLLED(k, 4)
            corners[c][k] = *reinterpret_cast<const Sample *>(
                Row(channel.data, channel.stride, k / 2 ? row.second : row.first) +
                (k % 2 ? column.second : column.first) * channel.step);
    }
    UNROLLED(c, channels) {
        UNROLLED(k, has_alpha && c < 3 ? 4 : 0)
            corners[c][k] = spate_mul(corners[c][k], corners[channels - 1][k]);
        results[c] = spate_bilinear(corners[c], across[c > 0].share, down[c > 0].share);
    }
    return spate_tensor_decode(&view, has_alpha,
                               {{results[0], results[1], results[2]}, results[3]});
}

__global__ void __launch_bounds__(WARP *WARPS)
    sample_kernel(const __grid_constant__ spate_tensor_plan plan)
{
    const spate_tensor_output &out = plan.out;
    const spate_tensor_part &part = plan.parts[blockIdx.z];
    const spate_color_view &view = plan.sources[part.source];
    const int x = blockIdx.x * WARP + threadIdx.x, y = blockIdx.y * WARPS + threadIdx.y;
    const int column = x - part.to.x, row = y - part.to.y;
    begin_kernel();
    if (x >= out.width || y >= out.height)
        return;

    spate_rgb color = out.pad;
    if ((unsigned)column < (unsigned)part.to.width && (unsigned)row < (unsigned)part.to.height) {
        const bool is_deep = view.sample_bytes == 2;
        color = spate_tensor_flatten(
            out.pad, view.has_alpha ? is_deep
                                          ? sample_pixel<uint16_t, true>(view, part, column, row)
                                          : sample_pixel<uint8_t, true>(view, part, column, row)
                     : is_deep ? sample_pixel<uint16_t, false>(view, part, column, row)
                                    : sample_pixel<uint8_t, false>(view, part, column, row));
    }
    store_pixel(out, blockIdx.z, x, y, color);
}

spate_status sample(spate_context *context, const spate_tensor_plan *plan, spate_error *error)
{
    const dim3 grid(spate_divide_up(plan->out.width, WARP),
                    spate_divide_up(plan->out.height, WARPS), plan->count);
    return launch(context, sample_kernel, grid, dim3(WARP, WARPS), error, *plan);
}

} // namespace

const spate_tensor_kernels SPATE_KERNELS(tensor) = {resample, sample};
