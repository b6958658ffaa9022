/* Gaussian and box filters of pictures, in integers: across, and then down. */
#ifndef SPATE_OPS_FILTERS_CONVOLVE_H
#define SPATE_OPS_FILTERS_CONVOLVE_H

#include "ops/filters/layers.h"

#define SPATE_MAX_RADIUS 256
/* Past this radius, a box may round an opaque colour differently when it divides by alpha. */
#define SPATE_EXACT_BOX 50

/* In pixels of the frame. */
typedef struct spate_smoothing {
    double sigma; /* or 0 for a box */
    int radius;
    spate_border border;
    bool is_fine;          /* weights have 16 bits even if samples have 8; not with alpha */
    const double *weights; /* or NULL; at full scale, in place of those of sigma */
} spate_smoothing;

/* The Gaussian that OpenCV makes of a deviation, for samples of so many bytes. */
SPATE_EXTERN spate_smoothing spate_gaussian(double sigma, int bytes);

/* And the one that it makes of an odd size. */
SPATE_EXTERN spate_smoothing spate_gaussian_of_size(int size);

/* Fills in weights that sum to 1, by distance from the centre, for samples that are 1 << scale
 * pixels apart. Returns the radius. */
SPATE_EXTERN int spate_smoothing_weights(const spate_smoothing *smoothing, int scale,
                                         double *weights);

/* Colours count by their alpha. */
SPATE_EXTERN spate_status spate_convolve(spate_context *context, const spate_filter_layers *layers,
                                         spate_smoothing smoothing, spate_error *error);

/* A power of two, unless it has a reciprocal, as a box's does. */
typedef struct spate_divisor {
    int shift;
    float reciprocal;
} spate_divisor;

typedef struct spate_divisors {
    spate_divisor across; /* leaves 16 bits */
    spate_divisor down;   /* leaves levels */
} spate_divisors;

typedef struct spate_taps {
    int radius;
    uint32_t total;
    uint16_t weights[SPATE_MAX_RADIUS + 1]; /* each below 256, unless the plan is fine */
} spate_taps;

typedef struct spate_convolve_plan {
    spate_taps taps[SPATE_SCALES];
    /* For each layer, without premultiplying and with it. If `may_skip_alpha`, opaque pixels give
     * the same result both ways, and the first is the quicker. */
    spate_divisors plain[SPATE_MAX_LAYERS], weighed[SPATE_MAX_LAYERS];
    spate_border border;
    bool is_fine, is_box, may_skip_alpha;
} spate_convolve_plan;

SPATE_EXTERN spate_convolve_plan spate_convolve_plan_of(const spate_filter_layers *layers,
                                                        spate_smoothing smoothing);

/* To the nearest. */
SPATE_INLINE uint32_t spate_divide(uint32_t sum, spate_divisor by)
{
    return by.reciprocal != 0 ? spate_round16(spate_mul((float)(int32_t)sum, by.reciprocal))
                              : (sum + (1u << by.shift >> 1)) >> by.shift;
}

/* As 16 bits. An opaque colour is only shifted, and alpha itself counts as a white one. */
SPATE_INLINE uint32_t spate_premultiply(uint32_t color, uint32_t alpha, int bytes)
{
    const uint32_t product = color * alpha + 0x8000;
    return bytes == 1 ? (color * alpha * 257 + 255) >> 8 : (product + (product >> 16)) >> 16;
}

/* What undoes that, from the second pass's sum for alpha. */
SPATE_INLINE float spate_alpha_gain(uint32_t alpha_sum, int bytes)
{
    const float share = spate_mul((float)alpha_sum, bytes == 1 ? 1.0f / 255 : 1.0f / 65535);
    return spate_reciprocal(spate_maxf(share, 0x1p-16f));
}

/* No colour's sum exceeds alpha's, so this cannot overflow. Floats would round an opaque colour of
 * 16 bits twice. */
SPATE_INLINE uint32_t spate_unpremultiply(uint32_t sum, uint32_t alpha, float gain,
                                          spate_divisor by, int bytes)
{
    const uint32_t color = (uint32_t)(int32_t)spate_fma((float)sum, gain, 0.5f);
    return bytes == 2 && alpha == 65535 ? spate_divide(sum, by) : color;
}

typedef struct spate_convolve_kernels {
    spate_status (*run)(spate_context *context, const spate_filter_layers *layers,
                        const spate_convolve_plan *plan, spate_error *error);
} spate_convolve_kernels;

SPATE_DECLARE_KERNELS(convolve, spate_convolve_kernels);

#endif
