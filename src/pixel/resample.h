/* Resizing any image, with Pillow's weights.
 *
 * Each component is filtered down its columns and then along its rows, as raw samples times their
 * alpha. Only the result is decoded to RGBA, and only if its format is another. Sums run from the
 * first tap to the last, so that every backend gives the same bytes.
 *
 * spate_resample() writes an image. For another ending, make a plan with spate_resampling_of() and
 * give it to resample_bands() in resample_rows.h, or to resample_tile() in resample.cuh. */
#ifndef SPATE_PIXEL_RESAMPLE_H
#define SPATE_PIXEL_RESAMPLE_H

#include <spate/convert.h>

#include "pixel/raw.h"
#include "pixel/recolor.h"

/* In pixels, with the frame's corner at 0. */
typedef struct spate_span {
    double start, length;
} spate_span;

typedef struct spate_geometry {
    spate_window crop;       /* of the source; nothing outside it is read */
    spate_span across, down; /* the part of the source that... */
    spate_window place;      /* ...is stretched over this part of the output */
    spate_filter filter;
    bool antialias;
    int field; /* 1 or 2 to resize one field of interlaced frames, and otherwise 0 */
} spate_geometry;

/* Puts `crop` into `box`, with Lanczos and antialiasing. `aspect` is how much wider the source's
 * pixels are than the output's. */
SPATE_EXTERN spate_geometry spate_geometry_of(spate_window crop, spate_window box,
                                              spate_resize_mode scaling, double aspect);

/* Fails if it shrinks by more than SPATE_MAX_SHRINK. */
SPATE_EXTERN spate_status spate_geometry_check(const spate_geometry *geometry, spate_error *error);

typedef enum spate_weights {
    SPATE_WEIGHTS_TRAPEZOID, /* nearest, linear and area */
    SPATE_WEIGHTS_CUBIC,
    SPATE_WEIGHTS_LANCZOS,
} spate_weights;

/* Where outputs lie among one axis of samples. Places have 32 bits of fraction, and sample k is at
 * k. */
typedef struct spate_axis {
    int64_t origin, step; /* of output 0, and to the next */
    int64_t reach;        /* of the filter, to either side */
    int first, last;      /* of the samples that may be read */
    int taps;
    spate_weights weights;
    float slope, height;
} spate_axis;

/* The samples that one output draws on. */
typedef struct spate_taps {
    int begin, end;
    float center; /* counted from `begin` */
} spate_taps;

SPATE_EXTERN spate_axis spate_axis_across(const spate_geometry *geometry, spate_grid from,
                                          int samples, spate_grid to);
SPATE_EXTERN spate_axis spate_axis_down(const spate_geometry *geometry, spate_grid from,
                                        int samples, spate_grid to);

SPATE_INLINE spate_taps spate_axis_taps(const spate_axis *axis, int output)
{
    const int64_t one = (int64_t)1 << 32;
    const int64_t lowest = axis->first * one - one / 2, highest = axis->last * one + one / 2 - 1;
    const int64_t place = axis->origin + output * axis->step;
    const int64_t center = place < lowest ? lowest : place > highest ? highest : place;
    const int start = (int)((center - axis->reach) >> 32) + 1;
    spate_taps taps = {spate_max(start, axis->first),
                       spate_min(start + axis->taps, axis->last + 1)};
    taps.center = spate_mul((float)(center - taps.begin * one), 0x1p-32f);
    return taps;
}

/* At least as many samples as so many neighbouring outputs draw on. */
SPATE_INLINE int spate_axis_span(const spate_axis *axis, int outputs)
{
    const int64_t span = (outputs * axis->step >> 32) + axis->taps + 1;
    return span > axis->last - axis->first ? axis->last - axis->first + 1 : (int)span;
}

/* Of a sample at this distance from the centre. Weights do not add up to 1. */
SPATE_INLINE float spate_axis_weight(const spate_axis *axis, spate_weights weights, float distance)
{
    if (weights == SPATE_WEIGHTS_TRAPEZOID)
        return spate_saturate(spate_fma(-fabsf(distance), axis->slope, axis->height));
    const float x = spate_mul(fabsf(distance), axis->slope);
    if (weights == SPATE_WEIGHTS_CUBIC) {
        const float beyond = spate_minf(x - 2, 0);
        return x < 1 ? spate_fma(spate_fma(1.5f, x, -2.5f), spate_mul(x, x), 1)
                     : spate_mul(spate_fma(-0.5f, x, 0.5f), spate_mul(beyond, beyond));
    }
    /* sinc(x) sinc(x / 3) is its zeros, times a polynomial that is within 1e-7. */
    const float t = spate_minf(spate_mul(x, x), 9);
    float rest = spate_fma(-4.65145944e-11f, t, 2.5413686e-09f);
    rest = spate_fma(rest, t, -7.12281842e-08f);
    rest = spate_fma(rest, t, 1.35930028e-06f);
    rest = spate_fma(rest, t, -1.88038879e-05f);
    rest = spate_fma(rest, t, 0.000181884501f);
    rest = spate_fma(rest, t, -0.00109716355f);
    rest = spate_fma(rest, t, 1 / 324.0f);
    return spate_mul(spate_mul(spate_mul(1 - t, 4 - t), spate_mul(9 - t, 9 - t)), rest);
}

typedef struct spate_resampled {
    spate_component source;
    spate_axis across, down;
} spate_resampled;

/* From the filtered samples of each channel, which are 0 where there is none, to RGBA. */
typedef struct spate_sample_decoding {
    bool has_alpha, is_premultiplied;
    float per_alpha;
    spate_rgb matrix[3], offset;
} spate_sample_decoding;

typedef struct spate_resampling {
    int count;
    spate_resampled components[SPATE_MAX_COMPONENTS];
    spate_window place; /* outside it, the output is the background */
    spate_sample_decoding decoding;
    spate_recolor recolor;
} spate_resampling;

SPATE_EXTERN spate_resampling spate_resampling_of(const spate_image *src,
                                                  const spate_geometry *geometry,
                                                  const spate_recolor *recolor);

SPATE_INLINE spate_rgba spate_decode_samples(const spate_sample_decoding *plan, spate_rgba samples)
{
    const spate_rgb x =
        rgb_scale(samples.rgb, plan->is_premultiplied ? spate_straighten(samples.alpha) : 1);
    const spate_rgba pixel = {
        {rgb_dot_onto(plan->offset.r, plan->matrix[0], x),
         rgb_dot_onto(plan->offset.g, plan->matrix[1], x),
         rgb_dot_onto(plan->offset.b, plan->matrix[2], x)},
        plan->has_alpha ? spate_saturate(spate_mul(samples.alpha, plan->per_alpha)) : 1};
    return pixel;
}

SPATE_INLINE bool spate_window_has(const spate_window *window, int x, int y)
{
    return ((unsigned)(x - window->x) < (unsigned)window->width) &
           ((unsigned)(y - window->y) < (unsigned)window->height);
}

SPATE_INLINE bool spate_window_meets(const spate_window *window, int x, int y, int width,
                                     int height)
{
    return spate_max(x, window->x) < spate_min(x + width, window->x + window->width) &&
           spate_max(y, window->y) < spate_min(y + height, window->y + window->height);
}

/* One component that keeps its format. */
typedef struct spate_rescaling {
    spate_raw_pair pair;
    spate_axis across, down;
    spate_window place; /* in its own samples */
} spate_rescaling;

/* From sums that are `unit` times too small. */
SPATE_INLINE spate_samples spate_rescaled(const spate_raw_pair *pair, spate_raw_shape shape,
                                          const float sums[4], float unit)
{
    const float alpha = spate_raw_leads_with_alpha(pair, shape) ? sums[0] : sums[3];
    return spate_raw_round(pair, shape, sums, unit, spate_mul(alpha, unit), true);
}

typedef struct spate_resample_kernels {
    spate_status (*run)(spate_context *context, const spate_resampling *plan,
                        const spate_color_view *dst, spate_error *error);
    spate_status (*rescale)(spate_context *context, const spate_rescaling *plan,
                            spate_error *error);
} spate_resample_kernels;

SPATE_DECLARE_KERNELS(resample, spate_resample_kernels);

/* Within a call. It writes all of `dst`, and on the CPU it uses the context's `scratch`. */
SPATE_EXTERN spate_status spate_resample(spate_context *context, const spate_image *src,
                                         const spate_image *dst, const spate_geometry *geometry,
                                         const spate_recolor *recolor, bool is_interlaced,
                                         spate_error *error);

#endif
