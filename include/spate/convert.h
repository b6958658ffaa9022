/* Changes a picture's format, colours, size and orientation. */
#ifndef SPATE_CONVERT_H
#define SPATE_CONVERT_H

#include <spate/array.h>

#define SPATE_MAX_SHRINK 16384 /* of a side, in one call */

typedef enum spate_filter {
    SPATE_FILTER_NEAREST,
    SPATE_FILTER_LINEAR,
    SPATE_FILTER_CUBIC,
    SPATE_FILTER_AREA,
    SPATE_FILTER_LANCZOS,
} spate_filter;

/* How a picture goes into a size of another shape. */
typedef enum spate_resize_mode {
    SPATE_RESIZE_STRETCH,
    SPATE_RESIZE_FIT,  /* whole, with bars of the background */
    SPATE_RESIZE_FILL, /* with two edges cut off */
} spate_resize_mode;

/* Clockwise. */
typedef enum spate_turn {
    SPATE_TURN_0,
    SPATE_TURN_90,
    SPATE_TURN_180,
    SPATE_TURN_270,
} spate_turn;

typedef enum spate_flip {
    SPATE_FLIP_NONE,
    SPATE_FLIP_HORIZONTAL,
    SPATE_FLIP_VERTICAL,
    SPATE_FLIP_BOTH,
} spate_flip;

typedef enum spate_tone_map {
    SPATE_TONE_MAP_ROLL_OFF,
    SPATE_TONE_MAP_CLIP,
} spate_tone_map;

/* The steps are in this order: crop, rotate, flip, size and pad. */
typedef struct spate_convert_params {
    uint32_t struct_size;
    int crop_left, crop_top, crop_right, crop_bottom;
    spate_turn rotate;
    spate_flip flip;
    /* A side of 0 keeps the picture's shape. With two, it is the size of dst, less the padding. */
    spate_size size;
    spate_resize_mode mode;
    spate_filter filter;
    int no_antialias;
    int pad_left, pad_top, pad_right, pad_bottom;
    /* Of padding and bars, and behind what is transparent, in dst's colours. With SPATE_NO_COLOR
     * they are transparent if dst has alpha, and otherwise black. */
    int background;
    spate_tone_map tone_map;
    float peak; /* of HDR's highlights, in nits */

    /* These choose an element's or the command's output. The function converts to whatever dst's
     * description says, so leave them at 0. */
    spate_format pixel_format;
    spate_range range;
    spate_matrix matrix;
    spate_primaries primaries;
    int transfer; /* 1 more than a spate_transfer */
} spate_convert_params;

static inline spate_convert_params spate_convert_defaults(void)
{
    const spate_convert_params params = {
        sizeof(params),
        0,
        0,
        0,
        0,
        SPATE_TURN_0,
        SPATE_FLIP_NONE,
        {0, 0},
        SPATE_RESIZE_STRETCH,
        SPATE_FILTER_LANCZOS,
        0,
        0,
        0,
        0,
        0,
        SPATE_NO_COLOR,
        SPATE_TONE_MAP_ROLL_OFF,
        1000,
        (spate_format)0,
        SPATE_RANGE_DEFAULT,
        SPATE_MATRIX_DEFAULT,
        SPATE_PRIMARIES_DEFAULT,
        0,
    };
    return params;
}

SPATE_API spate_status spate_convert(spate_context *context, const spate_image *src,
                                     const spate_image *dst, const spate_convert_params *params,
                                     spate_error *error);

/* The two may differ in type. NaN is no data: it is left out of its neighbours, and pads. */
SPATE_API spate_status spate_convert_array(spate_context *context, const spate_array *src,
                                           const spate_array *dst,
                                           const spate_convert_params *params, spate_error *error);

#endif
