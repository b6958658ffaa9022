/* Moves a picture's pixels: affine and perspective transforms, lens correction, or any map.
 * Coordinates are OpenCV's, with the centre of the top left pixel at 0, 0. */
#ifndef SPATE_WARP_H
#define SPATE_WARP_H

#include <spate/convert.h>

/* What lies beyond the edge of a row abcd. */
typedef enum spate_warp_border {
    SPATE_WARP_BORDER_CONSTANT,
    SPATE_WARP_BORDER_REPLICATE,  /* aaa|abcd|ddd */
    SPATE_WARP_BORDER_REFLECT,    /* cba|abcd|dcb */
    SPATE_WARP_BORDER_REFLECT101, /* dcb|abcd|cba */
    SPATE_WARP_BORDER_WRAP,       /* bcd|abcd|abc */
} spate_warp_border;

/* The lens is corrected first, then comes the matrix or the corners, and then rotate and zoom. */
typedef struct spate_warp_params {
    uint32_t struct_size;
    spate_numbers camera;     /* fx, fy, cx and cy, or the 3x3 matrix */
    spate_numbers distortion; /* 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3 and so on */
    spate_numbers matrix;     /* 2x3 or 3x3 by rows, from src to dst */
    int inverse;              /* the matrix is from dst to src */
    /* x and y of the places in src that become dst's corner pixels, clockwise from the top left. */
    spate_numbers corners;
    float rotate; /* in degrees, clockwise about the centre */
    float zoom;
    spate_size
        size; /* of dst. A side of 0 keeps the shape of src or the corners, and two the size */
    spate_filter filter; /* nearest, linear or cubic */
    spate_warp_border border;
    int border_color; /* with SPATE_NO_COLOR, transparent if there is alpha and otherwise black */
    /* In place of all the transforms above: x and y in src for each pixel of dst, so float32, twice
     * as wide as dst and with no step. NaN gives the border's colour. */
    const spate_array *map;
} spate_warp_params;

static inline spate_warp_params spate_warp_defaults(void)
{
    const spate_warp_params params = {
        sizeof(params),
        {0, {0}},
        {0, {0}},
        {0, {0}},
        0,
        {0, {0}},
        0,
        1,
        {0, 0},
        SPATE_FILTER_LINEAR,
        SPATE_WARP_BORDER_CONSTANT,
        SPATE_NO_COLOR,
        NULL,
    };
    return params;
}

/* The two have one format and range. */
SPATE_API spate_status spate_warp(spate_context *context, const spate_image *src,
                                  const spate_image *dst, const spate_warp_params *params,
                                  spate_error *error);

/* The two have one type. NaN is no data: it is left out of its neighbours, and is the constant
 * border. */
SPATE_API spate_status spate_warp_array(spate_context *context, const spate_array *src,
                                        const spate_array *dst, const spate_warp_params *params,
                                        spate_error *error);

#endif
