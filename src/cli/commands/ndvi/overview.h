/* An overview in host memory. */
#ifndef SPATE_CLI_COMMANDS_NDVI_OVERVIEW_H
#define SPATE_CLI_COMMANDS_NDVI_OVERVIEW_H

#include "ops/colormap/overview.h"

spate_status spate_overview_init(spate_overview *self, int width, int height, int max_size,
                                 spate_error *error);
void spate_overview_clear(spate_overview *self);

/* The window is on the host, and its corner is at x, y in the scene. */
void spate_overview_add(spate_overview *self, const spate_array *window, int x, int y,
                        double nodata);

/* Leaves the mean of each cell's values, or NaN. */
void spate_overview_finish(spate_overview *self);

#endif
