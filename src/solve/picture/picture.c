#include "solve/picture/picture.h"

#include "pixel/binding.h"

spate_window spate_fit_box(const spate_image *picture, double aspect)
{
    const double height = fmin(picture->width / aspect, picture->height);
    const int across = (int)fmax(round(height * aspect), 1), down = (int)fmax(round(height), 1);
    return (spate_window){(picture->width - across) / 2, (picture->height - down) / 2, across,
                          down};
}

static void upload_ramp(spate_renderer *self, spate_solver *solver, spate_colors ramp)
{
    spate_colormap_params params = spate_colormap_defaults();
    params.colors = ramp;
    params.min = 0;
    params.max = 1;
    spate_palette palette;
    spate_palette_make(&palette, &params, NULL, NULL);
    if (!self->colors)
        self->colors = spate_solver_alloc(solver, sizeof(palette.rgba));
    spate_solver_copy(solver, self->colors, palette.rgba, sizeof(palette.rgba));
    self->ramp = solver->failure.status ? SPATE_COLORS_AUTO : ramp;
}

spate_status spate_render(spate_renderer *self, spate_solver *solver, spate_render_plan plan,
                          spate_colors ramp, spate_image dst, spate_error *error)
{
    const spate_picture_kernels *kernels = NULL;
    SPATE_TRY(SPATE_FIND_KERNELS(solver, picture, &kernels, error));
    SPATE_TRY(spate_image_begin(solver->context, &dst, 0, 1, error));
    if (self->ramp != ramp)
        upload_ramp(self, solver, ramp);
    plan.colors = self->colors;
    plan.columns_per_pixel = (double)plan.columns / plan.box.width;
    plan.rows_per_pixel = (double)plan.rows / plan.box.height;
    const spate_color_io io = {.dst = spate_color_writer(&dst)};
    if (!solver->failure.status)
        kernels->render(solver->context, &io, &plan, &solver->failure);
    return spate_solver_end(solver, SPATE_OK, error);
}

spate_status spate_read_luma(spate_solver *solver, spate_image picture, double *field,
                             spate_error *error)
{
    const spate_picture_kernels *kernels = NULL;
    SPATE_TRY(SPATE_FIND_KERNELS(solver, picture, &kernels, error));
    SPATE_TRY(spate_image_begin(solver->context, &picture, 1, 0, error));
    const spate_read_luma_plan plan = {spate_color_reader(&picture), field};
    return spate_solver_end(
        solver, kernels->read_luma(solver->context, &plan, picture.width, picture.height, error),
        error);
}
