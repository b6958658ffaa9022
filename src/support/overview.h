/* Gathers windows of a scene into one array that is small enough for a picture. */
#ifndef SPATE_SUPPORT_OVERVIEW_H
#define SPATE_SUPPORT_OVERVIEW_H

#include "array/array.h"

typedef struct spate_overview {
    spate_array means; /* FLOAT32; sums until it is finished */
    uint32_t *counts;
    int factor; /* scene pixels to one of its own, each way */
} spate_overview;

/* The size that it would have, with no memory. */
spate_overview spate_overview_plan(int width, int height, int max_size);
spate_status spate_overview_init(spate_overview *self, int width, int height, int max_size,
                                 spate_error *error);
void spate_overview_clear(spate_overview *self);

/* The window is on the host, and its corner is at x, y in the scene. */
void spate_overview_add(spate_overview *self, const spate_array *window, int x, int y,
                        double nodata);

/* Leaves the mean of each pixel's values, or NaN. Restarting makes it ready for another scene. */
void spate_overview_finish(spate_overview *self);
void spate_overview_restart(spate_overview *self);

#endif
