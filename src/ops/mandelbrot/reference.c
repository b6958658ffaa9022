/* Keeps the orbit's tables in step with the view, in the kernels' memory. */
#include <stdlib.h>

#include "ops/mandelbrot/renderer.h"

enum {
    TABLES = 4,
};

static spate_status upload(spate_mandelbrot *self, const void **tables, const size_t *sizes,
                           spate_error *error)
{
    spate_context *context = self->context;
    void *copies[TABLES];
    SPATE_TRY(spate_buffer_divide(context, &self->device_tables, TABLES, sizes, copies, error));
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    spate_status status = SPATE_OK;
    for (int i = 0; i < TABLES && sizes[i] && status == SPATE_OK; i++) {
        const spate_plane from = spate_bytes_read(tables[i], sizes[i], SPATE_MEMORY_HOST);
        const spate_plane to = spate_bytes_written(copies[i], sizes[i], SPATE_MEMORY_DEVICE);
        status = context->backend.copy(context, &from, &to, error);
        tables[i] = copies[i];
    }
    return context->backend.end(context, status, error);
}

void spate_mandelbrot_drop_tables(spate_mandelbrot *self)
{
    free(self->blas);
    free(self->plain[0]);
    free(self->plain[1]);
    self->plain[0] = self->plain[1] = self->blas = NULL;
    self->tabled_length = 0;
}

static spate_status make_tables(spate_mandelbrot *self, bool is_wide, spate_error *error)
{
    const spate_orbit *orbit = &self->orbit;
    const size_t count = (size_t)orbit->length + 1, quads = count / 4 + 1;
    const size_t sizes[] = {
        count * sizeof(spate_orbit_point),
        2 * (count / SPATE_BLOCK + 1) * sizeof(spate_bla),
        quads * sizeof(spate_float_quad),
        is_wide ? quads * sizeof(spate_double_quad) : 0,
    };
    spate_mandelbrot_drop_tables(self);
    self->blas = calloc(1, sizes[1]);
    self->plain[0] = calloc(1, sizes[2]);
    self->plain[1] = is_wide ? calloc(1, sizes[3]) : NULL;
    if (!self->blas || !self->plain[0] || !self->plain[is_wide])
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the reference orbit");
    spate_bla_fill(self->blas, orbit);
    for (int wide = 0; wide <= is_wide; wide++)
        spate_quads_fill(self->plain[wide], orbit, wide);

    const void *tables[] = {orbit->points, self->blas, self->plain[0], self->plain[1]};
    if (self->context->kernel_memory == SPATE_MEMORY_DEVICE)
        SPATE_TRY(upload(self, tables, sizes, error));
    self->reference.points = tables[0];
    self->reference.blas = tables[1];
    self->reference.plain[0] = tables[2];
    self->reference.plain[1] = tables[3];
    self->tabled_length = orbit->length;
    return SPATE_OK;
}

spate_status spate_mandelbrot_refer(spate_mandelbrot *self, spate_escape_plan *plan,
                                    spate_error *error)
{
    spate_reference *reference = &self->reference;
    const double aspect = (double)self->height / self->width;
    const double radius = hypot(fabs(self->right) + 0.5, fabs(self->up) + aspect / 2);
    const double log2_radius = self->log2_span + log2(radius);
    const int before = self->orbit.length;
    int last = 0;
    SPATE_TRY(spate_orbit_extend(&self->orbit, plan->iterations, (float)log2_radius,
                                 &self->shared->stop, &last, error));
    self->report.orbit_steps += self->orbit.length - before;
    self->report.orbit_length = last;
    if (self->tabled_length != self->orbit.length || !self->plain[plan->is_wide])
        SPATE_TRY(make_tables(self, plan->is_wide, error));

    reference->radius =
        (spate_scaled){exp2(log2_radius - floor(log2_radius)), 0, (int)floor(log2_radius)};
    reference->last = last;
    if (!self->series_is_final || reference->series.at > last) {
        const spate_reference on_host = {
            self->orbit.points, {NULL}, self->blas, last, reference->radius};
        self->series_is_final = !spate_series_find(&reference->series, &on_host, plan->is_wide);
    }
    plan->reference = *reference;
    plan->column -= self->right * plan->width;
    plan->row += self->up / aspect * plan->height;
    plan->step_x = 1 / (radius * plan->width);
    plan->step_y = aspect / (radius * plan->height);
    return SPATE_OK;
}
