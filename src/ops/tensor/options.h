#ifndef SPATE_OPS_TENSOR_OPTIONS_H
#define SPATE_OPS_TENSOR_OPTIONS_H

#include <spate/tensor.h>

#include "core/options.h"
#include "ops/resizing.h"

static const char *const spate_tensor_colors[] = {"rgb", "bgr", "gray", NULL};
static const char *const spate_tensor_layouts[] = {"nchw", "nhwc", NULL};
static const char *const spate_tensor_types[] = {"float32", "float16", "uint8", NULL};

/* For the table of any struct that starts with a spate_tensor_params. */
/* clang-format off */
#define SPATE_TENSOR_OPTIONS                                                                     \
    {"crop-left", "Columns to cut off the left",                                                 \
     SPATE_INT(spate_tensor_params, crop_left, 0, SPATE_MAX_SIDE)},                              \
    {"crop-top", "Rows to cut off the top",                                                      \
     SPATE_INT(spate_tensor_params, crop_top, 0, SPATE_MAX_SIDE)},                               \
    {"crop-right", "Columns to cut off the right",                                               \
     SPATE_INT(spate_tensor_params, crop_right, 0, SPATE_MAX_SIDE)},                             \
    {"crop-bottom", "Rows to cut off the bottom",                                                \
     SPATE_INT(spate_tensor_params, crop_bottom, 0, SPATE_MAX_SIDE)},                            \
    {"size", "Of each item; 224x224 unless it is set", SPATE_SIZE(spate_tensor_params, size)},   \
    {"mode", "For a picture of another shape; fit makes a letterbox",                            \
     SPATE_CHOICE(spate_tensor_params, mode, spate_resize_mode_names)},                              \
    {"filter", "For resizing", SPATE_CHOICE(spate_tensor_params, filter, spate_filter_names)},   \
    {"no-antialias", "Do not widen the filter when shrinking, as in OpenCV",                     \
     SPATE_SWITCH(spate_tensor_params, no_antialias)},                                           \
    {"background", "Of a letterbox's bars, and behind what is transparent",                      \
     SPATE_COLOR(spate_tensor_params, background)},                                              \
    {"color", "The channels and their order",                                                    \
     SPATE_CHOICE(spate_tensor_params, color, spate_tensor_colors)},                             \
    {"layout", "The order of the axes",                                                          \
     SPATE_CHOICE(spate_tensor_params, layout, spate_tensor_layouts)},                           \
    {"type", "Of the values", SPATE_CHOICE(spate_tensor_params, type, spate_tensor_types)},      \
    {"scale", "The value of white, before mean and std are applied",                             \
     SPATE_FLOAT(spate_tensor_params, scale, 0.001, 65535)},                                     \
    {"mean", "To subtract: one number, or one for each channel in the tensor's order",           \
     SPATE_NUMBERS(spate_tensor_params, mean, "A,B,C")},                                         \
    {"std", "To divide by: one standard deviation, or one for each channel",                     \
     SPATE_NUMBERS(spate_tensor_params, std, "A,B,C")}
/* clang-format on */

extern const spate_schema spate_tensor_schema;
spate_status spate_tensor_check(const void *data, spate_error *error);

static inline bool spate_tensor_crops(const spate_tensor_params *params)
{
    return params->crop_left || params->crop_top || params->crop_right || params->crop_bottom;
}

/* A channel's mean or std. */
static inline float spate_tensor_number(const spate_numbers *list, int channel, float absent)
{
    return list->count ? list->at[channel % list->count] : absent;
}

/* The part of a region that is in the image. A side of it is 0 if there is none. */
spate_window spate_tensor_clip(int64_t x, int64_t y, int64_t width, int64_t height,
                               const spate_image *image);

/* What the crop options leave of the image, which must be something. */
spate_status spate_tensor_crop(const spate_tensor_params *params, const spate_image *image,
                               spate_window *left, spate_error *error);

#endif
