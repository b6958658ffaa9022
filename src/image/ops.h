/* The image area's backend table. Arguments are checked above it. */
#ifndef SPATE_IMAGE_OPS_H
#define SPATE_IMAGE_OPS_H

#include "image/luma.h"
#include "image/sobel.h"

typedef struct spate_image_ops {
    /* Whole frames, between a call's begin and end. */
    spate_sobel_fn *sobel;

    /* Rows, for the CPU's frame functions: portable C first, then vector overrides. */
    void (*read_luma_row)(void *luma, const spate_surface *src, int y);
    void (*write_grey_row)(const void *grey, const spate_luma_io *io, int y);
    spate_sobel_row_fn *sobel_row, *sobel_plain_row;
} spate_image_ops;

SPATE_EXTERN void spate_image_ops_init_c(spate_image_ops *ops);
SPATE_EXTERN void spate_image_ops_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_image_ops_init_cuda(spate_image_ops *ops);

#endif
