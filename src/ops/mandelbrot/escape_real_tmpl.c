#include "core/context.h"
#include "ops/mandelbrot/direct.h"
#include "ops/mandelbrot/mixed.h"

/* Tiles differ so much in cost that threads take only this many at a time. */
enum {
    TILES_IN_HAND = 16,
};

static __attribute__((noinline)) void escape_tile(const spate_escape_plan *plan, int left, int top)
{
    if (plan->reference.points)
        mixed_tile(plan, left, top);
    else
        direct_tile(plan, left, top);
}

static spate_status escape(spate_context *context, const spate_escape_plan *plan,
                           spate_error *error)
{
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

const spate_escape_kernels SPATE_KERNELS(escape) = {escape};
