/* Moving short runs of any image to and from planes of floats, in a file of CPU kernels. */
#ifndef SPATE_PIXEL_COLOR_ROWS_H
#define SPATE_PIXEL_COLOR_ROWS_H

#include "pixel/recolor.h"

enum {
    COLOR_RUN = 256, /* pixels; everything about a run stays in the first-level cache */
};

typedef struct color_run {
    _Alignas(32) float channels[4][COLOR_RUN];
} color_run;

/* Two rows of output, which may share their chroma. */
typedef struct color_rows {
    color_run runs[2];
    float left[2][3]; /* what the last write left for the next */
} color_rows;

SPATE_INLINE spate_rgba run_get(const color_run *run, int i)
{
    return (spate_rgba){{run->channels[0][i], run->channels[1][i], run->channels[2][i]},
                        run->channels[3][i]};
}

SPATE_INLINE void run_set_rgb(color_run *run, int i, spate_rgb color)
{
    run->channels[0][i] = color.r;
    run->channels[1][i] = color.g;
    run->channels[2][i] = color.b;
}

/* Each instruction set has its own. */
#define read_color_run SPATE_KERNELS(read_color_run)
#define recolor_run SPATE_KERNELS(recolor_run)
#define write_color_runs SPATE_KERNELS(write_color_runs)

/* x is even. */
void read_color_run(color_run *restrict run, const spate_color_view *source, int x, int y,
                    int count);

/* spate_recolor_stage() on each pixel. */
void recolor_run(color_run *restrict run, const spate_recolor *given, int count);

/* Writes one or two rows from an even x and y, and overwrites the runs. Cosited chroma draws on the
 * pixel before, so rows are written from the left, through the same `pair`. */
void write_color_runs(color_rows *restrict pair, int rows, const spate_color_view *view, int x,
                      int y, int count);

#endif
