#include "pixel/separable.h"

#include "core/context.h"

static spate_status find_kernels(spate_context *context, const spate_separable_kernels **kernels,
                                 spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(separable, "cuda");
    return spate_kernels_find(context, &tables, (const void **)kernels, error);
}

spate_status spate_separable_reserve(spate_context *context, spate_separable_planes *planes,
                                     int width, int height, spate_error *error)
{
    const size_t size = sizeof(uint16_t) * (size_t)width * (size_t)height;
    void *parts[2];
    SPATE_TRY(
        spate_buffer_divide(context, &context->between, 2, (size_t[]){size, size}, parts, error));
    *planes = (spate_separable_planes){parts[0], parts[1], width, height};
    return SPATE_OK;
}

spate_status spate_separable_load(spate_context *context, const spate_surface *src,
                                  const spate_separable_planes *planes, spate_error *error)
{
    const spate_separable_kernels *kernels = NULL;
    SPATE_TRY(find_kernels(context, &kernels, error));
    return kernels->load(context, src, planes, error);
}

static spate_status both_ways(spate_context *context, const spate_separable_planes *planes,
                              spate_separable_plan plan, int second_shift, spate_error *error)
{
    const spate_separable_kernels *kernels = NULL;
    SPATE_TRY(find_kernels(context, &kernels, error));
    SPATE_TRY(kernels->filter(context, planes, &plan, error));
    plan.vertical = true;
    plan.shift = second_shift;
    const spate_separable_planes back = {planes->spare, planes->samples, planes->width,
                                         planes->height};
    return kernels->filter(context, &back, &plan, error);
}

spate_status spate_separable_blur(spate_context *context, const spate_separable_planes *planes,
                                  double deviation, int radius, int bits, int kept,
                                  spate_error *error)
{
    double bell[SPATE_SEPARABLE_MAX_RADIUS + 1], total = 1;
    for (int i = 1; i <= radius; i++) {
        bell[i] = exp(-0.5 * i * i / (deviation * deviation));
        total += 2 * bell[i];
    }

    /* Each weight's rounding error passes inwards, as in OpenCV's 8-bit GaussianBlur. */
    spate_separable_plan plan = {.radius = radius, .shift = bits - kept, .weights = {1 << bits}};
    double owed = 0;
    for (int i = radius; i > 0; i--) {
        owed += ldexp(bell[i] / total, bits);
        plan.weights[i] = (uint16_t)lrint(owed);
        plan.weights[0] -= 2 * plan.weights[i];
        owed -= plan.weights[i];
    }
    return both_ways(context, planes, plan, bits + kept, error);
}

spate_status spate_separable_erode(spate_context *context, const spate_separable_planes *planes,
                                   int radius, spate_error *error)
{
    return both_ways(context, planes, (spate_separable_plan){.erodes = true, .radius = radius}, 0,
                     error);
}
