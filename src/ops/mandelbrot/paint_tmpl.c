/* Colours runs of pixels, in loops that the compiler vectorises. */
#include "ops/mandelbrot/paint.h"
#include "pixel/point.h"

enum {
    RUN_SAMPLES = COLOR_RUN * 8,
};

typedef struct sample_run {
    float r[RUN_SAMPLES], g[RUN_SAMPLES], b[RUN_SAMPLES];
} sample_run;

SPATE_INLINE void add_samples(const spate_paint_plan *given, int left, int count, int y,
                              sample_run *restrict sums)
{
    const spate_paint_plan plan = *given;
    const int width = plan.width, height = plan.height;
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

static void paint_run(color_run *restrict out, const color_run *in, const void *data, int left,
                      int y, int count)
{
    const spate_paint_plan *plan = data;
    const int n = plan->supersample;
    sample_run sums;
    float *const channels[] = {sums.r, sums.g, sums.b};
    for (int c = 0; c < 3; c++)
        memset(channels[c], 0, sizeof(float) * (size_t)(count * n));
    for (int row = y * n; row < y * n + n; row++)
        add_samples(plan, left * n, count * n, row, &sums);
    for (int c = 0; c < 3; c++) {
        for (int x = 0; n > 1 && x < count; x++) {
            float total = 0;
            for (int i = 0; i < n; i++)
                total += channels[c][x * n + i];
            channels[c][x] = total / (float)(n * n);
        }
        memcpy(out->channels[c], channels[c], sizeof(float) * (size_t)count);
    }
    for (int x = 0; x < count; x++)
        out->channels[3][x] = 1;
}

static void paint_band(const void *job, int top, int bottom, void *spare)
{
    point_band(job, top, bottom, 0, paint_run);
}

static spate_status paint(spate_context *context, const spate_color_io *io, const void *data,
                          spate_error *error)
{
    const spate_paint_plan *plan = data;
    return spate_cpu_bands(context, plan->width * plan->supersample, io->dst.height, 0, paint_band,
                           &(point_job){io, plan}, error);
}

const spate_point_kernels SPATE_KERNELS(mandelbrot_paint) = {paint};
