/* A component's pixels as they are stored, for kernels whose output has the input's format. */
#ifndef SPATE_PIXEL_RAW_H
#define SPATE_PIXEL_RAW_H

#include "pixel/components.h"
#include "pixel/power.h"
#include "pixel/samples.h"

/* In the order of memory. Of one that is to be stored, only the low 16 bits count. */
typedef struct spate_samples {
    uint32_t at[4];
} spate_samples;

/* What kernels are specialised on. */
typedef struct spate_raw_shape {
    int channels, bytes, step;
    bool is_weighted; /* colours count by their alpha */
} spate_raw_shape;

/* The count is fixed so that the loop is unrolled even before the shape is known. */
#define SPATE_FOR_CHANNELS(c, shape) \
    SPATE_UNROLL                     \
    for (int c = 0; c < 4; c++)      \
        if (c < (shape).channels)

/* Expands EACH(channels, bytes, step, is_weighted) for every shape that a component can have. */
#define SPATE_RAW_SHAPES(EACH) \
    EACH(1, 1, 1, false)       \
    EACH(2, 1, 1, false)       \
    EACH(3, 1, 1, false)       \
    EACH(4, 1, 1, false)       \
    EACH(4, 1, 1, true)        \
    EACH(1, 1, 2, false)       \
    EACH(2, 1, 2, false)       \
    EACH(1, 2, 2, false)       \
    EACH(2, 2, 2, false)       \
    EACH(4, 2, 2, false)       \
    EACH(4, 2, 2, true)

/* One component of an input and of an output. */
typedef struct spate_raw_pair {
    spate_component src, dst;
    bool is_weighted;
    bool follows;          /* another component of the same call, which it need not wait for */
    int shift;             /* as in a spate_color_view */
    spate_samples outside; /* the colour of what has no input */
} spate_raw_pair;

/* For images of one format. Returns how many there are; see spate_image_components(). */
SPATE_EXTERN int spate_raw_pairs(const spate_image *src, const spate_image *dst, int field,
                                 spate_rgba outside, spate_raw_pair pairs[SPATE_MAX_COMPONENTS]);

SPATE_INLINE bool spate_raw_has_shape(const spate_raw_pair *pair, spate_raw_shape shape)
{
    return pair->src.channels == shape.channels && pair->src.bytes == shape.bytes &&
           pair->src.step == shape.step && pair->is_weighted == shape.is_weighted;
}

SPATE_INLINE bool spate_raw_leads_with_alpha(const spate_raw_pair *pair, spate_raw_shape shape)
{
    return shape.bytes == 1 && pair->src.roles[0] == 3;
}

SPATE_INLINE spate_samples spate_raw_load(const uint8_t *address, spate_raw_shape shape)
{
    spate_samples pixel = {{0, 0, 0, 0}};
    SPATE_FOR_CHANNELS(c, shape)
        pixel.at[c] = load_sample(address, c * shape.step / shape.bytes, shape.bytes);
    return pixel;
}

/* Rounds filtered samples, each of which is its sum times `unit`. If they are weighted, `coverage`
 * is the filtered alpha, and the sum in its place is not used. */
SPATE_INLINE spate_samples spate_raw_round(const spate_raw_pair *pair, spate_raw_shape shape,
                                           const float sums[4], float unit, float coverage,
                                           bool may_overshoot)
{
    const int shift = shape.bytes == 2 && shape.channels < 4 ? pair->shift : 0;
    const float top = (float)(((1 << 8 * shape.bytes) - 1) >> shift);
    const float scale = spate_mul(unit, shape.is_weighted ? spate_straighten(coverage)
                                                          : spate_bits_float((127u - shift) << 23));
    spate_samples pixel = {{0, 0, 0, 0}};
    SPATE_FOR_CHANNELS(c, shape) {
        const bool is_alpha =
            shape.is_weighted && c % 3 == 0 && (c == 0) == spate_raw_leads_with_alpha(pair, shape);
        float level = spate_fma(is_alpha ? coverage : sums[c], is_alpha ? 1 : scale, 0x1p23f);
        if (may_overshoot || shift)
            level = spate_minf(spate_maxf(level, 0x1p23f), 0x1p23f + top);
        pixel.at[c] = spate_float_bits(level) << shift;
    }
    return pixel;
}

/* The bytes of a pixel, from its first sample on. */
typedef struct spate_raw_words {
    uint32_t low, high;
} spate_raw_words;

SPATE_INLINE spate_raw_words spate_raw_pack(spate_samples pixel, spate_raw_shape shape)
{
    spate_raw_words words = {0, 0};
    SPATE_FOR_CHANNELS(c, shape) {
        const int byte = c * shape.step;
        const uint32_t bits = (pixel.at[c] & ((1u << 8 * shape.bytes) - 1)) << 8 * (byte & 3);
        words.low |= byte < 4 ? bits : 0;
        words.high |= byte < 4 ? 0 : bits;
    }
    return words;
}

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses count of the runs. */
SPATE_INLINE spate_samples spate_raw_unpack(spate_raw_words words, spate_raw_shape shape)
{
    spate_samples pixel = {{0, 0, 0, 0}};
    SPATE_FOR_CHANNELS(c, shape) {
        const int byte = c * shape.step;
        pixel.at[c] =
            (byte < 4 ? words.low : words.high) >> 8 * (byte & 3) & ((1u << 8 * shape.bytes) - 1);
    }
    return pixel;
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

#endif
