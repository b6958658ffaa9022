/* Interpolating an image at any places, one component at a time and in its own format.
 *
 * A backend gathers each output's taps as raw samples, and spate_remap_blend() does
 * the arithmetic. */
#ifndef SPATE_PIXEL_REMAP_H
#define SPATE_PIXEL_REMAP_H

#include <spate/warp.h>

#include "pixel/raw.h"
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

SPATE_INLINE spate_point spate_locate(const spate_locator *self, spate_locating kind, float x,
                                      float y)
{
    const spate_point output = {x, y};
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

/* For a place that is not near, this is outside any image, but otherwise anything. */
SPATE_INLINE spate_footprint spate_footprint_near(spate_point p, int taps)
{
    spate_footprint self;
    self.x = spate_first_tap(p.x, taps, &self.fraction.x);
    self.y = spate_first_tap(p.y, taps, &self.fraction.y);
    return self;
}

SPATE_INLINE spate_footprint spate_footprint_at(spate_point p, int taps)
{
    const bool is_near = fabsf(p.x) + fabsf(p.y) < 0x1p22f;
    const spate_point near = {is_near ? p.x : 0, is_near ? p.y : 0};
    spate_footprint self = spate_footprint_near(near, taps);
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

typedef struct spate_remap_plan {
    spate_raw_pair pair;
    spate_locator locator;
} spate_remap_plan;

/* Whether every tap from x and y on has the border's colour. */
SPATE_INLINE bool spate_remap_is_outside(const spate_remap_plan *plan, int taps, int x, int y)
{
    return plan->locator.border == SPATE_WARP_BORDER_CONSTANT &&
           (x <= -taps || y <= -taps || x >= plan->pair.src.width || y >= plan->pair.src.height);
}

/* Interpolates `taps` rows of `taps` pixels. */
SPATE_INLINE spate_samples spate_remap_blend(const spate_raw_pair *pair, spate_raw_shape shape,
                                             int taps, const spate_samples *pixels,
                                             spate_point fraction)
{
    if (taps == 1)
        return pixels[0];
    float sums[4] = {0, 0, 0, 0}, coverage = 0;
    SPATE_UNROLL
    for (int j = 0; j < taps; j++) {
        const float down = spate_mul(spate_tap_weight(taps, j, fraction.y), SPATE_SAMPLE_LIFT);
        SPATE_UNROLL
        for (int i = 0; i < taps; i++) {
            const uint32_t *samples = pixels[j * taps + i].at;
            float weight = spate_mul(spate_tap_weight(taps, i, fraction.x), down);
            if (shape.is_weighted) {
                const uint32_t alpha =
                    spate_raw_leads_with_alpha(pair, shape) ? samples[0] : samples[3];
                weight = spate_mul(weight, (float)(int)alpha);
                coverage += weight;
            }
            SPATE_FOR_CHANNELS(c, shape)
                sums[c] = spate_fma(spate_sample_float(samples[c]), weight, sums[c]);
        }
    }
    return spate_raw_round(pair, shape, sums, SPATE_SAMPLE_DROP,
                           spate_mul(coverage, 1 / SPATE_SAMPLE_LIFT), taps == 4);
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
