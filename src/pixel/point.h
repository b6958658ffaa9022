/* Kernels that load a pixel from each input, apply a stage and store the result, in any formats.
 *
 *     SPATE_POINT_KERNEL(name, Plan, inputs, stage)    defines a spate_point_fn
 *     SPATE_POINT_KERNELS(name, Plan, inputs, stage)   defines a table that has only that
 *
 * The stage is `spate_rgba stage(const Plan *, const spate_rgba *in, int x, int y)`. */
#ifndef SPATE_PIXEL_POINT_H
#define SPATE_PIXEL_POINT_H

#ifdef __CUDACC__
#include "pixel/point.cuh"
#else
#include "core/cpu.h"
#include "pixel/color_rows.h"

typedef struct point_job {
    const spate_color_io *io;
    const void *plan;
} point_job;

typedef void point_run_fn(color_run *out, const color_run *in, const void *plan, int x, int y,
                          int count);

/* Two rows at a time, since those may share their chroma. */
SPATE_INLINE void point_band(const point_job *job, int top, int bottom, int inputs,
                             point_run_fn *apply)
{
    const spate_color_view *dst = &job->io->dst;
    color_run in[SPATE_MAX_INPUTS];
    color_rows out;
    for (int y = top; y < bottom; y += 2) {
        const int rows = spate_min(2, bottom - y);
        for (int x = 0; x < dst->width; x += COLOR_RUN) {
            const int count = spate_min(COLOR_RUN, dst->width - x);
            for (int row = 0; row < rows; row++) {
                for (int i = 0; i < inputs; i++)
                    read_color_run(&in[i], &job->io->src[i], x, y + row, count);
                apply(&out.runs[row], in, job->plan, x, spate_frame_row(job->io, y + row), count);
            }
            write_color_runs(&out, rows, dst, x, y, count);
        }
    }
}

#define SPATE_POINT_KERNEL(name, Plan, inputs, stage)                                            \
    static void name##_run(color_run *restrict out, const color_run *restrict in,                \
                           const void *given, int x, int y, int count)                           \
    {                                                                                            \
        const Plan plan = *(const Plan *)given;                                                  \
        for (int i = 0; i < count; i++) {                                                        \
            spate_rgba pixels[SPATE_MAX_INPUTS] = {0};                                           \
            for (int input = 0; input < (inputs); input++)                                       \
                pixels[input] = run_get(&in[input], i);                                          \
            const spate_rgba result = stage(&plan, pixels, x + i, y);                            \
            run_set_rgb(out, i, result.rgb);                                                     \
            out->channels[3][i] = spate_saturate(result.alpha);                                  \
        }                                                                                        \
    }                                                                                            \
    static void name##_band(const void *job, int top, int bottom, void *spare)                   \
    {                                                                                            \
        point_band(job, top, bottom, inputs, name##_run);                                        \
    }                                                                                            \
    static spate_status name(spate_context *context, const spate_color_io *io, const void *plan, \
                             spate_error *error)                                                 \
    {                                                                                            \
        return spate_cpu_bands(context, io->dst.width, io->dst.height, 0, name##_band,           \
                               &(point_job){io, plan}, error);                                   \
    }
#endif

#define SPATE_POINT_KERNELS(name, Plan, inputs, stage)     \
    SPATE_POINT_KERNEL(name##_pixels, Plan, inputs, stage) \
    const spate_point_kernels SPATE_KERNELS(name) = {name##_pixels}

#endif
