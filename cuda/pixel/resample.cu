#include "pixel/color.cuh"
#include "pixel/raw.cuh"
#include "pixel/resample.cuh"

namespace
{

__global__ void __launch_bounds__(TILE_COLUMNS, 6)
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

template <class R>
__global__ void __launch_bounds__(TILE_COLUMNS, 8)
    rescale_kernel(const __grid_constant__ spate_rescaling plan, int held)
{
    __shared__ RowList list;
    const spate_raw_pair &pair = plan.pair;
    const int left = blockIdx.x * TILE_COLUMNS, top = tile_row() * TILE_ROWS;
    const int x = left + thread_in_tile();
    begin_component(pair);
    Column sums[R::channels] = {}, per_row = {};
    float total = 0;
    if (spate_window_meets(&plan.place, left, top, TILE_COLUMNS, TILE_ROWS)) {
        const int2 span = source_columns(plan.across, plan.place, left);
        const SourceRows rows(plan.down, plan.place, top);
        const auto part_at = [&](int first) {
            return FilteredPart{first, min(held, span.y - first), channel_pitch(held)};
        };
        /* Mostly there is one part, and then the sums take no registers until it is filled. */
        filter_down(part_at(span.x), list, rows, pair.src, R::shape());
        const spate_taps taps = column_taps(plan.across, plan.place, x);
        filter_across(sums, total, plan.across, taps, part_at(span.x));
        for (int first = span.x + held; first < span.y; first += held) {
            filter_down(part_at(first), list, rows, pair.src, R::shape());
            filter_across(sums, total, plan.across, taps, part_at(first));
        }
        per_row = list.per_total;
    }

    const float per_total = spate_reciprocal(total);
    UNROLLED(row, TILE_ROWS) {
        float values[4] = {};
        UNROLLED(c, R::channels)
            values[c] = sums[c].at[row];
        const spate_samples pixel =
            spate_rescaled(&pair, R::shape(), values, spate_mul(per_total, per_row.at[row]));
        if (x < pair.dst.width && top + row < pair.dst.height)
            R::store(pair.dst, x, top + row,
                     spate_window_has(&plan.place, x, top + row) ? pixel : pair.outside);
    }
}

spate_status rescale(spate_context *context, const spate_rescaling *plan, spate_error *error)
{
    const spate_component &dst = plan->pair.dst;
    const int held = held_pixels(plan->across, dst.channels);
    const dim3 grid =
        tile_grid(spate_divide_up(dst.width, TILE_COLUMNS), spate_divide_up(dst.height, TILE_ROWS));
    return with_raw(plan->pair, [&](auto raw) {
        return launch(context, rescale_kernel<decltype(raw)>,
                      resample_shape(grid, dst.channels * channel_pitch(held)), error, *plan, held);
    });
}

} // namespace

const spate_resample_kernels SPATE_KERNELS(resample) = {resample, rescale};
