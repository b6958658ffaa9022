/* One frame from two of its format, sample by sample. */
#ifndef SPATE_OPS_FILTERS_COMBINE_H
#define SPATE_OPS_FILTERS_COMBINE_H

#include "core/kernels.h"
#include "pixel/format.h"

/* How much brighter a is than b, as a picture with no chroma and with a's alpha. */
SPATE_EXTERN spate_status spate_subtract(spate_context *context, const spate_image *a,
                                         const spate_image *b, const spate_image *dst,
                                         spate_error *error);

/* a + amount (a - b), with a's alpha. It overshoots no farther than the ends of the range. */
SPATE_EXTERN spate_status spate_sharpen(spate_context *context, const spate_image *a,
                                        const spate_image *b, const spate_image *dst, float amount,
                                        spate_error *error);

/* The greater or the lesser of each pair of samples. */
SPATE_EXTERN spate_status spate_merge(spate_context *context, const spate_image *a,
                                      const spate_image *b, const spate_image *dst, bool is_max,
                                      spate_error *error);

typedef enum spate_combination {
    SPATE_SUBTRACT,
    SPATE_SHARPEN,
    SPATE_LESSER,
    SPATE_GREATER,
} spate_combination;

/* For one channel, in samples. */
typedef struct spate_channel_rule {
    uint16_t low, high; /* a difference starts from the first */
    uint16_t kept;      /* all ones if the result is a's sample */
} spate_channel_rule;

/* For a colour, whether that is chroma or not. */
SPATE_EXTERN spate_channel_rule spate_channel_rule_of(const spate_image *image,
                                                      spate_combination combination,
                                                      bool is_chroma);

typedef struct spate_combine_plan {
    spate_combination combination;
    spate_plane a, b, dst;
    int bytes, shift;
    float amount;
    spate_channel_rule rules[4]; /* repeat along a row */
} spate_combine_plan;

SPATE_INLINE uint16_t spate_combine(spate_combination combination, spate_channel_rule rule,
                                    float amount, int shift, uint16_t a, uint16_t b)
{
    const uint16_t lesser = a < b ? a : b, greater = a < b ? b : a;
    if (combination == SPATE_LESSER || combination == SPATE_GREATER)
        return combination == SPATE_LESSER ? lesser : greater;

    uint16_t result;
    if (combination == SPATE_SUBTRACT) {
        const uint16_t difference = (uint16_t)(a - lesser), span = (uint16_t)(rule.high - rule.low);
        result = (uint16_t)(rule.low + (difference < span ? difference : span));
    } else {
        const float level = spate_fma(amount, (float)((a >> shift) - (b >> shift)), a >> shift);
        const float low = (float)(spate_min(rule.low, a) >> shift);
        const float high = (float)(spate_max(rule.high, a) >> shift);
        result = (uint16_t)(spate_round16(spate_minf(spate_maxf(level, low), high)) << shift);
    }
    return (uint16_t)(result ^ ((result ^ a) & rule.kept));
}

typedef struct spate_combine_kernels {
    spate_status (*run)(spate_context *context, const spate_combine_plan *plan, spate_error *error);
} spate_combine_kernels;

SPATE_DECLARE_KERNELS(combine, spate_combine_kernels);

#endif
