#include "ops/mandelbrot/paint.h"
#include "pixel/point.h"

static __device__ spate_rgba pixel_color(const spate_paint_plan *given, const spate_rgba *,
                                         int pixel_x, int pixel_y)
{
    const spate_paint_plan &plan = *given;
    const int n = plan.supersample, width = plan.width, height = plan.height;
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
    return {rgb_scale(total, spate_rough_reciprocal(n * n)), 1};
}

SPATE_POINT_KERNELS(mandelbrot_paint, spate_paint_plan, 0, pixel_color);
