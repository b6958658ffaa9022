#include "pixel/recolor.h"

#include "pixel/point.h"

#ifdef __AVX2__
#include "pixel/recolor_avx2.h"
#endif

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

static void recolor_rows(const point_job *job, int x, int y, int rows)
{
    const spate_color_view *dst = &job->io->dst;
    color_rows pair;
    for (; x < dst->width; x += COLOR_RUN) {
        const int count = spate_min(COLOR_RUN, dst->width - x);
        for (int row = 0; row < rows; row++) {
            read_color_run(&pair.runs[row], &job->io->src[0], x, y + row, count);
            recolor_run(&pair.runs[row], job->plan, count);
        }
        write_color_runs(&pair, rows, dst, x, y, count);
    }
}

static void recolor_band(const void *data, int top, int bottom, void *spare)
{
    const point_job *job = data;
    int done = 0; /* columns */
#ifdef __AVX2__
    const spate_color_view *src = &job->io->src[0], *dst = &job->io->dst;
    const spate_recolor *plan = job->plan;
    if (!plan->changes_light && !plan->flattens && can_encode_directly(src, dst)) {
        for (int y = top; y < bottom; y += 2) {
            encode_directly(src, dst, 0, y, dst->width / 16);
            if (dst->width % 16)
                encode_directly(src, dst, dst->width - 16, y, 1);
        }
        return;
    }
    if (!plan->changes_light && can_decode_directly(src, dst)) {
        const __m256i order = packing_order(dst);
        done = dst->width & ~7;
        for (int y = top; y < bottom; y++)
            for (int x = 0; x < done; x += COLOR_RUN)
                decode_directly(src, dst, order, x, y, spate_min(COLOR_RUN, done - x));
    }
#endif
    for (int y = top; y < bottom; y += 2)
        recolor_rows(job, done, y, spate_min(2, bottom - y));
}

static void split_pairs(uint8_t *restrict u, uint8_t *restrict v, const uint8_t *restrict pairs,
                        int count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        u[i] = pairs[2 * i], v[i] = pairs[2 * i + 1];
}

static void join_pairs(uint8_t *restrict pairs, const uint8_t *restrict u,
                       const uint8_t *restrict v, int count)
{
    for (ptrdiff_t i = 0; i < count; i++)
        pairs[2 * i] = u[i], pairs[2 * i + 1] = v[i];
}

/* Between NV12 and I420. */
static void repack_band(const void *data, int top, int bottom, void *spare)
{
    const spate_color_io *io = ((const point_job *)data)->io;
    const spate_channel *from = io->src[0].channels, *to = io->dst.channels;
    const int pairs = (io->dst.width + 1) / 2;
    for (int y = top; y < bottom; y++)
        memcpy(spate_channel_at(to, 0, y), spate_channel_at(from, 0, y), (size_t)io->dst.width);
    for (int y = top / 2; y < (bottom + 1) / 2; y++)
        if (from[1].step == 2)
            split_pairs(spate_channel_at(&to[1], 0, y), spate_channel_at(&to[2], 0, y),
                        spate_channel_at(&from[1], 0, y), pairs);
        else
            join_pairs(spate_channel_at(&to[1], 0, y), spate_channel_at(&from[1], 0, y),
                       spate_channel_at(&from[2], 0, y), pairs);
}

static spate_status recolor(spate_context *context, const spate_color_io *io, const void *plan,
                            spate_error *error)
{
    const bool repacks = ((const spate_recolor *)plan)->only_repacks;
    return spate_cpu_bands(context, io->dst.width, io->dst.height, 0,
                           repacks ? repack_band : recolor_band, &(point_job){io, plan}, error);
}

const spate_point_kernels SPATE_KERNELS(recolor) = {recolor};
