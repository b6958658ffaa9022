/* The palettes, each a closed spline through eight colours. */
#include "ops/mandelbrot/paint.h"

enum {
    STOPS = 8,
};

static const uint32_t stops[][STOPS] = {
    [SPATE_MANDELBROT_OCEAN] = {0x0a1650, 0x1548a8, 0x3f9be0, 0xc8f0f5, 0xfff3c4, 0xffb020,
                                0xc2480f, 0x401238},
    [SPATE_MANDELBROT_FIRE] = {0x240612, 0x7c1016, 0xd63d10, 0xff9020, 0xffe890, 0xf7a860, 0xb03c64,
                               0x4a1454},
    [SPATE_MANDELBROT_FOREST] = {0x08262a, 0x11584a, 0x3f9650, 0xaad46a, 0xf7f2c8, 0xd9a85a,
                                 0x8c5430, 0x382428},
    [SPATE_MANDELBROT_GREY] = {0x202020, 0x444444, 0x909090, 0xdcdcdc, 0xffffff, 0xdcdcdc, 0x909090,
                               0x444444},
};

void spate_cycle_fill(uint32_t *cycle, spate_mandelbrot_palette palette)
{
    const int between = SPATE_CYCLE_COLORS / STOPS;
    for (int i = 0; i < SPATE_CYCLE_COLORS; i++) {
        const float t = (float)(i % between) / (float)between, s = 1 - t;
        /* Catmull and Rom's, which passes through the stops with no crease. */
        const float weights[] = {-t * s * s / 2, s * (1 + t - 1.5f * t * t),
                                 t * (1 + s - 1.5f * s * s), -s * t * t / 2};
        spate_rgb color = {0};
        for (int k = 0; k < 4; k++)
            color =
                rgb_add(color, 255 * weights[k],
                        rgb_from_hex((int)stops[palette][(i / between + k + STOPS - 1) % STOPS]));
        cycle[i] = spate_color_level(color.r, 255) << 16 | spate_color_level(color.g, 255) << 8 |
                   spate_color_level(color.b, 255);
    }
}
