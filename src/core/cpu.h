/* The CPU backend. */
#ifndef SPATE_CORE_CPU_H
#define SPATE_CORE_CPU_H

#include "core/context.h"

void spate_cpu_open(spate_context *context);

/* How many threads a picture of this size repays. */
int spate_cpu_threads(const spate_context *context, int width, int height);

/* Rows [top, bottom) of a picture. `thread` is below the count given to spate_cpu_bands(). */
typedef void spate_band_fn(const void *job, int top, int bottom, int thread);

/* Covers the rows with bands that start on even rows, in parallel. */
void spate_cpu_bands(int threads, int height, spate_band_fn *band, const void *job);

#endif
