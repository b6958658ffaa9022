#include "core/cpu.h"

/* Tiles differ so much in cost that threads take only this many at a time. */
enum {
    TILES_IN_HAND = 16,
};

static spate_status escape_cpu(spate_context *context, const spate_escape_plan *plan,
                               spate_error *error)
{
    spate_escape_tile_fn *escape_tile = context->image.escape_tile[plan->is_wide];
    const int columns = spate_divide_up(plan->width, SPATE_TILE_WIDTH);
    const int tiles = columns * spate_divide_up(plan->height, SPATE_TILE_HEIGHT);
#pragma omp parallel for num_threads(context->params.threads) \
    schedule(dynamic, spate_clamp(tiles / context->params.threads / 64, 1, TILES_IN_HAND))
    for (int tile = 0; tile < tiles; tile++)
        if (!__atomic_load_n(plan->stop.asked, __ATOMIC_RELAXED))
            escape_tile(plan, tile % columns * SPATE_TILE_WIDTH,
                        tile / columns * SPATE_TILE_HEIGHT);
    return SPATE_OK;
}

typedef struct paint_job {
    const spate_image_ops *ops;
    const spate_paint_plan *plan;
} paint_job;

static void paint_band(const void *data, int top, int bottom, void *spare)
{
    const paint_job *job = data;
    for (int y = top; y < bottom; y += 2)
        job->ops->paint_rows(job->plan, y);
}

static spate_status paint_cpu(spate_context *context, const spate_paint_plan *plan,
                              spate_error *error)
{
    return spate_cpu_bands(context, plan->dst.width * plan->supersample * plan->supersample,
                           plan->dst.height, 0, paint_band, &(paint_job){&context->image, plan},
                           error);
}

void spate_mandelbrot_init_c(spate_image_ops *ops)
{
    ops->escape[0] = ops->escape[1] = escape_cpu;
    ops->paint = paint_cpu;
    spate_mandelbrot_float_init_c(ops);
    spate_mandelbrot_double_init_c(ops);
}
