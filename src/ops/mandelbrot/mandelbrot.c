#include <stdlib.h>

#include "ops/mandelbrot/paint.h"
#include "ops/mandelbrot/renderer.h"
#include "pixel/image.h"

/* Turns of the colour cycle for each doubling of the count. */
#define TURNS 0.25f
/* Relief is defined for a picture this many samples wide, and scaled for others. */
#define RELIEF_WIDTH 128.0f

static spate_status clear_stop_seen(spate_mandelbrot *self, spate_error *error)
{
    spate_context *context = self->context;
    SPATE_TRY(spate_buffer_reserve(context, &self->stop_seen, sizeof(int), error));
    const spate_plane plane =
        spate_bytes_written(self->stop_seen.data, sizeof(int), context->kernel_memory);
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    return context->backend.end(context, context->backend.fill(context, &plane, 1, 0, error),
                                error);
}

spate_status spate_mandelbrot_create(spate_mandelbrot **mandelbrot, spate_context *context,
                                     spate_error *error)
{
    SPATE_REQUIRE(mandelbrot, error, "mandelbrot is NULL");
    *mandelbrot = NULL;
    SPATE_REQUIRE(context, error, "context is NULL");
    spate_mandelbrot *self = calloc(1, sizeof(*self));
    if (!self)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a spate_mandelbrot");
    self->context = context;
    self->palette = -1;
    spate_status status = spate_alloc(context, SPATE_MEMORY_HOST, sizeof(*self->shared),
                                      (void **)&self->shared, error);
    if (status != SPATE_OK || (status = clear_stop_seen(self, error)) != SPATE_OK) {
        spate_mandelbrot_destroy(self);
        return status;
    }
    self->shared->stop = 0;
    *mandelbrot = self;
    return SPATE_OK;
}

void spate_mandelbrot_destroy(spate_mandelbrot *mandelbrot)
{
    if (!mandelbrot)
        return;
    spate_buffer_release(mandelbrot->context, &mandelbrot->stop_seen);
    spate_buffer_release(mandelbrot->context, &mandelbrot->smooth);
    spate_buffer_release(mandelbrot->context, &mandelbrot->device_tables);
    spate_free(mandelbrot->context, SPATE_MEMORY_HOST, mandelbrot->shared);
    spate_orbit_clear(&mandelbrot->orbit);
    spate_mandelbrot_drop_tables(mandelbrot);
    free(mandelbrot);
}

const spate_mandelbrot_report *spate_mandelbrot_describe(const spate_mandelbrot *mandelbrot)
{
    return &mandelbrot->report;
}

void spate_mandelbrot_cancel(spate_mandelbrot *mandelbrot, int cancelled)
{
    __atomic_store_n(&mandelbrot->shared->stop, cancelled != 0, __ATOMIC_RELAXED);
}

static spate_plane results_plane(void *data, spate_memory memory, int width, int height)
{
    const size_t row = sizeof(uint32_t) * (size_t)width;
    return (spate_plane){data, (ptrdiff_t)row, row, height, memory};
}

spate_status spate_mandelbrot_count(spate_mandelbrot *mandelbrot, uint32_t *counts,
                                    spate_memory memory, int width, int height,
                                    const spate_mandelbrot_params *params, spate_error *error)
{
    SPATE_REQUIRE(mandelbrot && counts, error, "%s is NULL", counts ? "mandelbrot" : "counts");
    SPATE_REQUIRE((unsigned)memory <= SPATE_MEMORY_DEVICE, error,
                  "counts has the unknown memory %d", memory);
    SPATE_TRY(spate_check_size(width, height, "counts", error));
    SPATE_TRY(spate_schema_import(&spate_mandelbrot_schema, &mandelbrot->view, params, error));
    spate_mandelbrot_aim(mandelbrot, width, height);
    if (mandelbrot->view.iterations == 0 || mandelbrot->report.precision == SPATE_PRECISION_MIXED)
        SPATE_TRY(spate_mandelbrot_preview(mandelbrot, &(spate_preview){0}, error));
    return spate_mandelbrot_escape(mandelbrot, results_plane(counts, memory, width, height), false,
                                   0, error);
}

static spate_status paint(spate_mandelbrot *self, const spate_image *dst,
                          const spate_preview *preview, int supersample, spate_error *error)
{
    spate_context *context = self->context;
    const spate_mandelbrot_params *view = &self->view;
    if (self->palette != (int)view->palette)
        spate_cycle_fill(self->shared->cycle, view->palette);
    self->palette = (int)view->palette;

    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(mandelbrot_paint, "cuda");
    const spate_point_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    spate_paint_plan plan = {
        .smooth = self->smooth.data,
        .width = dst->width * supersample,
        .height = dst->height * supersample,
        .supersample = supersample,
        .cycle = self->shared->cycle,
        .offset = view->color_offset,
        .turns = TURNS * view->color_density,
        .least = preview->least - truncf(preview->least),
        .per_scale = 2 / preview->scale,
        .relief = view->relief * (float)(dst->width * supersample) / RELIEF_WIDTH,
    };
    spate_image picture = *dst;
    spate_bindings bindings = {0};
    spate_bind_bytes(&bindings, &plan.cycle, sizeof(self->shared->cycle), SPATE_MEMORY_HOST,
                     SPATE_READ);
    spate_bind_image(&bindings, &picture, SPATE_MAX_PLANES, SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    const spate_color_io io = {.dst = spate_color_writer(&picture)};
    SPATE_TRY(context->backend.end(context, kernels->run(context, &io, &plan, error), error));
    return context->backend.wait(context, 0, error);
}

spate_status spate_mandelbrot_draw(spate_mandelbrot *mandelbrot, const spate_image *dst,
                                   const spate_mandelbrot_params *params, spate_error *error)
{
    SPATE_REQUIRE(mandelbrot, error, "mandelbrot is NULL");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    SPATE_TRY(spate_schema_import(&spate_mandelbrot_schema, &mandelbrot->view, params, error));
    const int supersample = spate_max(mandelbrot->view.supersample, 1);
    const int width = dst->width * supersample, height = dst->height * supersample;
    SPATE_TRY(spate_check_size(width, height, "the supersampled picture", error));

    spate_context *context = mandelbrot->context;
    SPATE_TRY(spate_buffer_reserve(context, &mandelbrot->smooth,
                                   sizeof(float) * (size_t)width * (size_t)height, error));
    spate_mandelbrot_aim(mandelbrot, dst->width, dst->height);
    spate_preview preview;
    SPATE_TRY(spate_mandelbrot_preview(mandelbrot, &preview, error));
    SPATE_TRY(spate_mandelbrot_escape(
        mandelbrot, results_plane(mandelbrot->smooth.data, context->kernel_memory, width, height),
        true, (int)preview.least, error));
    return paint(mandelbrot, dst, &preview, supersample, error);
}
