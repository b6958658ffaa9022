/* Pictures as the input of a neural network. */
#ifndef SPATE_TENSOR_H
#define SPATE_TENSOR_H

#include <spate/convert.h>

#define SPATE_TENSOR_MAX_SIDE 8192

typedef enum spate_tensor_color {
    SPATE_TENSOR_RGB,
    SPATE_TENSOR_BGR,
    SPATE_TENSOR_GRAY, /* one channel, with the weights of BT.601 */
} spate_tensor_color;

typedef enum spate_tensor_layout {
    SPATE_TENSOR_NCHW,
    SPATE_TENSOR_NHWC,
} spate_tensor_layout;

typedef enum spate_tensor_type {
    SPATE_TENSOR_FLOAT32,
    SPATE_TENSOR_FLOAT16,
    SPATE_TENSOR_UINT8, /* 0 to 255, with no scale, mean or std */
} spate_tensor_type;

typedef struct spate_tensor_params {
    uint32_t struct_size;
    int crop_left, crop_top, crop_right, crop_bottom; /* For items with no region. Default: 0. */
    spate_size size;        /* Each side is 1 to SPATE_TENSOR_MAX_SIDE. Default: 224x224. */
    spate_resize_mode mode; /* Default: stretch. */
    spate_filter filter;    /* Default: linear. */
    int no_antialias; /* 1 does not widen the filter when shrinking, as in OpenCV. Default: 0. */
    int background;   /* 0xRRGGBB of bars, and behind what is transparent. Default: 0. */
    spate_tensor_color color;   /* Default: RGB. */
    spate_tensor_layout layout; /* Default: NCHW. */
    spate_tensor_type type;     /* Default: float32. */
    /* A value is (scale * level - mean) / std, where levels run from 0 to 1. A list has no number,
     * one, or one for each channel in the tensor's order. Defaults: 1, and none. */
    float scale;
    spate_numbers mean, std;
} spate_tensor_params;

static inline spate_tensor_params spate_tensor_defaults(void)
{
    const spate_tensor_params params = {sizeof(params),
                                        0,
                                        0,
                                        0,
                                        0,
                                        {224, 224},
                                        SPATE_RESIZE_STRETCH,
                                        SPATE_FILTER_LINEAR,
                                        0,
                                        0,
                                        SPATE_TENSOR_RGB,
                                        SPATE_TENSOR_NCHW,
                                        SPATE_TENSOR_FLOAT32,
                                        1,
                                        {0, {0}},
                                        {0, {0}}};
    return params;
}

/* The fields of an interlaced frame show two times, so an item takes one of them. */
typedef enum spate_tensor_field {
    SPATE_TENSOR_PROGRESSIVE,
    SPATE_TENSOR_TOP_FIELD,
    SPATE_TENSOR_BOTTOM_FIELD,
} spate_tensor_field;

/* One picture of a batch. */
typedef struct spate_tensor_item {
    const spate_image *image;
    spate_window region; /* inside the image, or all zeros for the whole */
    double pixel_aspect; /* width over height, or 0 for 1; fit and fill keep the shape it gives */
    spate_tensor_field field; /* the region and the mapping are still in the frame's pixels */
} spate_tensor_item;

/* The point (x, y) of an item is (offset_x + scale_x * x, offset_y + scale_y * y) in its image. In
 * both, (0, 0) is the top left corner of the first pixel. */
typedef struct spate_tensor_mapping {
    double offset_x, offset_y, scale_x, scale_y;
} spate_tensor_mapping;

static inline int spate_tensor_channels(const spate_tensor_params *params)
{
    return params->color == SPATE_TENSOR_GRAY ? 1 : 3;
}

static inline size_t spate_tensor_sample_size(const spate_tensor_params *params)
{
    return params->type == SPATE_TENSOR_FLOAT32 ? 4 : params->type == SPATE_TENSOR_FLOAT16 ? 2 : 1;
}

/* In bytes. Items follow each other with no padding. */
static inline size_t spate_tensor_item_size(const spate_tensor_params *params)
{
    return (size_t)params->size.width * (size_t)params->size.height *
           (size_t)spate_tensor_channels(params) * spate_tensor_sample_size(params);
}

/* Fills `dst`, which has room for `count` items and is aligned to a sample. The images have any
 * sizes and formats. `mappings` gets one for each item, and may be NULL, as may params. */
SPATE_API spate_status spate_tensor(spate_context *context, const spate_tensor_item *items,
                                    int count, void *dst, spate_memory dst_memory,
                                    const spate_tensor_params *params,
                                    spate_tensor_mapping *mappings, spate_error *error);

#endif
