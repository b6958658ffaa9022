#include "image/mandelbrot/paint.h"
#include "launch.cuh"

static __device__ spate_rgb pixel_color(const spate_paint_plan &plan, int pixel_x, int pixel_y)
{
    const int n = plan.supersample, width = plan.dst.width * n, height = plan.dst.height * n;
    spate_rgb total = {};
    for (int y = pixel_y * n; y < pixel_y * n + n; y++) {
        for (int x = pixel_x * n; x < pixel_x * n + n; x++) {
            const float *at = plan.smooth + (ptrdiff_t)y * width + x;
            const spate_shade shade =
                spate_shade_of(&plan, *at, at[x + 1 < width] - at[-(x > 0)],
                               at[y + 1 < height ? width : 0] - at[y > 0 ? -width : 0]);
            total = rgb_add(total, 1,
                            spate_shade_color(plan.cycle[shade.entry], shade.gain, shade.shine));
        }
    }
    return rgb_scale(total, spate_reciprocal(n * n));
}

static __global__ void paint_rgb_kernel(Items pixels, const __grid_constant__ spate_paint_plan plan)
{
    begin_kernel();
    int x, y;
    if (!pixels.mine(x, y))
        return;
    const spate_rgb levels = spate_color_convert(&plan.dst, pixel_color(plan, x, y));
    const uchar4 color =
        make_uchar4(spate_round16(levels.r), spate_round16(levels.g), spate_round16(levels.b), 255);
    uint8_t *out = spate_channel_at(&plan.dst.channels[0], x, y);
    if (!plan.dst.has_alpha)
        memcpy(out, &color, 3);
    else if ((uintptr_t)out % sizeof(color))
        memcpy(out, &color, sizeof(color));
    else
        *(uchar4 *)out = color;
}

/* A thread for each chroma sample and its four pixels. */
static __global__ void paint_nv12_kernel(Items quads, const __grid_constant__ spate_paint_plan plan)
{
    begin_kernel();
    int column, row;
    if (!quads.mine(column, row))
        return;
    const spate_color_view *dst = &plan.dst;
    spate_rgb mean = {};
    for (int i = 0; i < 4; i++) {
        const int x = min(2 * column + i % 2, dst->width - 1);
        const int y = min(2 * row + i / 2, dst->height - 1);
        const spate_rgb levels = spate_color_convert(dst, pixel_color(plan, x, y));
        *spate_channel_at(&dst->channels[0], x, y) = spate_round16(levels.r);
        mean = rgb_add(mean, 0.25f, levels);
    }
    *spate_channel_at(&dst->channels[1], column, row) = spate_color_level(mean.g, 255);
    *spate_channel_at(&dst->channels[2], column, row) = spate_color_level(mean.b, 255);
}

static spate_status paint_cuda(spate_context *context, const spate_paint_plan *plan,
                               spate_error *error)
{
    const int side = plan->dst.halved_y ? 2 : 1;
    const Items items = {spate_divide_up(plan->dst.width, side),
                         spate_divide_up(plan->dst.height, side)};
    return launch(context, side == 2 ? paint_nv12_kernel : paint_rgb_kernel, items.blocks(),
                  Items::block, error, items, *plan);
}

void spate_mandelbrot_init_cuda(spate_image_ops *ops)
{
    ops->paint = paint_cuda;
    spate_mandelbrot_float_init_cuda(ops);
    spate_mandelbrot_double_init_cuda(ops);
}
