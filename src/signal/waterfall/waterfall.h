/* The latest spectra as lines of decibels, in the kernels' memory.
 *
 * The lines lie in a ring that is stored twice, end to end. The latest are then always consecutive,
 * and scrolling moves nothing. */
#ifndef SPATE_SIGNAL_WATERFALL_WATERFALL_H
#define SPATE_SIGNAL_WATERFALL_WATERFALL_H

#include <spate/history.h>

#include "core/kernels.h"
#include "pixel/array.h"
#include "signal/writers/columns.h"

typedef struct spate_waterfall {
    /* The owner sets its size. Adding a line points it at the latest, newest first, with NaN for no
     * data. */
    spate_array lines;
    int newest; /* its row in the ring */
} spate_waterfall;

/* Queues a line for the spectrum. The history holds the ring. */
SPATE_API spate_status spate_private_waterfall_add(spate_waterfall *self, spate_history *history,
                                                   const spate_spectrum *spectrum,
                                                   spate_memory power_memory,
                                                   spate_memory flags_memory,
                                                   const spate_tuning *tuning, spate_error *error);

typedef struct spate_waterfall_plan {
    spate_columns_plan columns;
    float *line, *copy;
} spate_waterfall_plan;

typedef struct spate_waterfall_kernels {
    spate_each_fn *add_line;
} spate_waterfall_kernels;

SPATE_DECLARE_KERNELS(waterfall, spate_waterfall_kernels);

#endif
