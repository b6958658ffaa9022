/* Every mode counts luma in tiles, turns each tile's counts into a table, and looks pixels up.
 * Only CLAHE has more than one tile. */
#ifndef SPATE_OPS_LEVELS_H
#define SPATE_OPS_LEVELS_H

#include <spate/levels.h>

#include "ops/histogram/histogram.h"

enum {
    SPATE_LEVELS_MOST_TILES = 32, /* across */
};

typedef struct spate_levels_plan {
    spate_histogram_plan histogram;
    spate_levels_mode mode;
    uint32_t area, limit;         /* pixels in a tile, and the most that a bin keeps */
    uint32_t low_rank, high_rank; /* of the pixels that become black and white, from 1 */
    spate_scale scale;
    float kept;      /* the share of `smoothed` that stays; with 0 it is not read */
    float *smoothed; /* the tables before rounding */
    uint16_t *tables;
    float per_column, per_row; /* tiles */
} spate_levels_plan;

/* What a tile's table depends on, besides the running sum of its limited counts. */
typedef struct spate_levels_summary {
    uint32_t total;
    int low, high;
    uint32_t up_to_low;
} spate_levels_summary;

/* Notes whether a rank falls in this bin, which takes the running sum from `before` to `after`. */
SPATE_INLINE void spate_levels_note(const spate_levels_plan *plan, spate_levels_summary *summary,
                                    int bin, uint32_t before, uint32_t after)
{
    if (before < plan->low_rank && plan->low_rank <= after) {
        summary->low = bin;
        summary->up_to_low = after;
    }
    if (before < plan->high_rank && plan->high_rank <= after)
        summary->high = bin;
}

SPATE_INLINE uint32_t spate_levels_limited(const spate_levels_plan *plan, uint32_t count)
{
    return count < plan->limit ? count : plan->limit;
}

/* From 0 to the span, before smoothing and rounding. */
SPATE_INLINE float spate_levels_target(const spate_levels_plan *plan,
                                       const spate_levels_summary *summary, int bin, uint32_t sum)
{
    const float span = (float)plan->scale.span;
    if (plan->mode == SPATE_LEVELS_CLAHE) {
        /* What the limit cut off is shared evenly, and the remainder one to every few bins. */
        const uint32_t bins = (uint32_t)plan->histogram.bins, excess = plan->area - summary->total;
        const uint32_t rest = excess % bins, reached = rest ? (uint32_t)bin / (bins / rest) + 1 : 0;
        sum += excess / bins * ((uint32_t)bin + 1) + (reached < rest ? reached : rest);
        return spate_mul((float)sum, span / (float)plan->area);
    }
    if (summary->low >= summary->high)
        return (float)(bin - plan->scale.black);
    if (bin <= summary->low)
        return 0;
    if (plan->mode == SPATE_LEVELS_EQUALIZE)
        return spate_mul((float)(sum - summary->up_to_low),
                         span / (float)(plan->area - summary->up_to_low));
    return spate_minf((float)(bin - summary->low) * span / (float)(summary->high - summary->low),
                      span);
}

SPATE_INLINE void spate_levels_enter(const spate_levels_plan *plan,
                                     const spate_levels_summary *summary, int tile, int bin,
                                     uint32_t sum)
{
    const int index = tile * plan->histogram.bins + bin;
    float level = spate_levels_target(plan, summary, bin, sum);
    if (plan->kept > 0)
        level += spate_mul(plan->kept, plan->smoothed[index] - level);
    plan->smoothed[index] = level;
    plan->tables[index] = (uint16_t)(plan->scale.black + (int)rintf(level));
}

/* From the plan's mode and area, with no limit. */
SPATE_INLINE void spate_levels_set_ranks(spate_levels_plan *plan, float low_percentile,
                                         float high_percentile)
{
    const double area = plan->area;
    const bool stretches = plan->mode == SPATE_LEVELS_STRETCH;
    plan->limit = plan->area;
    plan->low_rank = stretches ? (uint32_t)(low_percentile * area / 100) + 1 : 1;
    plan->high_rank = stretches ? (uint32_t)ceil(high_percentile * area / 100) : plan->area;
}

/* The two tiles whose centres lie either side of a pixel, along one axis. */
typedef struct spate_levels_between {
    int first, second;
    float share; /* of the second */
} spate_levels_between;

SPATE_INLINE spate_levels_between spate_levels_locate(int position, float per_pixel, int tiles)
{
    const float place = spate_mul((float)position, per_pixel) - 0.5f;
    const int tile = place < 0 ? -1 : (int)place;
    const spate_levels_between between = {spate_max(tile, 0), spate_min(tile + 1, tiles - 1),
                                          place - (float)tile};
    return between;
}

/* Of one bin, in the tables of the four tiles about a pixel. */
typedef struct spate_levels_corners {
    uint16_t upper_left, upper_right, lower_left, lower_right;
} spate_levels_corners;

SPATE_INLINE spate_levels_corners spate_levels_look_up(const spate_levels_plan *plan, uint32_t bin,
                                                       spate_levels_between x,
                                                       spate_levels_between y)
{
    const int bins = plan->histogram.bins, pitch = plan->histogram.tiles * bins;
    const uint16_t *above = &plan->tables[y.first * pitch + (int)bin];
    const uint16_t *below = &plan->tables[y.second * pitch + (int)bin];
    const int left = x.first * bins, right = x.second * bins;
    const spate_levels_corners corners = {above[left], above[right], below[left], below[right]};
    return corners;
}

/* Rounded as OpenCV's is. */
SPATE_INLINE float spate_levels_mix(float from, float to, float share)
{
    return spate_mul(from, 1 - share) + spate_mul(to, share);
}

SPATE_INLINE uint32_t spate_levels_blend(spate_levels_corners at, float across, float down)
{
    return spate_round16(spate_levels_mix(spate_levels_mix(at.upper_left, at.upper_right, across),
                                          spate_levels_mix(at.lower_left, at.lower_right, across),
                                          down));
}

/* A colour that gets a new luma keeps its differences from grey, times this gain. The gain is 1,
 * or less where a channel would clip and so change the hue. */
SPATE_INLINE float spate_relight_gain(float lowest, float highest, float luma, float target,
                                      float white)
{
    const float up = highest - luma, down = luma - lowest;
    return spate_minf(up > white - target ? (white - target) / up : 1,
                      down > target ? target / down : 1);
}

SPATE_INLINE uint32_t spate_relight(float sample, float luma, float target, float gain)
{
    return spate_round16(spate_maxf(target + spate_mul(sample - luma, gain), 0));
}

typedef struct spate_levels_kernels {
    spate_status (*make_tables)(spate_context *context, const spate_levels_plan *plan,
                                spate_error *error);
    spate_status (*apply)(spate_context *context, const spate_luma_io *io,
                          const spate_levels_plan *plan, spate_error *error);
} spate_levels_kernels;

SPATE_DECLARE_KERNELS(levels, spate_levels_kernels);

#endif
