/* The CPU backend. */
#ifndef SPATE_CORE_CPU_H
#define SPATE_CORE_CPU_H

#include "core/context.h"

#define SPATE_CPU_ALIGNMENT 64

void spate_cpu_open(spate_context *context);

/* Rows [top, bottom) of a picture. `spare` is the thread's own, and aligned. */
typedef void spate_band_fn(const void *job, int top, int bottom, void *spare);

/* Covers the rows with bands that start on multiples of 4, on as many threads as the size repays.
 * Each thread gets `spare_size` bytes. */
spate_status spate_cpu_bands(spate_context *context, int width, int height, size_t spare_size,
                             spate_band_fn *band, const void *job, spate_error *error);

#endif
