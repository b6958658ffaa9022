/* The last step of a tensor, which turns a resized pixel into values; and sampling without
 * antialiasing, which reads only the four samples around a point in each plane. */
#ifndef SPATE_OPS_TENSOR_H
#define SPATE_OPS_TENSOR_H

#include <spate/tensor.h>

#include "pixel/array.h"
#include "pixel/resample.h"

enum {
    SPATE_TENSOR_SOURCES = 8, /* in one launch */
    SPATE_TENSOR_ITEMS = 32,
};

typedef struct spate_tensor_output {
    void *data;
    spate_tensor_type type;
    int width, height, channels;
    int pixel_step, channel_step; /* in samples */
    spate_rgb pad;
    spate_rgba matrix[3]; /* from a colour to each value, with an offset in place of alpha */
} spate_tensor_output;

typedef struct spate_tensor_part {
    int source;
    spate_window from, to;  /* in the source, and in the item */
    float first_x, first_y; /* where the first pixel of `to` lies among those of the source */
    float step_x, step_y;
} spate_tensor_part;

typedef struct spate_tensor_plan {
    spate_tensor_output out;
    int count;
    spate_tensor_part parts[SPATE_TENSOR_ITEMS];
    spate_color_view sources[SPATE_TENSOR_SOURCES];
} spate_tensor_plan;

typedef struct spate_tensor_kernels {
    /* One plan for each of at most SPATE_TENSOR_ITEMS. */
    spate_status (*resample)(spate_context *context, const spate_tensor_output *out,
                             const spate_resampling *plans, int count, spate_error *error);
    /* Quicker, for the linear filter without antialiasing or a change of light. */
    spate_status (*sample)(spate_context *context, const spate_tensor_plan *plan,
                           spate_error *error);
} spate_tensor_kernels;

SPATE_DECLARE_KERNELS(tensor, spate_tensor_kernels);

/* The last step */

SPATE_INLINE spate_rgb spate_tensor_flatten(spate_rgb pad, spate_rgba pixel)
{
    return rgb_add(rgb_scale(pad, 1 - pixel.alpha), pixel.alpha, rgb_saturate(pixel.rgb));
}

SPATE_INLINE float spate_tensor_value(spate_rgba row, spate_rgb color)
{
    return rgb_dot_onto(row.alpha, row.rgb, color);
}

/* Of the pixel's first channel, in samples. */
SPATE_INLINE ptrdiff_t spate_tensor_index(const spate_tensor_output *out, int item, int x, int y)
{
    return item * (ptrdiff_t)(out->width * out->height * out->channels) +
           (ptrdiff_t)((y * out->width + x) * out->pixel_step);
}

SPATE_INLINE void spate_tensor_put(void *data, spate_tensor_type type, ptrdiff_t index, float value)
{
    if (type == SPATE_TENSOR_FLOAT32)
        ((float *)data)[index] = value;
    else if (type == SPATE_TENSOR_FLOAT16)
        ((uint16_t *)data)[index] = spate_float_to_half(value);
    else
        ((uint8_t *)data)[index] = (uint8_t)spate_round16(value);
}

/* Sampling */

/* Two neighbours along an axis, and the share of the second. */
typedef struct spate_tap {
    int first, second;
    float share;
} spate_tap;

/* `position` counts pixels, of which only `length` from `start` may be read. */
SPATE_INLINE spate_tap spate_tap_at(float position, int start, int length, int halved,
                                    bool is_cosited)
{
    const int last = (start + length - 1) >> halved;
    if (halved)
        position = spate_fma(position, 0.5f, is_cosited ? 0 : -0.25f);
    position = spate_minf(spate_maxf(position, (float)(start >> halved)), (float)last);
    const int first = (int)position;
    const spate_tap tap = {first, spate_min(first + 1, last), position - (float)first};
    return tap;
}

/* Each takes a column or a row of `to`, and whether the channel is chroma. */

SPATE_INLINE spate_tap spate_tap_across(const spate_tensor_part *part, const spate_color_view *view,
                                        int column, bool is_chroma)
{
    return spate_tap_at(spate_fma((float)column, part->step_x, part->first_x), part->from.x,
                        part->from.width, is_chroma ? view->halved_x : 0, view->is_cosited);
}

SPATE_INLINE spate_tap spate_tap_down(const spate_tensor_part *part, const spate_color_view *view,
                                      int row, bool is_chroma)
{
    return spate_tap_at(spate_fma((float)row, part->step_y, part->first_y), part->from.y,
                        part->from.height, is_chroma ? view->halved_y : 0, false);
}

/* The corners are in reading order. */
SPATE_INLINE float spate_bilinear(const float corners[4], float across, float down)
{
    const float upper = spate_fma(across, corners[1] - corners[0], corners[0]);
    const float lower = spate_fma(across, corners[3] - corners[2], corners[2]);
    return spate_fma(down, lower - upper, upper);
}

/* From interpolated samples, which were first multiplied by alpha if there is any. */
SPATE_INLINE spate_rgba spate_tensor_decode(const spate_color_view *view, bool has_alpha,
                                            spate_rgba samples)
{
    const float per_alpha = has_alpha ? spate_reciprocal(spate_maxf(samples.alpha, 1e-6f)) : 1;
    const spate_rgba pixel = {spate_color_decode(view, rgb_scale(samples.rgb, per_alpha)),
                              has_alpha ? spate_mul(samples.alpha, view->per_alpha) : 1};
    return pixel;
}

#endif
