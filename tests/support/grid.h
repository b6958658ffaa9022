/* Test arrays, with padding that must stay as it is. */
#ifndef SPATE_TESTS_GRID_H
#define SPATE_TESTS_GRID_H

#include "support/canvas.h"

/* The host's copy is the truth until grid_fetch(). */
typedef struct grid {
    spate_array host, given; /* the second is what a call gets: the same, or on the GPU */
    uint8_t *block, *device_block;
    size_t size;
    spate_context *context;
} grid;

grid grid_new(spate_type type, int width, int height, int step, layout arrangement);
void grid_free(grid *self);

void grid_set(const grid *self, int x, int y, double value);
double grid_get(const grid *self, int x, int y);

/* Does nothing unless the context is on a GPU. */
void grid_send(grid *self, spate_context *context);
void grid_fetch(grid *self);

void assert_grid_padding_kept(const grid *self);

#endif
