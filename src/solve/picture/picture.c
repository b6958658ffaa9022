#include "solve/picture/picture.h"

spate_status spate_renderer_begin(spate_renderer *self, spate_solver *solver,
                                  spate_render_plan *scene, const spate_image *dst, double aspect,
                                  spate_colors ramp, spate_error *error)
{
    SPATE_TRY(spate_image_check(dst, "dst", error));
    spate_image picture = *dst;
    SPATE_TRY(spate_image_begin(solver->context, &picture, 0, 1, error));
    if (self->ramp != ramp) {
        spate_colormap_params params = spate_colormap_defaults();
        params.colors = ramp;
        params.min = 0;
        params.max = 1;
        spate_palette palette;
        spate_palette_make(&palette, &params, NULL, NULL);
        if (!self->colors)
            self->colors = spate_solver_alloc(solver, sizeof(palette.rgba));
        SPATE_RUN(solver, copy, self->colors, palette.rgba, sizeof(palette.rgba), true);
        self->ramp = solver->failure.status ? SPATE_COLORS_AUTO : ramp;
    }
    const double height = fmin(dst->width / aspect, dst->height);
    const int across = (int)fmax(round(height * aspect), 1), down = (int)fmax(round(height), 1);
    scene->box = (spate_window){(dst->width - across) / 2, (dst->height - down) / 2, across, down};
    scene->dst = spate_color_writer(&picture);
    scene->colors = self->colors;
    return SPATE_OK;
}
