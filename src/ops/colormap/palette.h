/* Making a palette from a ramp, a contrast and statistics, in three steps. The items of a step are
 * independent, so a GPU makes it without the host seeing the statistics. */
#ifndef SPATE_COLORMAP_PALETTE_H
#define SPATE_COLORMAP_PALETTE_H

#include <float.h>
#include <spate/colormap.h>

#include "ops/levels/levels.h"

enum {
    SPATE_RAMP_STOPS = 9,
    SPATE_CHUNK_BINS = 64,
    SPATE_CHUNKS = SPATE_STATISTICS_BINS / SPATE_CHUNK_BINS,
};

/* The cumulative histogram, and the bins of its two percentiles. */
typedef struct spate_ranks {
    uint32_t chunk_totals[SPATE_CHUNKS], running[SPATE_STATISTICS_BINS];
    spate_levels_summary ends;
} spate_ranks;

typedef struct spate_palette_plan {
    spate_colormap_params params;
    uint32_t ramp[SPATE_RAMP_STOPS];
    const spate_statistics *statistics; /* NULL only if both ends are fixed */
    spate_ranks *ranks;                 /* not for fixed contrast, which has only the last step */
    spate_palette *palette;
} spate_palette_plan;

/* Fills in the params and the ramp. */
SPATE_EXTERN spate_palette_plan spate_palette_plan_for(const spate_colormap_params *params);

/* Scaled down, if need be, for the total to fit 32 bits. */
SPATE_INLINE uint32_t spate_palette_count(const spate_statistics *statistics, int bin)
{
    const uint64_t divisor = statistics->valid / INT32_MAX + 1, count = statistics->bins[bin];
    return (uint32_t)(divisor == 1 ? count : (count + divisor - 1) / divisor);
}

/* Stretching and equalising are those of levels, on a picture with the statistics' histogram. */
SPATE_INLINE spate_levels_plan spate_palette_levels(const spate_palette_plan *plan, uint32_t area)
{
    spate_levels_plan levels = {{0}};
    levels.mode = plan->params.contrast == SPATE_CONTRAST_STRETCH ? SPATE_LEVELS_STRETCH
                                                                  : SPATE_LEVELS_EQUALIZE;
    levels.area = area;
    levels.scale.span = 65535;
    spate_levels_set_ranks(&levels, plan->params.low_percentile, plan->params.high_percentile);
    return levels;
}

SPATE_INLINE void spate_palette_sum_chunk(const spate_palette_plan *plan, int chunk, int row)
{
    uint32_t total = 0;
    for (int i = 0; i < SPATE_CHUNK_BINS; i++)
        total += spate_palette_count(plan->statistics, chunk * SPATE_CHUNK_BINS + i);
    plan->ranks->chunk_totals[chunk] = total;
    if (chunk == 0)
        plan->ranks->ends.low = plan->ranks->ends.high = 0;
}

SPATE_INLINE void spate_palette_rank_chunk(const spate_palette_plan *plan, int chunk, int row)
{
    spate_ranks *ranks = plan->ranks;
    uint32_t sum = 0, area = 0;
    for (int i = 0; i < SPATE_CHUNKS; i++) {
        sum = i == chunk ? area : sum;
        area += ranks->chunk_totals[i];
    }
    const spate_levels_plan levels = spate_palette_levels(plan, area);
    for (int bin = chunk * SPATE_CHUNK_BINS; bin < (chunk + 1) * SPATE_CHUNK_BINS; bin++) {
        const uint32_t before = sum;
        ranks->running[bin] = sum += spate_palette_count(plan->statistics, bin);
        spate_levels_note(&levels, &ranks->ends, bin, before, sum);
    }
}

typedef struct spate_span {
    float low, high;
} spate_span;

/* It is empty if the values share a bin, and so have no contrast to spread. */
SPATE_INLINE spate_span spate_palette_ranked_span(const spate_palette_plan *plan)
{
    spate_span span = {0, 0};
    if (!plan->ranks || plan->ranks->ends.low >= plan->ranks->ends.high)
        return span;
    const float low = plan->statistics->low;
    const float width = (plan->statistics->high - low) / SPATE_STATISTICS_BINS;
    span.low = low + spate_mul((float)plan->ranks->ends.low, width);
    span.high = low + spate_mul((float)(plan->ranks->ends.high + 1), width);
    return span;
}

SPATE_INLINE spate_span spate_palette_even_span(const spate_palette_plan *plan)
{
    const spate_statistics *statistics = plan->statistics;
    const bool known = statistics && statistics->valid;
    const bool own_low = plan->params.min == SPATE_AUTO, own_high = plan->params.max == SPATE_AUTO;
    spate_span span = {own_low ? (known ? statistics->min : 0) : (float)plan->params.min,
                       own_high ? (known ? statistics->max : 1) : (float)plan->params.max};
    if (span.low >= span.high && own_low && !own_high)
        span.low = span.high - fmaxf(fabsf(span.high), 1);
    else if (span.low >= span.high)
        span.high = fminf(span.low + fmaxf(fabsf(span.low), 1), FLT_MAX);
    return span;
}

/* An entry's place along the ramp, from 0 to 1. */
SPATE_INLINE float spate_palette_ranked_place(const spate_palette_plan *plan, int entry)
{
    const spate_ranks *ranks = plan->ranks;
    const int bins = ranks->ends.high + 1 - ranks->ends.low;
    const int bin = ranks->ends.low + (2 * entry + 1) * bins / (2 * SPATE_PALETTE_SIZE);
    const spate_levels_plan levels =
        spate_palette_levels(plan, ranks->running[SPATE_STATISTICS_BINS - 1]);
    return rintf(spate_levels_target(&levels, &ranks->ends, bin, ranks->running[bin])) / 65535;
}

SPATE_INLINE void spate_palette_fill_entry(const spate_palette_plan *plan, int entry, int row)
{
    spate_span span = spate_palette_ranked_span(plan);
    const bool is_ranked = plan->ranks && span.low < span.high;
    if (entry == 0) {
        span = is_ranked ? span : spate_palette_even_span(plan);
        plan->palette->low = span.low;
        plan->palette->high = span.high;
    }
    const float place = spate_mul(is_ranked ? spate_palette_ranked_place(plan, entry)
                                            : (float)entry / (SPATE_PALETTE_SIZE - 1),
                                  SPATE_RAMP_STOPS - 1);
    const int stop = spate_min((int)place, SPATE_RAMP_STOPS - 2);
    uint8_t *rgba = plan->palette->rgba[entry];
    for (int channel = 0, shift = 16; channel < 3; channel++, shift -= 8) {
        const float from = (float)(plan->ramp[stop] >> shift & 255);
        const float to = (float)(plan->ramp[stop + 1] >> shift & 255);
        rgba[channel] = (uint8_t)spate_round16(from + spate_mul(place - (float)stop, to - from));
    }
    rgba[3] = 255;
}

#endif
