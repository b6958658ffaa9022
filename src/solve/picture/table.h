/* A simulated field as a picture. */
#ifndef SPATE_SOLVE_PICTURE_TABLE_H
#define SPATE_SOLVE_PICTURE_TABLE_H

#include <spate/colormap.h>

#include "pixel/color.h"

/* The caller's array. */
typedef struct spate_grid {
    uint8_t *data; /* or NULL */
    ptrdiff_t stride;
    int step;
} spate_grid;

typedef struct spate_render_plan {
    spate_color_view dst;
    spate_window box;  /* the pixels that the field covers */
    spate_grid values; /* doubles */
    int columns, rows;
    double low, high;
    const uint8_t (*colors)[4]; /* SPATE_PALETTE_SIZE of them */
    int *ink;        /* how much of each of the box's pixels a line covers, up to 255; or NULL */
    float ink_level; /* its grey */
} spate_render_plan;

static inline spate_grid spate_tight_grid(double *values, int columns)
{
    const spate_grid grid = {(uint8_t *)values, (ptrdiff_t)sizeof(double) * columns, 1};
    return grid;
}

#endif
