#include "core/cpu.h"
#include "image/line_rows.h"
#include "image/luma_cpu.h"

typedef struct line_job {
    const spate_image_ops *ops;
    const spate_line_planes *planes;
    const spate_line_plan *plan;
    const spate_surface *src;
} line_job;

static void load_band(const void *data, int top, int bottom, void *spare)
{
    const line_job *job = data;
    const int width = job->planes->width;
    for (int y = top; y < bottom; y++) {
        const uint8_t *luma = spate_luma8_row(job->ops, job->src, y, spare);
        uint16_t *row = job->planes->samples + (ptrdiff_t)y * width;
        for (int x = 0; x < width; x++)
            row[x] = luma[x];
    }
}

static spate_status line_load_cpu(spate_context *context, const spate_surface *src,
                                  const spate_line_planes *planes, spate_error *error)
{
    return spate_cpu_bands(context, src->width, src->height, spate_luma8_row_size(src->width),
                           load_band, &(line_job){&context->image, planes, .src = src}, error);
}

static void filter_band(const void *data, int top, int bottom, void *spare)
{
    const line_job *job = data;
    const int width = job->planes->width, height = job->planes->height, radius = job->plan->radius;
    const uint16_t *samples = job->planes->samples, *taps[2 * SPATE_LINE_MAX_RADIUS + 1];
    uint16_t *padded = (uint16_t *)spare + radius;

    for (int y = top; y < bottom; y++) {
        const uint16_t *row = samples + (ptrdiff_t)y * width;
        if (!job->plan->vertical) {
            memcpy(padded, row, sizeof(*row) * (size_t)width);
            for (int i = 1; i <= radius; i++) {
                padded[-i] = row[spate_reflect_far(-i, width)];
                padded[width - 1 + i] = row[spate_reflect_far(width - 1 + i, width)];
            }
        }
        for (int i = -radius; i <= radius; i++)
            taps[radius + i] = job->plan->vertical
                                   ? samples + (ptrdiff_t)spate_reflect_far(y + i, height) * width
                                   : padded + i;
        job->ops->line_row(job->planes->spare + (ptrdiff_t)y * width, taps, width, job->plan);
    }
}

static spate_status line_filter_cpu(spate_context *context, const spate_line_planes *planes,
                                    const spate_line_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, planes->width, planes->height,
                           spate_luma_row_size(planes->width + 2 * plan->radius), filter_band,
                           &(line_job){&context->image, planes, plan}, error);
}

void spate_line_init_c(spate_image_ops *ops)
{
    ops->line_load = line_load_cpu;
    ops->line_filter = line_filter_cpu;
    ops->line_row = line_row;
}
