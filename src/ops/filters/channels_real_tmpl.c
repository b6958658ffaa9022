#include "ops/filters/channels_median.h"

#define DEFINE_KERNEL(name)                                                               \
    static void name##_band(const void *data, int top, int bottom, void *spare)           \
    {                                                                                     \
        const spate_each_job *job = data;                                                 \
        for (int y = top; y < bottom; y++)                                                \
            for (int x = 0; x < job->columns; x += LANES)                                 \
                name(job->plan, x, y);                                                    \
    }                                                                                     \
    static spate_status run_##name(spate_context *context, const void *plan, int columns, \
                                   int rows, spate_error *error)                          \
    {                                                                                     \
        return spate_cpu_bands(context, columns, rows, 0, name##_band,                    \
                               &(spate_each_job){plan, columns}, error);                  \
    }

DEFINE_KERNEL(pad)
DEFINE_KERNEL(smooth_across)
DEFINE_KERNEL(smooth_down)
DEFINE_KERNEL(double_span)
DEFINE_KERNEL(gather_extreme)
DEFINE_KERNEL(bilateral)
DEFINE_KERNEL(median_3)
DEFINE_KERNEL(median_5)
DEFINE_KERNEL(store)

/* The tiles that start in the band. */
static void tiles_band(const void *data, int top, int bottom, void *spare)
{
    const spate_channels_plan *plan = data;
    const int side = plan->median.side;
    for (int y = spate_divide_up(top, side) * side; y < bottom; y += side)
        for (int x = 0; x < plan->channels.src[0].width; x += side)
            median_of_tile(plan, x, y, spare);
}

static spate_status run_tiles(spate_context *context, const void *plan, int columns, int rows,
                              spate_error *error)
{
    return spate_cpu_bands(context, columns, rows, spate_median_spare_size(plan), tiles_band, plan,
                           error);
}

const spate_channels_kernels SPATE_KERNELS(channels) = {
    run_pad,       run_smooth_across, run_smooth_down, run_double_span, run_gather_extreme,
    run_bilateral, run_median_3,      run_median_5,    run_tiles,       run_store,
};
