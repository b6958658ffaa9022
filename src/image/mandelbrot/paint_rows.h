/* Two rows of the picture, in loops that the compiler vectorises. */
#ifndef SPATE_MANDELBROT_PAINT_ROWS_H
#define SPATE_MANDELBROT_PAINT_ROWS_H

#include "image/mandelbrot/paint.h"

enum {
    RUN = 128, /* pixels in hand at once */
    RUN_SAMPLES = RUN * 8,
};

typedef struct color_run {
    float r[RUN_SAMPLES], g[RUN_SAMPLES], b[RUN_SAMPLES];
} color_run;

SPATE_INLINE void add_samples(const spate_paint_plan *given, int left, int count, int y,
                              color_run *restrict sums)
{
    const spate_paint_plan plan = *given;
    const int width = plan.dst.width * plan.supersample,
              height = plan.dst.height * plan.supersample;
    const float *row = plan.smooth + (ptrdiff_t)y * width + left;
    const float *above = row - (y > 0 ? width : 0), *below = row + (y + 1 < height ? width : 0);
    float line[RUN_SAMPLES + 2], gains[RUN_SAMPLES], shines[RUN_SAMPLES];
    uint32_t entries[RUN_SAMPLES];
    line[0] = row[-(left > 0)];
    memcpy(line + 1, row, sizeof(*row) * (size_t)count);
    line[count + 1] = row[count - (left + count == width)];
    for (int x = 0; x < count; x++) {
        const spate_shade shade =
            spate_shade_of(&plan, line[x + 1], line[x + 2] - line[x], below[x] - above[x]);
        entries[x] = (uint32_t)shade.entry;
        gains[x] = shade.gain;
        shines[x] = shade.shine;
    }
    for (int x = 0; x < count; x++) {
        const spate_rgb color = spate_shade_color(plan.cycle[entries[x]], gains[x], shines[x]);
        sums->r[x] += color.r;
        sums->g[x] += color.g;
        sums->b[x] += color.b;
    }
}

/* Leaves the pixels' colours at the start of the run, and the last one twice. */
SPATE_INLINE void mix_pixels(const spate_paint_plan *plan, int left, int count, int y,
                             color_run *run)
{
    const int n = plan->supersample;
    float *const channels[] = {run->r, run->g, run->b};
    for (int c = 0; c < 3; c++)
        memset(channels[c], 0, sizeof(float) * (size_t)(count * n));
    for (int row = y * n; row < y * n + n; row++)
        add_samples(plan, left * n, count * n, row, run);
    for (int c = 0; c < 3; c++) {
        for (int x = 0; n > 1 && x < count; x++) {
            float total = 0;
            for (int i = 0; i < n; i++)
                total += channels[c][x * n + i];
            channels[c][x] = total / (float)(n * n);
        }
        channels[c][count] = channels[c][count - 1];
    }
}

SPATE_INLINE spate_rgb color_at(const color_run *run, int x)
{
    return rgb_of(run->r[x], run->g[x], run->b[x]);
}

/* `step` is a constant: 1 for luma, 3 for RGB and 4 for RGBA. */
SPATE_INLINE void store_pixels(const spate_color_view *given, const color_run *run, int count,
                               uint8_t *restrict out, int step)
{
    const spate_color_view view = *given;
    for (ptrdiff_t x = 0; x < count; x++) {
        const spate_rgb levels = spate_color_convert(&view, color_at(run, (int)x));
        const uint32_t word = spate_round16(levels.r) | spate_round16(levels.g) << 8 |
                              spate_round16(levels.b) << 16 | 0xff000000;
        if (step == 1)
            out[x] = (uint8_t)word;
        else
            memcpy(out + x * step, &word, (size_t)step);
    }
}

SPATE_INLINE void store_chroma(const spate_color_view *given, const color_run *upper,
                               const color_run *lower, int count, uint8_t *restrict out)
{
    const spate_color_view view = *given;
    for (int x = 0; x < count; x += 2) {
        const spate_rgb total = rgb_add(rgb_add(color_at(upper, x), 1, color_at(upper, x + 1)), 1,
                                        rgb_add(color_at(lower, x), 1, color_at(lower, x + 1)));
        const spate_rgb levels = spate_color_convert(&view, rgb_scale(total, 0.25f));
        out[x] = (uint8_t)spate_color_level(levels.g, 255);
        out[x + 1] = (uint8_t)spate_color_level(levels.b, 255);
    }
}

static void paint_rows(const spate_paint_plan *plan, int y)
{
    const spate_color_view *dst = &plan->dst;
    const int rows = spate_min(2, dst->height - y);
    color_run runs[2];
    for (int left = 0; left < dst->width; left += RUN) {
        const int count = spate_min(RUN, dst->width - left);
        for (int row = 0; row < rows; row++) {
            mix_pixels(plan, left, count, y + row, &runs[row]);
            uint8_t *out = spate_channel_at(&dst->channels[0], left, y + row);
            if (dst->format == SPATE_FORMAT_NV12)
                store_pixels(dst, &runs[row], count, out, 1);
            else if (dst->format == SPATE_FORMAT_RGB)
                store_pixels(dst, &runs[row], count, out, 3);
            else
                store_pixels(dst, &runs[row], count, out, 4);
        }
        if (dst->format == SPATE_FORMAT_NV12)
            store_chroma(dst, &runs[0], &runs[rows - 1], count,
                         spate_channel_at(&dst->channels[1], left / 2, y / 2));
    }
}

#endif
