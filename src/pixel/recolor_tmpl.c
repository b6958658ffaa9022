#include "pixel/recolor.h"

#include "pixel/point.h"

/* Each curve has a loop of its own, so that it vectorises. */
#define FOR_TRANSFER(transfer, function)                                               \
    switch (transfer) {                                                                \
    case SPATE_TRANSFER_PQ:                                                            \
        for (int i = 0; i < count; i++)                                                \
            run_set_rgb(run, i, function(SPATE_TRANSFER_PQ, run_get(run, i).rgb));     \
        break;                                                                         \
    case SPATE_TRANSFER_HLG:                                                           \
        for (int i = 0; i < count; i++)                                                \
            run_set_rgb(run, i, function(SPATE_TRANSFER_HLG, run_get(run, i).rgb));    \
        break;                                                                         \
    case SPATE_TRANSFER_LINEAR:                                                        \
        for (int i = 0; i < count; i++)                                                \
            run_set_rgb(run, i, function(SPATE_TRANSFER_LINEAR, run_get(run, i).rgb)); \
        break;                                                                         \
    default:                                                                           \
        for (int i = 0; i < count; i++)                                                \
            run_set_rgb(run, i, function(SPATE_TRANSFER_SDR, run_get(run, i).rgb));    \
    }

void recolor_run(color_run *restrict run, const spate_recolor *given, int count)
{
    const spate_recolor plan = *given;
    if (plan.changes_light) {
        FOR_TRANSFER(plan.from, spate_light_of)
        for (int i = 0; i < count; i++)
            run_set_rgb(run, i, spate_fit_light(&plan, run_get(run, i).rgb));
        FOR_TRANSFER(plan.to, spate_signal_of)
    }
    for (int i = 0; plan.flattens && i < count; i++) {
        run_set_rgb(run, i, spate_flatten(&plan, run_get(run, i)).rgb);
        run->channels[3][i] = 1;
    }
}

static void recolor_band(const void *data, int top, int bottom, void *spare)
{
    const point_job *job = data;
    const spate_color_view *dst = &job->io->dst;
    color_rows pair;
    for (int y = top; y < bottom; y += 2) {
        const int rows = spate_min(2, bottom - y);
        for (int x = 0; x < dst->width; x += COLOR_RUN) {
            const int count = spate_min(COLOR_RUN, dst->width - x);
            for (int row = 0; row < rows; row++) {
                read_color_run(&pair.runs[row], &job->io->src[0], x, y + row, count);
                recolor_run(&pair.runs[row], job->plan, count);
            }
            write_color_runs(&pair, rows, dst, x, y, count);
        }
    }
}

static spate_status recolor(spate_context *context, const spate_color_io *io, const void *plan,
                            spate_error *error)
{
    return spate_cpu_bands(context, io->dst.width, io->dst.height, 0, recolor_band,
                           &(point_job){io, plan}, error);
}

const spate_point_kernels SPATE_KERNELS(recolor) = {recolor};
