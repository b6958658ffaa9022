/* The kernels that resize arrays, each written once as a function of one item. Pictures go through
 * src/pixel's resampler, with the same axes. */
#ifndef SPATE_OPS_CONVERT_H
#define SPATE_OPS_CONVERT_H

#include "pixel/array.h"
#include "pixel/resample.h"

/* Over the taps that have data: their weighted values, and their share of all the weights. */
typedef struct spate_partial_sum {
    double sum, share;
} spate_partial_sum;

typedef struct spate_array_axis {
    spate_axis axis;
    int first;      /* of the outputs that are not padding */
    float *weights; /* `axis.taps` for each of those */
} spate_array_axis;

typedef struct spate_convert_plan {
    spate_array src, dst;
    double nodata;
    int orientation[2][3]; /* from the turned and cropped array's x and y to src's */
    spate_window place;
    spate_array_axis across, down;
    spate_partial_sum *columns; /* the place's rows, each as wide as the turned array */
} spate_convert_plan;

typedef struct spate_convert_kernels {
    spate_each_fn *weigh, *filter_down, *filter_across;
} spate_convert_kernels;

SPATE_DECLARE_KERNELS(convert, spate_convert_kernels);

#endif
