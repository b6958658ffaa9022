/* Between the caller's arrays or pictures, and fields. */
#ifndef SPATE_SOLVE_PICTURE_KERNELS_H
#define SPATE_SOLVE_PICTURE_KERNELS_H

#include "solve/blend/kernels.h"

static void copy_grid(spate_solver *solver, spate_grid to, spate_grid from, int columns, int rows)
{
    FOR_GRID(solver, columns, rows, x, y, *sample_of(to, x, y) = *sample_of(from, x, y));
}

static void read_luma(spate_solver *solver, const spate_color_view *view, double *field)
{
    const spate_color_view picture = *view;
    FOR_GRID(solver, picture.width, picture.height, x, y, {
        const spate_rgba pixel = spate_color_read(&picture, x, y);
        field[(ptrdiff_t)y * picture.width + x] =
            spate_saturate(channel_of(pixel.rgb, 0, true)) * pixel.alpha;
    });
}

/* The two cells that a pixel's centre lies between, and the second's share. */
typedef struct span {
    int first, second;
    double share;
} span;

SPATE_INLINE span span_of(int pixel, double cells_per_pixel, int cells)
{
    const double place = (pixel + 0.5) * cells_per_pixel + 0.5;
    const int after = (int)place;
    const span found = {spate_max(after - 1, 0), spate_min(after, cells - 1), place - after};
    return found;
}

SPATE_INLINE double value_in_row(spate_grid values, span across, int row)
{
    const double first = *sample_of(values, across.first, row);
    return first + across.share * (*sample_of(values, across.second, row) - first);
}

/* What a scene's pixels have in common. */
typedef struct scales {
    double across, down, steps;
} scales;

SPATE_INLINE spate_rgb scene_color(const spate_render_plan *scene, scales per_unit, int x, int y)
{
    if (x < 0 || y < 0 || x >= scene->box.width || y >= scene->box.height)
        return rgb_of(0, 0, 0);
    const span across = span_of(x, per_unit.across, scene->columns);
    const span down = span_of(y, per_unit.down, scene->rows);
    const double above = value_in_row(scene->values, across, down.first);
    const double value =
        above + down.share * (value_in_row(scene->values, across, down.second) - above);
    const double step = (value - scene->low) * per_unit.steps + 0.5;
    const uint8_t *color =
        scene
            ->colors[step > 0 ? step < SPATE_PALETTE_SIZE ? (int)step : SPATE_PALETTE_SIZE - 1 : 0];
    const float ink =
        scene->ink ? (float)scene->ink[(ptrdiff_t)y * scene->box.width + x] * (1.0f / 255) : 0;
    const float line = ink * scene->ink_level;
    return rgb_add(rgb_of(line, line, line), (1 - ink) * (1.0f / 255),
                   rgb_of(color[0], color[1], color[2]));
}

SPATE_INLINE void put_level(const spate_color_view *dst, int channel, int x, int y, float level)
{
    uint8_t *sample = spate_channel_at(&dst->channels[channel], x, y);
    if (dst->sample_bytes == 1)
        *sample = (uint8_t)spate_color_level(level, dst->top);
    else
        *(uint16_t *)sample = (uint16_t)(spate_color_level(level, dst->top) << dst->shift);
}

/* A turn takes a chroma sample and its pixels. */
static void render(spate_solver *solver, const spate_render_plan *given)
{
    const spate_render_plan scene = *given;
    const scales per_unit = {(double)scene.columns / scene.box.width,
                             (double)scene.rows / scene.box.height,
                             (SPATE_PALETTE_SIZE - 1) / (scene.high - scene.low)};
    const int wide = 1 << scene.dst.halved_x, tall = 1 << scene.dst.halved_y;
    const int columns = spate_divide_up(scene.dst.width, wide);
    FOR_GRID(solver, columns, spate_divide_up(scene.dst.height, tall), column, row, {
        const spate_color_view *dst = &scene.dst;
        spate_rgb mean = {0};
        for (int i = 0; i < wide * tall; i++) {
            const int x = spate_min(wide * column + (i & 1), dst->width - 1);
            const int y = spate_min(tall * row + i / 2, dst->height - 1);
            const spate_rgb levels = spate_color_convert(
                dst, scene_color(&scene, per_unit, x - scene.box.x, y - scene.box.y));
            put_level(dst, 0, x, y, levels.r);
            if (dst->channels[3].data)
                put_level(dst, 3, x, y, dst->top);
            mean = rgb_add(mean, 1.0f / (float)(wide * tall), levels);
        }
        put_level(dst, 1, column, row, mean.g);
        put_level(dst, 2, column, row, mean.b);
    });
}

#endif
