/* The kernels of picture.h, for both backends. */
#ifndef SPATE_SOLVE_PICTURE_KERNELS_H
#define SPATE_SOLVE_PICTURE_KERNELS_H

#include "core/each.h"
#include "pixel/point.h"
#include "solve/picture/picture.h"

/* The two cells that a pixel's centre lies between, and the second's weight. */
typedef struct span {
    int first, second;
    double weight;
} span;

SPATE_INLINE span span_of(int pixel, double cells_per_pixel, int cells)
{
    const double place = (pixel + 0.5) * cells_per_pixel + 0.5;
    const int after = (int)place;
    const span found = {spate_max(after - 1, 0), spate_min(after, cells - 1), place - after};
    return found;
}

SPATE_INLINE double value_in_row(const spate_render_plan *plan, span across, int row)
{
    const double *values = plan->values + (ptrdiff_t)row * plan->columns;
    return values[across.first] + across.weight * (values[across.second] - values[across.first]);
}

SPATE_INLINE spate_rgba render_stage(const spate_render_plan *plan, const spate_rgba *in, int x,
                                     int y)
{
    spate_rgba pixel = {{0, 0, 0}, 1};
    x -= plan->box.x;
    y -= plan->box.y;
    if (x < 0 || y < 0 || x >= plan->box.width || y >= plan->box.height)
        return pixel;
    const span across = span_of(x, plan->columns_per_pixel, plan->columns);
    const span down = span_of(y, plan->rows_per_pixel, plan->rows);
    const double above = value_in_row(plan, across, down.first);
    const double value = above + down.weight * (value_in_row(plan, across, down.second) - above);
    const uint8_t *color = plan->colors[(
        int)((value > 0 ? value < 1 ? value : 1 : 0) * (SPATE_PALETTE_SIZE - 1) + 0.5)];
    const float covered = plan->line ? plan->line[(ptrdiff_t)y * plan->box.width + x] : 0;
    const float grey = covered * plan->line_grey;
    pixel.rgb = rgb_add(rgb_of(grey, grey, grey), (1 - covered) * (1.0f / 255),
                        rgb_of(color[0], color[1], color[2]));
    return pixel;
}

SPATE_INLINE void read_pixel(const spate_read_luma_plan *plan, int x, int y)
{
    const spate_rgba pixel = spate_color_read(&plan->picture, x, y);
    plan->field[(ptrdiff_t)y * plan->picture.width + x] =
        spate_saturate(rgb_dot(pixel.rgb, rgb_of(0.299f, 0.587f, 0.114f))) * pixel.alpha;
}

SPATE_POINT_KERNEL(render, spate_render_plan, 0, render_stage)
SPATE_EACH_KERNEL(read_luma, spate_read_luma_plan, read_pixel)

const spate_picture_kernels SPATE_KERNELS(picture) = {render, read_luma};

#endif
