#include "pixel/point.h"
#include "pixel/recolor.h"

namespace
{

constexpr int PATCHES = 2;

/* Changes only the format. The source's layout is fixed, so that all its loads go out together. */
template <class Source>
__global__ void __launch_bounds__(WARP *POINT_WARPS)
    reformat_kernel(const __grid_constant__ spate_color_view src,
                    const __grid_constant__ spate_color_view dst,
                    const __grid_constant__ spate_recolor plan)
{
    const int x = patch_x(dst, blockIdx.x);
    const int top = (tile_row() * POINT_WARPS + threadIdx.y) * PATCHES * PATCH_HEIGHT;
    begin_kernel();
    if (top >= dst.height)
        return;

    typename Source::Fetched fetched[PATCHES];
    UNROLLED(p, PATCHES)
        fetched[p] = Source::fetch(src, x, top + p * PATCH_HEIGHT);
    Source reader;
    reader.start(src, x, top);
#pragma unroll 1
    for (int p = 0; p < PATCHES; p++) {
        const int y = top + p * PATCH_HEIGHT;
        if (y >= dst.height)
            return;
        Patch patch = reader.decode(src, fetched[0]);
        if (plan.flattens)
            FOR_EACH_PIXEL(row, column)
                patch.at[row][column] = spate_flatten(&plan, patch.at[row][column]);
        store_patch(dst, x, y, patch);
        UNROLLED(i, PATCHES - 1)
            fetched[i] = fetched[i + 1];
    }
}

struct Recolor {
    using Plan = spate_recolor;
    static constexpr int inputs = 1;

    static __device__ __noinline__ spate_rgba recolor(const Plan *plan, spate_rgba pixel)
    {
        return spate_recolor_stage(plan, &pixel, 0, 0);
    }

    static __device__ spate_rgba apply(const Plan *plan, const spate_rgba *in, int, int)
    {
        return recolor(plan, in[0]);
    }
};

spate_status recolor(spate_context *context, const spate_color_io *io, const void *given,
                     spate_error *error)
{
    const auto &plan = *static_cast<const spate_recolor *>(given);
    if (plan.changes_light)
        return launch_point<Recolor, AnyLayout>(context, *io, given, error);
    const int rows = POINT_WARPS * PATCHES * PATCH_HEIGHT;
    const dim3 grid = tile_grid(segments_across(io->dst), spate_divide_up(io->dst.height, rows));
    return with_layout(io->src[0], [&](auto source) {
        return launch(context, reformat_kernel<decltype(source)>, grid, dim3(WARP, POINT_WARPS),
                      error, io->src[0], io->dst, plan);
    });
}

} // namespace

const spate_point_kernels SPATE_KERNELS(recolor) = {recolor};
