/* The CPU's half of pixel/resample.h, for a file of CPU kernels. */
#ifndef SPATE_PIXEL_RESAMPLE_ROWS_H
#define SPATE_PIXEL_RESAMPLE_ROWS_H

#include "pixel/color_rows.h"
#include "pixel/resample.h"

/* Takes one or two rows of resized pixels, in the order that write_color_runs() needs. */
typedef void resample_store_fn(const void *target, color_rows *pair, int rows, int x, int y,
                               int count);

#define resample_bands SPATE_KERNELS(resample_bands)

/* Makes an output of this size. It uses the context's `scratch`. */
spate_status resample_bands(spate_context *context, const spate_resampling *plan, int width,
                            int height, resample_store_fn *store, const void *target,
                            spate_error *error);

#endif
