/* Reading and writing any image as RGBA, a sample at a time. */
#ifndef SPATE_PIXEL_COLOR_H
#define SPATE_PIXEL_COLOR_H

#include "core/kernels.h"
#include "pixel/format.h"
#include "pixel/rgb.h"

typedef struct spate_channel {
    uint8_t *data;
    ptrdiff_t stride;
    int step; /* bytes from a sample to the next */
} spate_channel;

typedef struct spate_color_view {
    /* R, G, B or Y, U, V, or grey three times; then alpha or padding, if there is any. */
    spate_channel channels[4];
    spate_format format; /* 0 for no image */
    int width, height;
    int sample_bytes, shift; /* as in spate_scale */
    int halved_x, halved_y;  /* 1 where channels 1 and 2 are subsampled */
    bool has_alpha;
    float top;       /* the highest level */
    float per_alpha; /* its reciprocal */
    /* The share of the chroma sample before in an even pixel, and of the one after in an odd. */
    float before, after;
    /* From samples to RGB for an input, and from RGB to levels for an output. */
    spate_rgb matrix[3], offset;
} spate_color_view;

/* An image without data gives a view without a format. */
SPATE_EXTERN spate_color_view spate_color_reader(const spate_image *image);
SPATE_EXTERN spate_color_view spate_color_writer(const spate_image *image);

typedef struct spate_color_io {
    spate_color_view src[SPATE_MAX_INPUTS], dst;
} spate_color_io;

/* A kernel of pixel/point.h, and a table that has only one. */
typedef spate_status spate_point_fn(spate_context *context, const spate_color_io *io,
                                    const void *plan, spate_error *error);
typedef struct spate_point_kernels {
    spate_point_fn *run;
} spate_point_kernels;

/* The share of the farther row of 4:2:0 chroma. */
#define SPATE_FAR_ROW 0.25f

SPATE_INLINE uint8_t *spate_channel_at(const spate_channel *channel, int x, int y)
{
    return channel->data + y * channel->stride + (ptrdiff_t)x * channel->step;
}

SPATE_INLINE spate_rgb spate_color_convert(const spate_color_view *view, spate_rgb x)
{
    const spate_rgb *m = view->matrix;
    return rgb_of(rgb_dot_onto(view->offset.r, m[0], x), rgb_dot_onto(view->offset.g, m[1], x),
                  rgb_dot_onto(view->offset.b, m[2], x));
}

SPATE_INLINE uint32_t spate_color_level(float level, float top)
{
    return spate_round16(spate_minf(spate_maxf(level, 0), top));
}

/* The other chroma sample that a pixel draws on, along one axis of `size` pixels. */
SPATE_INLINE int spate_chroma_neighbour(int position, int size)
{
    return spate_clamp((position >> 1) + (position & 1 ? 1 : -1), 0, (size - 1) >> 1);
}

SPATE_INLINE float spate_color_sample(const spate_color_view *view, int channel, int x, int y)
{
    const uint8_t *address = spate_channel_at(&view->channels[channel], x, y);
    return (float)(view->sample_bytes == 1 ? *address : *(const uint16_t *)address);
}

SPATE_INLINE float spate_color_chroma_column(const spate_color_view *view, int channel, int column,
                                             int near_y, int far_y)
{
    /* Exact, fused or not, as all sums of quarters of samples are. */
    return (1 - SPATE_FAR_ROW) * spate_color_sample(view, channel, column, near_y) +
           SPATE_FAR_ROW * spate_color_sample(view, channel, column, far_y);
}

SPATE_INLINE float spate_color_chroma(const spate_color_view *view, int channel, int x, int y)
{
    const int near_y = y >> view->halved_y;
    const int far_y = view->halved_y ? spate_chroma_neighbour(y, view->height) : y;
    const float own = spate_color_chroma_column(view, channel, x >> 1, near_y, far_y);
    const float other = spate_color_chroma_column(
        view, channel, spate_chroma_neighbour(x, view->width), near_y, far_y);
    return own + (x & 1 ? view->after : view->before) * (other - own);
}

/* One branch, so that a GPU asks for all the samples before it waits for any. */
SPATE_INLINE spate_rgba spate_color_read(const spate_color_view *view, int x, int y)
{
    spate_rgba pixel = {{spate_color_sample(view, 0, x, y)}, 1};
    if (view->halved_x) {
        pixel.rgb.g = spate_color_chroma(view, 1, x, y);
        pixel.rgb.b = spate_color_chroma(view, 2, x, y);
    } else {
        pixel.rgb.g = spate_color_sample(view, 1, x, y);
        pixel.rgb.b = spate_color_sample(view, 2, x, y);
        if (view->has_alpha)
            pixel.alpha = spate_mul(spate_color_sample(view, 3, x, y), view->per_alpha);
    }
    pixel.rgb = spate_color_convert(view, pixel.rgb);
    return pixel;
}

#endif
