/* Counting luma, over a whole picture or in tiles. */
#ifndef SPATE_OPS_HISTOGRAM_H
#define SPATE_OPS_HISTOGRAM_H

#include "pixel/luma.h"

typedef struct spate_histogram_plan {
    int tiles;                   /* across, and as many down */
    int tile_width, tile_height; /* what passes the picture's edge is reflected */
    int bins, shift;             /* a sample's bin is sample >> shift */
    uint32_t *counts;            /* by tile, then by bin */
} spate_histogram_plan;

/* The plan for one tile that is the whole picture. */
SPATE_EXTERN spate_histogram_plan spate_whole_histogram(const spate_image *src, int bins,
                                                        void *counts);

typedef struct spate_histogram_kernels {
    spate_status (*count)(spate_context *context, const spate_surface *src,
                          const spate_histogram_plan *plan, spate_error *error);
} spate_histogram_kernels;

SPATE_DECLARE_KERNELS(histogram, spate_histogram_kernels);

#endif
