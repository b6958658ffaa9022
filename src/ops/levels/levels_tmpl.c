#include "core/cpu.h"
#include "ops/levels/levels_rows.h"
#include "pixel/luma_rows.h"

#ifdef __AVX2__
#include "ops/levels/levels_avx2.h"
#define MAP_BYTES_ROW map_bytes_row_avx2
#else
#define MAP_BYTES_ROW map_bytes_row
#endif

static void make_table(const spate_levels_plan *plan, int tile)
{
    const int bins = plan->histogram.bins;
    const uint32_t *counts = plan->histogram.counts + (ptrdiff_t)tile * bins;
    spate_levels_summary summary = {0};
    for (int bin = 0; bin < bins; bin++) {
        const uint32_t before = summary.total;
        summary.total += spate_levels_limited(plan, counts[bin]);
        spate_levels_note(plan, &summary, bin, before, summary.total);
    }
    uint32_t sum = 0;
    for (int bin = 0; bin < bins; bin++) {
        sum += spate_levels_limited(plan, counts[bin]);
        spate_levels_enter(plan, &summary, tile, bin, sum);
    }
}

static void tables_band(const void *plan, int first_tile, int end_tile, void *spare)
{
    for (int tile = first_tile; tile < end_tile; tile++)
        make_table(plan, tile);
}

static spate_status make_tables(spate_context *context, const spate_levels_plan *plan,
                                spate_error *error)
{
    const int tiles = plan->histogram.tiles;
    return spate_cpu_bands(context, plan->histogram.bins, tiles * tiles, 0, tables_band, plan,
                           error);
}

/* Columns that lie between the same two tiles. */
typedef struct stretch {
    spate_levels_between tiles;
    int end;
} stretch;

typedef struct levels_job {
    const spate_luma_io *io;
    const spate_levels_plan *plan;
    const float *shares; /* for each column */
    stretch stretches[SPATE_LEVELS_MOST_TILES + 1];
} levels_job;

/* Two loops, because blending can be vectorised and looking up cannot. */
SPATE_INLINE void look_up(void *restrict target, spate_levels_corners *restrict corners,
                          const void *restrict luma, const levels_job *job, int y, int bytes)
{
    const spate_levels_plan plan = *job->plan;
    const int width = job->io->src.width, shift = bytes == 1 ? 0 : plan.scale.shift;
    if (plan.histogram.tiles == 1 && bytes == 1) {
        MAP_BYTES_ROW(target, luma, plan.tables, width);
        return;
    }
    if (plan.histogram.tiles == 1) {
#pragma GCC unroll 4
        for (int x = 0; x < width; x++)
            store_sample(target, x, bytes,
                         (uint32_t)plan.tables[load_sample(luma, x, bytes) >> shift] << shift);
        return;
    }
    const spate_levels_between row = spate_levels_locate(y, plan.per_row, plan.histogram.tiles);
    for (int i = 0, x = 0; x < width; i++)
        for (const stretch columns = job->stretches[i]; x < columns.end; x++)
            corners[x] = spate_levels_look_up(&plan, load_sample(luma, x, bytes) >> shift,
                                              columns.tiles, row);
    blend_tiles_row(target, corners, job->shares, row.share, width, bytes, shift);
}

static void apply_band(const void *data, int top, int bottom, void *spare)
{
    const levels_job *job = data;
    const spate_surface *src = &job->io->src;
    uint8_t *spare_target = (uint8_t *)spare + spate_luma_row_size(src->width);
    void *corners = spare_target + spate_luma_row_size(src->width);
    for (int y = top; y < bottom; y++) {
        const void *luma = spate_luma_row(src, y, spare);
        void *target = spate_grey_row(&job->io->dst, y, spare_target);
        if (spate_pixel_sample_bytes(src->pixel) == 1)
            look_up(target, corners, luma, job, y, 1);
        else
            look_up(target, corners, luma, job, y, 2);
        if (spate_pixel_samples(src->pixel) > 1)
            relight_row(job->io, y, luma, target);
    }
}

static spate_status apply(spate_context *context, const spate_luma_io *io,
                          const spate_levels_plan *plan, spate_error *error)
{
    const int width = io->src.width;
    SPATE_TRY(
        spate_buffer_reserve(context, &context->scratch, sizeof(float) * (size_t)width, error));
    float *shares = context->scratch.data;
    levels_job job = {io, plan, shares};
    stretch *last = job.stretches;
    for (int x = 0; x < width; x++) {
        const spate_levels_between tiles =
            spate_levels_locate(x, plan->per_column, plan->histogram.tiles);
        last += x > 0 && (tiles.first != last->tiles.first || tiles.second != last->tiles.second);
        *last = (stretch){tiles, x + 1};
        shares[x] = tiles.share;
    }
    const size_t spare =
        2 * spate_luma_row_size(width) + sizeof(spate_levels_corners) * (size_t)width;
    return spate_cpu_bands(context, width, io->src.height, spare, apply_band, &job, error);
}

const spate_levels_kernels SPATE_KERNELS(levels) = {make_tables, apply};
