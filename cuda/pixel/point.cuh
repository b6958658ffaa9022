/* The GPU's half of pixel/point.h: a thread for each column of a few patches. */
#pragma once

#include "core/launch.cuh"
#include "pixel/color.cuh"

constexpr int POINT_WARPS = 4;

template <class Stage, class Layout>
static __global__ void __launch_bounds__(WARP *POINT_WARPS)
    point_kernel(const __grid_constant__ spate_color_io io,
                 const __grid_constant__ typename Stage::Plan plan)
{
    constexpr int inputs = Stage::inputs, patches = Layout::patches_in_flight;
    const int x = patch_x(io.dst, blockIdx.x);
    const int top = (tile_row() * POINT_WARPS + threadIdx.y) * patches * PATCH_HEIGHT;
    begin_kernel();
    if (top >= io.dst.height)
        return;

    Layout readers[SPATE_MAX_INPUTS];
    typename Layout::Fetched fetched[SPATE_MAX_INPUTS][patches];
    UNROLLED(i, inputs)
        UNROLLED(p, patches)
            fetched[i][p] = Layout::fetch(io.src[i], x, top + p * PATCH_HEIGHT);
    UNROLLED(i, inputs)
        readers[i].start(io.src[i], x, top);

    UNROLLED(p, patches) {
        const int y = top + p * PATCH_HEIGHT;
        if (y >= io.dst.height)
            return;
        Patch loaded[SPATE_MAX_INPUTS], result;
        UNROLLED(i, inputs)
            loaded[i] = readers[i].decode(io.src[i], fetched[i][p]);
        FOR_EACH_PIXEL(row, column) {
            spate_rgba pixels[SPATE_MAX_INPUTS] = {};
            UNROLLED(i, inputs)
                pixels[i] = loaded[i].at[row][column];
            const spate_rgba pixel =
                Stage::apply(&plan, pixels, spate_clamp(x + column, 0, io.dst.width - 1),
                             spate_frame_row(&io, min(y + row, io.dst.height - 1)));
            result.at[row][column] = {pixel.rgb, spate_saturate(pixel.alpha)};
        }
        Layout::store(io.dst, x, y, result);
    }
}

template <class Stage, class Layout>
static spate_status launch_point(spate_context *context, const spate_color_io &io, const void *plan,
                                 spate_error *error)
{
    const int rows = POINT_WARPS * Layout::patches_in_flight * PATCH_HEIGHT;
    return launch(context, point_kernel<Stage, Layout>,
                  tile_grid(segments_across(io.dst), spate_divide_up(io.dst.height, rows)),
                  dim3(WARP, POINT_WARPS), error, io,
                  *static_cast<const typename Stage::Plan *>(plan));
}

/* There is a kernel for each layout that the inputs and the output may share, and one for the
 * rest. */
template <class Stage>
static spate_status run_point(spate_context *context, const spate_color_io &io, const void *plan,
                              spate_error *error)
{
    return with_layout(io.dst, [&](auto layout) {
        using Layout = std::conditional_t<Stage::inputs == 0, AnyLayout, decltype(layout)>;
        for (int i = 0; i < Stage::inputs; i++)
            if (!has_layout<Layout>(io.src[i]))
                return launch_point<Stage, AnyLayout>(context, io, plan, error);
        return launch_point<Stage, Layout>(context, io, plan, error);
    });
}

#define SPATE_POINT_KERNEL(name, PlanType, count, stage)                                         \
    struct name##_stage_type {                                                                   \
        using Plan = PlanType;                                                                   \
        static constexpr int inputs = count;                                                     \
        static __device__ spate_rgba apply(const Plan *plan, const spate_rgba *in, int x, int y) \
        {                                                                                        \
            return stage(plan, in, x, y);                                                        \
        }                                                                                        \
    };                                                                                           \
    static spate_status name(spate_context *context, const spate_color_io *io, const void *plan, \
                             spate_error *error)                                                 \
    {                                                                                            \
        return run_point<name##_stage_type>(context, *io, plan, error);                          \
    }
