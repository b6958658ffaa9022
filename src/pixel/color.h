/* Reading and writing any image as RGBA. The arithmetic is defined here. The CPU's loops in
 * color_rows.h and the GPU's patches in color.cuh follow it to the bit. */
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
    int positions[4];    /* of those that are in the first plane, in bytes from a pixel's start */
    spate_format format; /* 0 for no image */
    spate_pixel pixel;
    int width, height;
    int sample_bytes, shift; /* as in spate_scale */
    int halved_x, halved_y;  /* 1 where channels 1 and 2 are subsampled */
    int alignment;           /* a power of two that divides the address of every row */
    bool has_alpha, is_rgb;
    bool is_cosited; /* halved chroma lies on the first of its two pixels */
    float top;       /* the highest level */
    float per_alpha; /* its reciprocal */
    /* For an input, the share of the chroma sample before in an even pixel, and of the one after in
     * an odd. For an output, see spate_chroma_mean(). */
    float before, after;
    float far; /* an input's share of the farther row of 4:2:0 chroma: a quarter, or 0 */
    /* From samples to RGB for an input, and from RGB to levels for an output. */
    float neutral; /* is first taken from an input's chroma */
    spate_rgb matrix[3], offset;
} spate_color_view;

/* An image without data gives a view without a format. */
SPATE_EXTERN spate_color_view spate_color_reader(const spate_image *image);
SPATE_EXTERN spate_color_view spate_color_writer(const spate_image *image);

typedef struct spate_color_io {
    spate_color_view src[SPATE_MAX_INPUTS], dst;
    int field; /* 1 or 2 if the views are the even or the odd rows of a frame */
} spate_color_io;

SPATE_INLINE int spate_frame_row(const spate_color_io *io, int y)
{
    return io->field ? 2 * y + io->field - 1 : y;
}

/* A kernel of pixel/point.h, and a table that has only one. */
typedef spate_status spate_point_fn(spate_context *context, const spate_color_io *io,
                                    const void *plan, spate_error *error);
typedef struct spate_point_kernels {
    spate_point_fn *run;
} spate_point_kernels;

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

/* The low 16 bits are value * span + black, rounded once, as for spate_round16(). */
SPATE_INLINE uint32_t spate_color_quantize(float value, float span, float black)
{
    const float shifted = spate_fma(value, span, black + 8388608.0f);
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof(bits));
    return bits;
}

/* A channel of the colour whose chroma a sample stores, from the sums of two rows in its first
 * column and to either side. At an edge, or in 4:2:2, a pixel or a row is given twice. The weights
 * are powers of two, so the products are exact, fused or not. */
SPATE_INLINE float spate_chroma_mean(float before, float after, float left, float first,
                                     float right)
{
    return before * left + (0.25f * first + after * right);
}

/* spate_color_convert() without the terms that are zero for YUV. `grey` is its first two, and the
 * chroma is about neutral. */
SPATE_INLINE spate_rgb spate_color_from_yuv(const spate_color_view *view, float grey, float u,
                                            float v)
{
    const spate_rgb *m = view->matrix;
    return rgb_of(spate_fma(m[0].b, v, grey), spate_fma(m[1].b, v, spate_fma(m[1].g, u, grey)),
                  spate_fma(m[2].g, u, grey));
}

SPATE_INLINE uint8_t *spate_color_pixel_at(const spate_color_view *view, int x, int y)
{
    return spate_channel_at(&view->channels[0], x, y) - view->positions[0];
}

SPATE_INLINE spate_rgb spate_color_decode(const spate_color_view *view, spate_rgb samples)
{
    return spate_color_convert(
        view, rgb_of(samples.r, samples.g - view->neutral, samples.b - view->neutral));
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
    return (1 - view->far) * spate_color_sample(view, channel, column, near_y) +
           view->far * spate_color_sample(view, channel, column, far_y);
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
    pixel.rgb = spate_color_decode(view, pixel.rgb);
    return pixel;
}

#endif
