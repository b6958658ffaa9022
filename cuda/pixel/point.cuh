/* The GPU's half of pixel/point.h: a thread for each patch. */
#pragma once

#include "core/launch.cuh"
#include "pixel/color.cuh"

/* The inputs share one way of loading, which keeps the kernels few. */
template <class In, int count>
struct Readers {
    In of[count ? count : 1];
};

template <class Stage, class In, class Out>
static __global__ void __launch_bounds__(Items::block)
    point_kernel(Items patches, const __grid_constant__ spate_color_io io,
                 Readers<In, Stage::inputs> readers, Out out,
                 const __grid_constant__ typename Stage::Plan plan)
{
    begin_kernel();
    int x, y;
    if (!patches.mine(x, y))
        return;
    x *= PATCH_WIDTH, y *= PATCH_HEIGHT;
    Patch loaded[SPATE_MAX_INPUTS], result;
#pragma unroll
    for (int i = 0; i < Stage::inputs; i++) {
        const auto fetched = readers.of[i].fetch(io.src[i], x, y);
        readers.of[i].start(io.src[i], x, y);
        loaded[i] = readers.of[i].decode(io.src[i], fetched);
    }
    FOR_EACH_PIXEL(row, column) {
        spate_rgba pixels[SPATE_MAX_INPUTS] = {};
#pragma unroll
        for (int i = 0; i < Stage::inputs; i++)
            pixels[i] = loaded[i].at[row][column];
        const spate_rgba pixel =
            Stage::apply(&plan, pixels, min(x + column, io.dst.width - 1),
                         spate_frame_row(&io, min(y + row, io.dst.height - 1)));
        result.at[row][column] = {pixel.rgb, spate_saturate(pixel.alpha)};
    }
    out.store(io.dst, x, y, result);
}

template <class Stage, class In>
static spate_status launch_point(spate_context *context, const spate_color_io &io,
                                 const typename Stage::Plan &plan, spate_error *error)
{
    Readers<In, Stage::inputs> readers;
    for (int i = 0; i < Stage::inputs; i++)
        readers.of[i] = In(io.src[i]);
    const Items patches = {spate_divide_up(io.dst.width, PATCH_WIDTH),
                           spate_divide_up(io.dst.height, PATCH_HEIGHT)};
    return with_format(io.dst, [&](auto out) {
        return launch(context, point_kernel<Stage, In, decltype(out)>, patches.blocks(),
                      Items::block, error, patches, io, readers, out, plan);
    });
}

template <class Stage>
static spate_status run_point(spate_context *context, const spate_color_io &io, const void *given,
                              spate_error *error)
{
    const auto &plan = *static_cast<const typename Stage::Plan *>(given);
    if constexpr (Stage::inputs > 0) {
        bool all_nv12 = true, all_rgb32 = true;
        for (int i = 0; i < Stage::inputs; i++) {
            all_nv12 &= Nv12::suits(io.src[i]);
            all_rgb32 &= Rgb32::suits(io.src[i]);
        }
        if (all_nv12)
            return launch_point<Stage, Nv12>(context, io, plan, error);
        if (all_rgb32)
            return launch_point<Stage, Rgb32>(context, io, plan, error);
    }
    return launch_point<Stage, AnyFormat>(context, io, plan, error);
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
