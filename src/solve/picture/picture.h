/* Between a simulated field of doubles and a picture. */
#ifndef SPATE_SOLVE_PICTURE_PICTURE_H
#define SPATE_SOLVE_PICTURE_PICTURE_H

#include <spate/colormap.h>

#include "pixel/color.h"
#include "solve/solver.h"

/* Its pointers are to the kernels' memory. */
typedef struct spate_render_plan {
    const double *values; /* in tight rows; the colours span 0 to 1 */
    int columns, rows;
    spate_window box;  /* the pixels that the field covers; the rest are black */
    const float *line; /* how much of each of those pixels a line covers, or NULL */
    float line_grey;

    /* spate_render() sets these. */
    double columns_per_pixel, rows_per_pixel;
    const uint8_t (*colors)[4];
} spate_render_plan;

typedef struct spate_read_luma_plan {
    spate_color_view picture;
    double *field;
} spate_read_luma_plan;

typedef struct spate_picture_kernels {
    spate_point_fn *render;
    spate_each_fn *read_luma;
} spate_picture_kernels;

SPATE_DECLARE_KERNELS(picture, spate_picture_kernels);

/* The last colour ramp that was used, in the kernels' memory. */
typedef struct spate_renderer {
    spate_colors ramp;
    void *colors;
} spate_renderer;

/* The largest centred box whose width is `aspect` times its height. */
spate_window spate_fit_box(const spate_image *picture, double aspect);

/* Each is a whole call, on a checked picture. The second takes white as 1, and transparent as 0. */
spate_status spate_render(spate_renderer *self, spate_solver *solver, spate_render_plan plan,
                          spate_colors ramp, spate_image dst, spate_error *error);
spate_status spate_read_luma(spate_solver *solver, spate_image picture, double *field,
                             spate_error *error);

#endif
