/* What the element and the subcommand need of a user's kernel. */
#ifndef SPATE_OPS_KERNEL_OPTIONS_H
#define SPATE_OPS_KERNEL_OPTIONS_H

#include <spate/kernel.h>

#include "core/op.h"

typedef struct spate_kernel_params {
    uint32_t struct_size;
    bool refuses_nan;    /* in a picture's out, where it would be stored as 0 */
    bool is_interleaved; /* the arrays' rows have the channels of each pixel in turn */
    const char *source;
    const spate_kernel *kernel;    /* whoever opens the source sets this */
    spate_kernel_results *results; /* or NULL */
    char values[400];
} spate_kernel_params;

#define SPATE_KERNEL_RASTER_ADVICE                                                              \
    "spate kernel keeps nodata as NaN, in single pictures, if `in` is float and `out` has its " \
    "sides. Other kernels of float in[height][width] get each band in: gst-launch-1.0 "         \
    "spaterastersrc location=IN ! spatekernel source=FILE ! spaterastersink location=OUT"

/* The descriptor of this file, which lasts as long as it does. NULL gives one for any file, which
 * cannot be run. */
SPATE_API const spate_op *spate_private_kernel_op(const spate_kernel *kernel);

/* What kernel() declares of in and out. A type is 0 if no array has it. */
typedef struct spate_kernel_ends {
    spate_type in_type, out_type;
    int in_channels, out_channels;
    bool takes_pictures;
} spate_kernel_ends;

SPATE_API spate_kernel_ends spate_private_kernel_ends(const spate_kernel *kernel);

#endif
