/* Chooses a frame's arithmetic, and runs it. */
#include "ops/mandelbrot/renderer.h"

/* log2 of the smallest pixel size at which each precision is right; docs/mandelbrot.md has the
 * measurements. */
#define FINEST_SINGLE (-15)
#define FINEST_DOUBLE (-44)

static spate_precision cheapest(const spate_mandelbrot *self)
{
    const double pixel = self->log2_span - log2(self->width);
    if (pixel >= FINEST_SINGLE)
        return SPATE_PRECISION_SINGLE;
    return pixel >= FINEST_DOUBLE && !self->context->has_slow_doubles ? SPATE_PRECISION_DOUBLE
                                                                      : SPATE_PRECISION_MIXED;
}

void spate_mandelbrot_aim(spate_mandelbrot *self, int width, int height)
{
    self->width = width;
    self->height = height;
    self->log2_span = spate_mandelbrot_log2_span(&self->view);
    self->report = (spate_mandelbrot_report){
        self->view.precision ? self->view.precision : cheapest(self),
        self->view.iterations,
    };
    if (self->report.precision != SPATE_PRECISION_MIXED)
        return;
    spate_orbit_aim(&self->orbit, &self->view, &self->right, &self->up);
    if (self->orbit.length == 0)
        spate_mandelbrot_drop_tables(self);
    self->series_is_final = false;
    self->report.offset_bits = 32;
}

spate_status spate_mandelbrot_escape(spate_mandelbrot *self, spate_plane results, bool is_smooth,
                                     int base, spate_error *error)
{
    spate_context *context = self->context;
    const spate_mandelbrot_report *report = &self->report;
    const int width = (int)(results.row_bytes / sizeof(float)), height = results.rows;
    const double span = exp2(self->log2_span);
    spate_escape_plan plan = {
        .width = width,
        .height = height,
        .iterations = report->iterations,
        .is_wide = report->precision == SPATE_PRECISION_DOUBLE || report->offset_bits == 64,
        .re = spate_place_double(self->view.re),
        .im = spate_place_double(self->view.im),
        .column = (width - 1) / 2.0,
        .row = (height - 1) / 2.0,
        .step_x = span / width,
        .step_y = span * self->height / self->width / height,
        .base = base,
        .stop = {&self->shared->stop, self->stop_seen.data,
                 self->launches = self->launches % INT32_MAX + 1},
    };
    if (report->precision == SPATE_PRECISION_MIXED)
        SPATE_TRY(spate_mandelbrot_refer(self, &plan, error));

    static const spate_kernel_tables tables[] = {SPATE_KERNEL_TABLES(escape_float, "cuda"),
                                                 SPATE_KERNEL_TABLES(escape_double, "cuda")};
    const spate_escape_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables[plan.is_wide], (const void **)&kernels, error));

    /* Described as one row, so that its copy on the GPU has no padding. */
    spate_plane whole =
        spate_bytes_written(results.data, results.row_bytes * (size_t)height, results.memory);
    SPATE_TRY(context->backend.begin(context, &whole, 1, error));
    plan.smooth = is_smooth ? (float *)whole.data : NULL;
    plan.counts = is_smooth ? NULL : (uint32_t *)whole.data;
    SPATE_TRY(context->backend.end(context, kernels->escape(context, &plan, error), error));
    SPATE_TRY(context->backend.wait(context, 0, error));
    if (__atomic_load_n(&self->shared->stop, __ATOMIC_RELAXED))
        return SPATE_FAIL(error, SPATE_ERROR_CANCELLED, "cancelled");
    return SPATE_OK;
}
