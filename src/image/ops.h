/* The image area's backend table. Arguments are checked above it. */
#ifndef SPATE_IMAGE_OPS_H
#define SPATE_IMAGE_OPS_H

#include "image/canny.h"
#include "image/colormap.h"
#include "image/key.h"
#include "image/levels.h"
#include "image/line.h"
#include "image/mandelbrot/plan.h"
#include "image/sobel.h"

typedef struct spate_image_ops {
    /* Whole frames, between a call's begin and end. */
    spate_sobel_fn *sobel;
    spate_canny_fn *canny;
    spate_line_load_fn *line_load;
    spate_line_filter_fn *line_filter;
    spate_histogram_fn *histogram;
    spate_levels_tables_fn *levels_tables;
    spate_levels_apply_fn *levels_apply;
    spate_key_fn *key_find_screen, *key;
    spate_colormap_fn *colormap;
    spate_escape_fn *escape[2]; /* in float and in double */
    spate_paint_fn *paint;

    /* Rows, for the CPU's frame functions: portable C first, then vector overrides. */
    void (*read_luma_row)(void *luma, const spate_surface *src, int y);
    void (*write_grey_row)(const void *grey, const spate_luma_io *io, int y);
    spate_sobel_row_fn *sobel_row, *sobel_plain_row;
    spate_canny_gradient_row_fn *canny_gradient_row;
    spate_canny_ridge_row_fn *canny_ridge_row;
    spate_line_row_fn *line_row;
    void (*map_bytes_row)(uint8_t *target, const uint8_t *luma, const uint16_t *table, int width);
    spate_blend_tiles_row_fn *blend_tiles_row;
    spate_relight_row_fn *relight_row;
    spate_key_rows_fn *key_rows;
    spate_key_screen_fn *key_screen;
    spate_escape_tile_fn *escape_tile[2];
    spate_paint_rows_fn *paint_rows;
} spate_image_ops;

SPATE_EXTERN void spate_image_ops_init_c(spate_image_ops *ops);
SPATE_EXTERN void spate_image_ops_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_image_ops_init_cuda(spate_image_ops *ops);

/* Each part fills its own entries, in C and in CUDA. */
#define SPATE_IMAGE_PARTS(X) \
    X(canny) X(colormap) X(histogram) X(key) X(levels) X(line) X(mandelbrot) X(sobel)

#define X(part)                                                    \
    SPATE_EXTERN void spate_##part##_init_c(spate_image_ops *ops); \
    SPATE_EXTERN void spate_##part##_init_cuda(spate_image_ops *ops);
SPATE_IMAGE_PARTS(X)
#undef X

SPATE_EXTERN void spate_luma_init_c(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_double_init_c(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_float_init_c(spate_image_ops *ops);

SPATE_EXTERN void spate_key_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_levels_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_luma_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_double_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_float_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_rows_init_avx2(spate_image_ops *ops);
SPATE_EXTERN void spate_sobel_init_avx2(spate_image_ops *ops);

SPATE_EXTERN void spate_key_screen_init_cuda(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_double_init_cuda(spate_image_ops *ops);
SPATE_EXTERN void spate_mandelbrot_float_init_cuda(spate_image_ops *ops);

#endif
