/* Moving pictures and arrays to and from the tight arrays that a user's kernel() takes. */
#ifndef SPATE_OPS_KERNEL_SAMPLES_H
#define SPATE_OPS_KERNEL_SAMPLES_H

#include <spate/kernel.h>

#include "pixel/array.h"
#include "pixel/color.h"

/* What a kernel of one channel reads of a colour. */
SPATE_INLINE float spate_samples_luma(spate_rgb color)
{
    return rgb_dot_onto(0, rgb_of(0.2126f, 0.7152f, 0.0722f), color);
}

typedef struct spate_samples_plan {
    /* The picture to unpack; or the one whose alpha is kept, if it has a format. */
    spate_color_view src;
    uint8_t *data; /* floats from 0 to 1, or bytes */
    ptrdiff_t stride;
    int channels;
    bool has_bytes;
} spate_samples_plan;

typedef struct spate_samples_copy {
    spate_array src, dst;
    double nodata; /* becomes NaN */
} spate_samples_copy;

/* By the number of the parameter. */
typedef struct spate_samples_report {
    double at[SPATE_KERNEL_MAX_RESULTS];
} spate_samples_report;

typedef struct spate_samples_reporting {
    spate_samples_report values, *report;
} spate_samples_reporting;

typedef struct spate_samples_kernels {
    spate_each_fn *unpack, *copy, *report;
    spate_point_fn *pack;
    /* To the host, once the kernels before it are done. */
    spate_status (*fetch)(spate_context *context, void *to, const void *from, size_t size,
                          spate_error *error);
} spate_samples_kernels;

SPATE_DECLARE_KERNELS(samples, spate_samples_kernels);

#endif
