/* Interpolating an image at any places, one component at a time and in its own format.
 *
 * A backend gathers each output's taps as whole pixels of raw bytes, and spate_remap_blend() does
 * the arithmetic. */
#ifndef SPATE_PIXEL_REMAP_H
#define SPATE_PIXEL_REMAP_H

#include <spate/warp.h>

#include "pixel/components.h"
#include "pixel/power.h"
#include "pixel/samples.h"
#include "pixel/transform.h"

#define SPATE_LENS_TERMS 12

/* Where each pixel of the output comes from. Pixel k is centred at k. */
typedef struct spate_warping {
    spate_transform first;
    bool has_lens;
    float lens[SPATE_LENS_TERMS]; /* OpenCV's k1, k2, p1, p2, k3 to k6 and s1 to s4 */
    const spate_array *map;       /* in place of a lens, or NULL */
    spate_transform last;
    spate_filter filter;
    spate_warp_border border;
    spate_rgba color;
} spate_warping;

typedef enum spate_locating {
    SPATE_LOCATE_AFFINE,
    SPATE_LOCATE_PERSPECTIVE,
    SPATE_LOCATE_LENS,
    SPATE_LOCATE_MAP,
} spate_locating;

/* The same, between two grids of samples. */
typedef struct spate_locator {
    spate_locating kind;
    float first[3][3], last[3][3], lens[SPATE_LENS_TERMS];
    spate_array map;
    bool is_between; /* samples lie between the map's entries */
    int taps;        /* along each axis: 1, 2 or 4 */
    spate_warp_border border;
} spate_locator;

/* `from` and `to` are the grids across and down. */
SPATE_EXTERN spate_locator spate_locator_of(const spate_warping *warping, const spate_grid from[2],
                                            const spate_grid to[2]);

typedef struct spate_point {
    float x, y;
} spate_point;

SPATE_INLINE spate_point spate_project(const float m[3][3], spate_point p, bool is_affine)
{
    const float x = spate_fma(m[0][0], p.x, spate_fma(m[0][1], p.y, m[0][2]));
    const float y = spate_fma(m[1][0], p.x, spate_fma(m[1][1], p.y, m[1][2]));
    const float w = spate_fma(m[2][0], p.x, spate_fma(m[2][1], p.y, m[2][2]));
    const float scale = is_affine ? 1 : spate_reciprocal(w);
    const spate_point result = {spate_mul(x, scale), spate_mul(y, scale)};
    return result;
}

SPATE_INLINE spate_point spate_distort(const float k[SPATE_LENS_TERMS], spate_point p)
{
    const float xx = spate_mul(p.x, p.x), yy = spate_mul(p.y, p.y), xy = spate_mul(p.x, p.y);
    const float r2 = xx + yy;
    const float over = spate_fma(spate_fma(spate_fma(k[4], r2, k[1]), r2, k[0]), r2, 1);
    const float under = spate_fma(spate_fma(spate_fma(k[7], r2, k[6]), r2, k[5]), r2, 1);
    const float radial = spate_mul(over, spate_reciprocal(under));
    const float x = spate_fma(2 * k[2], xy, spate_mul(k[3], spate_fma(2, xx, r2)));
    const float y = spate_fma(2 * k[3], xy, spate_mul(k[2], spate_fma(2, yy, r2)));
    const spate_point result = {
        spate_fma(radial, p.x, spate_fma(spate_fma(k[9], r2, k[8]), r2, x)),
        spate_fma(radial, p.y, spate_fma(spate_fma(k[11], r2, k[10]), r2, y))};
    return result;
}

SPATE_INLINE spate_point spate_map_entry(const spate_array *map, float x, float y)
{
    const float *row = (const float *)((const uint8_t *)map->data +
                                       spate_min((int)y, map->height - 1) * map->stride);
    const float *entry = row + spate_min(2 * (int)x, map->width - 2);
    const spate_point result = {entry[0], entry[1]};
    return result;
}

SPATE_INLINE spate_point spate_locate(const spate_locator *self, spate_locating kind, int x, int y)
{
    const spate_point output = {(float)x, (float)y};
    const spate_point p =
        spate_project(self->first, output, kind == SPATE_LOCATE_AFFINE || kind == SPATE_LOCATE_MAP);
    if (kind == SPATE_LOCATE_LENS)
        return spate_project(self->last, spate_distort(self->lens, p), false);
    if (kind != SPATE_LOCATE_MAP)
        return p;
    spate_point entry = spate_map_entry(&self->map, p.x, p.y);
    if (self->is_between) {
        const spate_point next = spate_map_entry(&self->map, p.x + 0.5f, p.y + 0.5f);
        entry.x = 0.5f * (entry.x + next.x), entry.y = 0.5f * (entry.y + next.y);
    }
    return spate_project(self->last, entry, true);
}

/* The first tap of each axis, and how far the place is past the sample before it. */
typedef struct spate_footprint {
    int x, y;
    spate_point fraction;
} spate_footprint;

/* The x of a place that is NaN or very far off. Every border gives its colour there. */
#define SPATE_NOWHERE (-(1 << 23))

SPATE_INLINE int spate_first_tap(float place, int taps, float *fraction)
{
    /* The sum's last place is worth 1, so it holds the rounded place. */
#ifdef __CUDA_ARCH__
    const float shifted = taps == 1 ? place + 0x1.8p23f : __fadd_rd(place, 0x1.8p23f);
#else
    const float nearest = place + 0x1.8p23f;
    const float shifted = taps > 1 && nearest - 0x1.8p23f > place ? nearest - 1 : nearest;
#endif
    *fraction = place - (shifted - 0x1.8p23f);
    return (int)(spate_float_bits(shifted) - 0x4b400000 - (taps == 4));
}

SPATE_INLINE spate_footprint spate_footprint_at(spate_point p, int taps)
{
    const bool is_near = fabsf(p.x) + fabsf(p.y) < 0x1p22f;
    spate_footprint self;
    self.x = spate_first_tap(is_near ? p.x : 0, taps, &self.fraction.x);
    self.y = spate_first_tap(is_near ? p.y : 0, taps, &self.fraction.y);
    self.x = is_near ? self.x : SPATE_NOWHERE;
    return self;
}

/* The sample that stands for one at `index`, or -1 for the border's colour. */
SPATE_INLINE int spate_warp_index(spate_warp_border border, int index, int size)
{
    if ((unsigned)index < (unsigned)size)
        return index;
    if (border == SPATE_WARP_BORDER_CONSTANT || index < SPATE_NOWHERE / 2 - 4)
        return -1;
    if (border == SPATE_WARP_BORDER_REPLICATE || size == 1)
        return spate_clamp(index, 0, size - 1);
    const int repeats_edge = border == SPATE_WARP_BORDER_REFLECT;
    const int period = border == SPATE_WARP_BORDER_WRAP ? size : 2 * (size - 1 + repeats_edge);
    const int phase = (index % period + period) % period;
    return phase < size ? phase : period - phase - repeats_edge;
}

/* Of tap i. The cubic is OpenCV's, with a = -0.75. */
SPATE_INLINE float spate_tap_weight(int taps, int i, float fraction)
{
    const float near = i < taps / 2 ? fraction : 1 - fraction;
    const float far = i < taps / 2 ? 1 - fraction : fraction;
    if (taps < 4)
        return taps == 1 ? 1 : far;
    return i == 1 || i == 2 ? spate_fma(spate_fma(1.25f, near, -2.25f), spate_mul(near, near), 1)
                            : spate_mul(spate_mul(-0.75f, near), spate_mul(far, far));
}

/* The bytes of a component's pixel, from its first sample on. */
typedef struct spate_raw_pixel {
    uint32_t low, high;
} spate_raw_pixel;

/* What kernels are specialised on. */
typedef struct spate_pixel_shape {
    int channels, bytes, step;
    bool has_alpha;
} spate_pixel_shape;

/* Expands EACH(channels, bytes, step, has_alpha) for every shape that a component can have. */
#define SPATE_PIXEL_SHAPES(EACH) \
    EACH(1, 1, 1, false)         \
    EACH(2, 1, 1, false)         \
    EACH(3, 1, 1, false)         \
    EACH(4, 1, 1, false)         \
    EACH(4, 1, 1, true)          \
    EACH(1, 1, 2, false)         \
    EACH(2, 1, 2, false)         \
    EACH(1, 2, 2, false)         \
    EACH(2, 2, 2, false)         \
    EACH(4, 2, 2, true)

typedef struct spate_remap_plan {
    spate_locator locator;
    spate_component src, dst;
    bool has_alpha;
    int shift; /* as in a spate_color_view */
    spate_raw_pixel outside;
} spate_remap_plan;

SPATE_INLINE bool spate_remap_has_shape(const spate_remap_plan *plan, spate_pixel_shape shape)
{
    return plan->src.channels == shape.channels && plan->src.bytes == shape.bytes &&
           plan->src.step == shape.step && plan->has_alpha == shape.has_alpha;
}

SPATE_INLINE void spate_raw_add(spate_raw_pixel *pixel, int byte, uint32_t sample)
{
    pixel->low |= byte < 4 ? sample << 8 * (byte & 3) : 0;
    pixel->high |= byte < 4 ? 0 : sample << 8 * (byte & 3);
}

SPATE_INLINE uint32_t spate_raw_sample(spate_raw_pixel pixel, spate_pixel_shape shape, int channel)
{
    const int byte = channel * shape.step;
    return (byte < 4 ? pixel.low : pixel.high) >> 8 * (byte & 3) & ((1u << 8 * shape.bytes) - 1);
}

/* Whether every tap from x and y on has the border's colour. */
SPATE_INLINE bool spate_remap_is_outside(const spate_remap_plan *plan, int taps, int x, int y)
{
    return plan->locator.border == SPATE_WARP_BORDER_CONSTANT &&
           (x <= -taps || y <= -taps || x >= plan->src.width || y >= plan->src.height);
}

/* The slow way, for a tap that may be outside. */
SPATE_INLINE spate_raw_pixel spate_remap_fetch(const spate_remap_plan *plan,
                                               spate_pixel_shape shape, int x, int y)
{
    const int column = spate_warp_index(plan->locator.border, x, plan->src.width);
    const int row = spate_warp_index(plan->locator.border, y, plan->src.height);
    if (column < 0 || row < 0)
        return plan->outside;
    const uint8_t *samples = spate_component_at(&plan->src, column, row);
    spate_raw_pixel pixel = {0, 0};
    for (int c = 0; c < shape.channels; c++)
        spate_raw_add(&pixel, c * shape.step,
                      load_sample(samples, c * shape.step / shape.bytes, shape.bytes));
    return pixel;
}

/* Interpolates `taps` rows of `taps` pixels. Colours count by their alpha. */
SPATE_INLINE spate_raw_pixel spate_remap_blend(const spate_remap_plan *plan,
                                               spate_pixel_shape shape, int taps,
                                               const spate_raw_pixel *pixels, spate_point fraction)
{
    if (taps == 1)
        return pixels[0];
    const bool leads_with_alpha = shape.bytes == 1 && plan->src.roles[0] == 3;
    float sums[4] = {0, 0, 0, 0}, coverage = 0;
    SPATE_UNROLL
    for (int j = 0; j < taps; j++) {
        const float down = spate_mul(spate_tap_weight(taps, j, fraction.y), SPATE_SAMPLE_LIFT);
        SPATE_UNROLL
        for (int i = 0; i < taps; i++) {
            const spate_raw_pixel pixel = pixels[j * taps + i];
            float weight = spate_mul(spate_tap_weight(taps, i, fraction.x), down);
            if (shape.has_alpha) {
                const uint32_t alpha = leads_with_alpha ? spate_raw_sample(pixel, shape, 0)
                                                        : spate_raw_sample(pixel, shape, 3);
                weight = spate_mul(weight, (float)(int)alpha);
                coverage += weight;
            }
            SPATE_UNROLL
            for (int c = 0; c < shape.channels; c++)
                sums[c] = spate_fma(spate_sample_float(spate_raw_sample(pixel, shape, c)), weight,
                                    sums[c]);
        }
    }

    const int shift = shape.bytes == 2 && !shape.has_alpha ? plan->shift : 0;
    const float top = (float)(((1 << 8 * shape.bytes) - 1) >> shift);
    coverage = spate_mul(coverage, 1 / SPATE_SAMPLE_LIFT);
    const float scale = shape.has_alpha ? spate_reciprocal(spate_maxf(coverage, 1 / 1024.0f))
                                        : spate_bits_float((127 - shift) << 23);
    spate_raw_pixel result = {0, 0};
    SPATE_UNROLL
    for (int c = 0; c < shape.channels; c++) {
        const bool is_alpha = shape.has_alpha && (c == 0 || c == 3) && (c == 0) == leads_with_alpha;
        const float level =
            is_alpha ? coverage : spate_mul(sums[c], spate_mul(scale, SPATE_SAMPLE_DROP));
        const bool may_overshoot = taps == 4 || shift;
        spate_raw_add(&result, c * shape.step,
                      (may_overshoot ? spate_color_level(level, top) : spate_round16(level))
                          << shift);
    }
    return result;
}

typedef struct spate_remap_kernels {
    spate_status (*run)(spate_context *context, const spate_remap_plan *plan, spate_error *error);
} spate_remap_kernels;

SPATE_DECLARE_KERNELS(remap, spate_remap_kernels);

/* Within a call, between images of one format. Each field of interlaced ones is drawn from the same
 * field. */
SPATE_EXTERN spate_status spate_remap(spate_context *context, const spate_image *src,
                                      const spate_image *dst, const spate_warping *warping,
                                      bool is_interlaced, spate_error *error);

#endif
