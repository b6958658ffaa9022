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

constexpr int MOST_RESCALED_SAMPLES = 2400; /* for 48 KB of shared memory */

/* With one part, the sums take no registers until it is filled, and more blocks fit. */
template <class R, bool has_parts>
__global__ void __launch_bounds__(TILE_COLUMNS, has_parts ? 5 : 8)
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
        int first = span.x;
        do {
            const FilteredPart part = {first, min(held, span.y - first), channel_pitch(held)};
            filter_down(part, list, rows, pair.src, R::shape());
            filter_across(sums, total, plan.across, column_taps(plan.across, plan.place, x), part);
        } while (has_parts && (first += held) < span.y);
        per_row = list.per_total;
    }

    const float per_total = spate_reciprocal(total);
    const auto pixel_at = [&](int row) {
        float values[4] = {};
        UNROLLED(c, R::channels)
            values[c] = sums[c].at[row];
        return spate_rescaled(&pair, R::shape(), values, spate_mul(per_total, per_row.at[row]));
    };
    const int bottom = min(plan.place.y + plan.place.height, pair.dst.height);
    if (__all_sync(ALL_LANES, spate_window_has(&plan.place, x, top) && x < pair.dst.width &&
                                  top + TILE_ROWS <= bottom)) {
        UNROLLED(row, TILE_ROWS)
            R::store_together(pair.dst, x, top + row, pixel_at(row));
        return;
    }
    UNROLLED(row, TILE_ROWS)
        if (x < pair.dst.width && top + row < pair.dst.height)
            R::store(pair.dst, x, top + row,
                     spate_window_has(&plan.place, x, top + row) ? pixel_at(row) : pair.outside);
}

spate_status rescale(spate_context *context, const spate_rescaling *plan, spate_error *error)
{
    const spate_component &dst = plan->pair.dst;
    const int held = held_pixels(plan->across, dst.channels, MOST_RESCALED_SAMPLES);
    const dim3 grid =
        tile_grid(spate_divide_up(dst.width, TILE_COLUMNS), spate_divide_up(dst.height, TILE_ROWS));
    const bool has_parts = held < spate_axis_span(&plan->across, TILE_COLUMNS) + 3;
    return with_raw(plan->pair, [&](auto raw) {
        using R = decltype(raw);
        return launch(context, has_parts ? rescale_kernel<R, true> : rescale_kernel<R, false>,
                      resample_shape(grid, dst.channels * channel_pitch(held)), error, *plan, held);
    });
}

} // namespace

const spate_resample_kernels SPATE_KERNELS(resample) = {resample, rescale};
