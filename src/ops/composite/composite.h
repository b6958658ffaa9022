/* Layers are blended in the output's own levels, be those RGB or YUV, and rounded after each. So a
 * sample that a layer does not cover never changes, as it would on a trip through RGB. */
#ifndef SPATE_OPS_COMPOSITE_H
#define SPATE_OPS_COMPOSITE_H

#include <spate/composite.h>

#include "pixel/color.h"
#include "pixel/power.h"

enum {
    SPATE_LAYERS_IN_A_PASS = 8,
    SPATE_CHECKER_SIDE = 8,
    SPATE_CHECKER_PERIOD = 2 * SPATE_CHECKER_SIDE,
};

typedef enum spate_layer_kind {
    /* The first two have the output's format and colours, and cover whole samples of chroma. */
    SPATE_LAYER_COPIED,
    SPATE_LAYER_FADED,   /* every sample has the same weight */
    SPATE_LAYER_PACKED,  /* four samples in a pixel, which are no deeper than the output's */
    SPATE_LAYER_SHIFTED, /* the output's format, but not on its grid of chroma */
} spate_layer_kind;

typedef struct spate_layer_plan {
    spate_layer_kind kind;
    spate_operator blend;
    int x, y;                     /* of the image's corner in the frame */
    int left, top, right, bottom; /* of the part that shows */
    spate_channel channels[4];    /* as in a spate_color_view */
    int positions[4];
    int width, sample_bytes;
    bool is_opaque;  /* so every pixel's alpha is taken to be the highest */
    float opacity;   /* the option `alpha` */
    float per_alpha; /* from a pixel's alpha to its weight */
    /* From the samples to each channel of the output, with a biased offset in place of alpha.
     * Beside a deep output, 8-bit samples count 257 times. Packed RGB is in the order of memory. */
    spate_rgba matrix[3];
    float before, after;   /* for spate_chroma_mean() */
    bool has_same_samples; /* as the output */
    bool is_aligned;       /* for the GPU's vectors; its launcher sets this */
} spate_layer_plan;

typedef struct spate_composite_plan {
    spate_color_view dst;
    /* One period of each plane, in the checker's even and odd rows of squares. */
    uint32_t background[2][3][2 * SPATE_CHECKER_PERIOD];
    int count;
    spate_layer_plan layers[SPATE_LAYERS_IN_A_PASS];
} spate_composite_plan;

typedef struct spate_composite_kernels {
    /* A copied layer may be dst itself. */
    spate_status (*run)(spate_context *context, const spate_composite_plan *plan,
                        spate_error *error);
} spate_composite_kernels;

SPATE_DECLARE_KERNELS(composite, spate_composite_kernels);

/* A level plus this is a float whose low bits are the level, so arithmetic on it rounds to whole
 * levels. The functions below take the level under a layer so biased, and give the new one so. */
#define SPATE_LEVEL_BIAS 0x1p23f

SPATE_INLINE float spate_biased(uint32_t level)
{
    return spate_bits_float(level | 0x4b000000);
}

/* For 16-bit samples, both biased. */
SPATE_INLINE uint32_t spate_layer_fade(float below, float above, float weight)
{
    return spate_float_bits(spate_fma(weight, above - below, below));
}

/* For 8-bit samples the weight is an integer, in which this is 1. */
#define SPATE_FADE_ONE 32768

SPATE_INLINE int spate_fade_weight(float weight)
{
    return spate_clamp((int)spate_round16(spate_mul(weight, SPATE_FADE_ONE)), 1,
                       SPATE_FADE_ONE - 1);
}

typedef struct spate_coverage {
    float share; /* of the layer's colour in the result */
    float alpha;
} spate_coverage;

/* For an output with alpha. A colour that is hidden has no share, so it leaves no fringe. */
SPATE_INLINE spate_coverage spate_layer_cover(spate_operator blend, float weight, float below)
{
    const float over = spate_fma(below, 1 - weight, weight);
    const float share = spate_mul(weight, spate_reciprocal(spate_maxf(over, 1e-20f)));
    const spate_coverage result = {blend == SPATE_OPERATOR_SOURCE ? 1 : share,
                                   blend == SPATE_OPERATOR_SOURCE ? weight
                                   : blend == SPATE_OPERATOR_ADD  ? spate_minf(weight + below, 1)
                                                                  : over};
    return result;
}

/* One channel, from its row of the matrix and a pixel whose alpha is its share. */
SPATE_INLINE uint32_t spate_layer_level(spate_rgba row, spate_rgba pixel, float below)
{
    const float step = rgb_dot_onto(row.alpha - below, row.rgb, pixel.rgb);
    return spate_float_bits(spate_fma(pixel.alpha, step, below));
}

/* Halved chroma takes a mean of these: the premultiplied sum of a pixel and the one under it. */
SPATE_INLINE spate_rgba spate_layer_column(spate_rgba upper, spate_rgba lower)
{
    const spate_rgba sum = {rgb_add(rgb_scale(upper.rgb, upper.alpha), lower.alpha, lower.rgb),
                            upper.alpha + lower.alpha};
    return sum;
}

SPATE_INLINE uint32_t spate_layer_chroma(spate_rgba row, spate_rgba mean, float below)
{
    return spate_float_bits(
        below + rgb_dot_onto(spate_mul(row.alpha - below, mean.alpha), row.rgb, mean.rgb));
}

SPATE_INLINE bool spate_layer_covers(const spate_layer_plan *layer, int left, int top, int right,
                                     int bottom)
{
    return layer->left <= left && layer->top <= top && layer->right >= right &&
           layer->bottom >= bottom;
}

SPATE_INLINE bool spate_layer_hides(const spate_layer_plan *layer, int left, int top, int right,
                                    int bottom)
{
    return layer->kind == SPATE_LAYER_COPIED && spate_layer_covers(layer, left, top, right, bottom);
}

/* Cosited chroma in this even column draws on the column before only inside the layer. At its edge
 * it takes its own twice, so that nothing outside the layer changes. */
SPATE_INLINE bool spate_layer_reaches_left(const spate_layer_plan *layer, int x)
{
    return x > layer->left && x < layer->right;
}

/* The bytes of a plane's row that so many pixels take, which may be negative. */
SPATE_INLINE int spate_plane_bytes(const spate_color_view *view, int plane, int pixels)
{
    return (plane ? pixels >> view->halved_x : pixels) * view->channels[plane].step;
}

SPATE_INLINE uint8_t *spate_plane_start(const spate_channel *channels, const int *positions,
                                        int plane)
{
    return channels[plane].data - (plane ? 0 : positions[0]);
}

#endif
