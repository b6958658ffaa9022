/* The kernel that warps arrays. Pictures go through pixel/remap.h. */
#ifndef SPATE_OPS_WARP_H
#define SPATE_OPS_WARP_H

#include "pixel/array.h"
#include "pixel/remap.h"

typedef struct spate_warp_plan {
    spate_array src, dst;
    double nodata;
    spate_locator locator;
} spate_warp_plan;

typedef struct spate_warp_kernels {
    spate_each_fn *interpolate;
} spate_warp_kernels;

SPATE_DECLARE_KERNELS(warp, spate_warp_kernels);

#endif
