/* The threshold's plans and its kernel table. */
#ifndef SPATE_OPS_THRESHOLD_H
#define SPATE_OPS_THRESHOLD_H

#include <spate/threshold.h>

#include "pixel/array.h"
#include "pixel/luma.h"

#define SPATE_OTSU_BINS 65536 /* at most */

/* What the search for Otsu's level works in. It starts as zeros. */
typedef struct spate_otsu_state {
    uint64_t highest, lowest; /* of an array, as keys; the second is inverted */
    double level;             /* in samples */
    int whole_level, bin;
    uint32_t counts[SPATE_OTSU_BINS];
} spate_otsu_state;

typedef struct spate_threshold_plan {
    /* A sample is compared with the sum of this, any mean around it and any level of Otsu's. */
    double level;
    spate_array means;
    spate_otsu_state *otsu;
    int bins, shift; /* unless it is measured, a sample's bin is sample >> shift */
    bool is_measured;

    /* For pictures. */
    spate_luma_io io;
    int whole_level;
    bool has_alpha;
    uint32_t above, below, black; /* samples of the result; for arrays too */

    /* For arrays. */
    spate_array src, dst;
    double nodata;

    /* It gets `reported`, or Otsu's level as (level - zero) / unit. */
    spate_threshold_report *report;
    double reported, zero, unit;
} spate_threshold_plan;

#define SPATE_HIDDEN_RUN 64 /* pixels that an item of uncount_hidden takes */

typedef spate_status spate_threshold_fn(spate_context *context, const spate_threshold_plan *plan,
                                        spate_error *error);

typedef struct spate_threshold_kernels {
    spate_threshold_fn *mark_picture, *choose_bin;
    spate_each_fn *mark_array, *measure, *count, *uncount_hidden, *settle;
} spate_threshold_kernels;

SPATE_DECLARE_KERNELS(threshold, spate_threshold_kernels);

#endif
