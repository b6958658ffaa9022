/* What the element and the subcommand need of a user's kernel. */
#ifndef SPATE_OPS_KERNEL_OPTIONS_H
#define SPATE_OPS_KERNEL_OPTIONS_H

#include <spate/kernel.h>

#include "core/op.h"

typedef struct spate_kernel_params {
    uint32_t struct_size;
    bool refuses_nan; /* in a picture's out, where it would be stored as 0 */
    const char *source;
    const spate_kernel *kernel;    /* whoever opens the source sets this */
    spate_kernel_results *results; /* or NULL */
    char values[400];
} spate_kernel_params;

#define SPATE_KERNEL_RASTER_ADVICE                                                           \
    "a kernel of float in[height][width] gets each band, and keeps nodata as NaN, in: "      \
    "gst-launch-1.0 spaterastersrc location=IN ! spatekernel source=FILE ! spaterastersink " \
    "location=OUT"

/* The descriptor of this file, which lasts as long as it does. NULL gives one for any file, which
 * cannot be run. */
SPATE_API const spate_op *spate_private_kernel_op(const spate_kernel *kernel);

/* Whether in and out both have types that a picture's samples can be given as. */
SPATE_API bool spate_private_kernel_takes_pictures(const spate_kernel *kernel);

#endif
