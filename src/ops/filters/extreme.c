#include "ops/filters/extreme.h"

#include "ops/filters/combine.h"

spate_shape spate_shape_of(int radius, bool is_disc, bool is_interlaced)
{
    spate_shape shape = {radius};
    for (int dy = 0; dy <= radius; dy++) {
        const int reach = is_disc ? (int)lrint(sqrt(radius * radius - dy * dy)) : radius;
        memset(shape.heights, dy >> is_interlaced, (size_t)reach + 1);
    }
    return shape;
}

static bool is_rectangle(const spate_shape *shape)
{
    return shape->heights[0] == shape->heights[shape->radius];
}

int spate_extreme_spares(const spate_shape *shape)
{
    return shape->radius <= SPATE_PASS_RADIUS ? 0
           : is_rectangle(shape)              ? 1
                                              : SPATE_MAX_EXTREME_SPARES;
}

static spate_status run_pass(spate_context *context, const spate_extreme *extreme,
                             const spate_image *src, const spate_image *dst, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(extreme, "cuda");
    const spate_extreme_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    const spate_filter_layers layers = spate_layers_of(src, dst, extreme->is_interlaced);
    return kernels->run(context, &layers, extreme, error);
}

/* The extreme of extremes is that of a rectangle as large as both. Passes write dst and the spare
 * in turn. */
static spate_status take_rectangle(spate_context *context, spate_extreme pass, int across, int down,
                                   const spate_image *src, const spate_image *dst,
                                   const spate_image *spare, spate_error *error)
{
    const bool clears = pass.clears;
    for (int left = spate_divide_up(spate_max(spate_max(across, down), 1), SPATE_PASS_RADIUS);
         left > 0; left--) {
        const spate_image *next = left % 2 ? dst : spare;
        pass.shape.radius = across / left;
        memset(pass.shape.heights, down / left, sizeof(pass.shape.heights));
        pass.clears = clears && left == 1;
        SPATE_TRY(run_pass(context, &pass, src, next, error));
        across -= pass.shape.radius;
        down -= pass.shape.heights[0];
        pass.hides = false;
        src = next;
    }
    return SPATE_OK;
}

/* A disc is the union of a rectangle for each corner of its outline. From the widest to the
 * tallest, the result so far is widened to the next corner, and meets a column of that height. */
static spate_status take_disc(spate_context *context, const spate_extreme *extreme,
                              const spate_image *src, const spate_image *dst,
                              const spate_image *spares, spate_error *error)
{
    const uint8_t *heights = extreme->shape.heights;
    const spate_image *columns = &spares[0], *taller = &spares[1];
    const spate_image *merged = &spares[2], *widened = &spares[3], *result = columns;
    spate_extreme pass = *extreme;
    pass.clears = false;
    int corner = extreme->shape.radius;
    SPATE_TRY(take_rectangle(context, pass, 0, heights[corner], src, columns, dst, error));
    pass.hides = false;

    for (int dx = corner - 1; dx >= 0; dx--) {
        if (heights[dx] == heights[corner])
            continue;
        SPATE_TRY(take_rectangle(context, pass, corner - dx, 0, result, widened, dst, error));
        SPATE_TRY(take_rectangle(context, pass, 0, heights[dx] - heights[corner], columns, taller,
                                 dst, error));
        SPATE_TRY(spate_merge(context, widened, taller, merged, extreme->is_max, error));
        const spate_image *shorter = columns;
        columns = taller, taller = shorter;
        result = merged, corner = dx;
    }
    pass.clears = extreme->clears;
    return take_rectangle(context, pass, corner, 0, result, dst, widened, error);
}

spate_status spate_take_extreme(spate_context *context, const spate_extreme *extreme,
                                const spate_image *src, const spate_image *dst,
                                const spate_image *spares, spate_error *error)
{
    const spate_shape *shape = &extreme->shape;
    if (shape->radius <= SPATE_PASS_RADIUS)
        return run_pass(context, extreme, src, dst, error);
    return is_rectangle(shape) ? take_rectangle(context, *extreme, shape->radius, shape->heights[0],
                                                src, dst, spares, error)
                               : take_disc(context, extreme, src, dst, spares, error);
}
