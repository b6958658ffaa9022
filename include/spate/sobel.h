/* The 3x3 Sobel gradient of a picture's luma. */
#ifndef SPATE_SOBEL_H
#define SPATE_SOBEL_H

#include <spate/image.h>

typedef enum spate_norm {
    SPATE_NORM_L1 = 0, /* |gx| + |gy| */
    SPATE_NORM_L2,     /* sqrt(gx^2 + gy^2) */
} spate_norm;

typedef enum spate_direction {
    SPATE_DIRECTION_BOTH = 0,
    SPATE_DIRECTION_X, /* |gx|, which finds vertical edges */
    SPATE_DIRECTION_Y, /* |gy|, which finds horizontal edges */
} spate_direction;

typedef struct spate_sobel_params {
    uint32_t struct_size;
    /* How the two directions combine. Default: SPATE_NORM_L1. */
    spate_norm norm;
    /* Default: SPATE_DIRECTION_BOTH. */
    spate_direction direction;
    /* Multiplies the magnitude before it is rounded and clipped; 0 to 1000. Default: 1. */
    float scale;
    /* The result is white where the scaled magnitude exceeds this and black elsewhere. In 8-bit
     * levels at any depth; 0 to 10000. Default: 0, which keeps the shades of grey. */
    float threshold;
} spate_sobel_params;

static inline spate_sobel_params spate_sobel_defaults(void)
{
    const spate_sobel_params params = {sizeof(params), SPATE_NORM_L1, SPATE_DIRECTION_BOTH, 1, 0};
    return params;
}

/* Writes the edges of src as grey into dst, which has the same size, any format but packed YUV
 * and separate memory. Alpha is kept when both have it. params may be NULL for the defaults. */
SPATE_API spate_status spate_sobel(spate_context *context, const spate_image *src,
                                   const spate_image *dst, const spate_sobel_params *params,
                                   spate_error *error);

#endif
