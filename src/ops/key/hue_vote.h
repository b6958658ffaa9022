/* For screen.h: which hue is the screen's, if any, and how wide its wedge is. */
#ifndef SPATE_KEY_HUE_VOTE_H
#define SPATE_KEY_HUE_VOTE_H

#include "ops/key/sums.h"

enum {
    KEY_HOLD_FRAMES = 60, /* frames for which a screen that has gone is still expected */
    KEY_TOTALS = 9,
};

typedef struct key_detection {
    spate_rgb color;
    float hue, noise, coverage, higher_slope, lower_slope;
    spate_key_memory before;
    bool found, from_hint;
} key_detection;

SPATE_INLINE spate_key_memory key_recall(const spate_key_plan *plan)
{
    const spate_key_memory nothing = {0};
    return plan->has_past ? plan->state->memory : nothing;
}

SPATE_INLINE bool key_expects(spate_key_memory before, float hue)
{
    return before.frames_left > 0 && hue_distance(hue, before.hue) < 25;
}

SPATE_INLINE float key_count_votes(const spate_key_plan *plan, const key_measurements *measured,
                                   spate_key_memory before, int hue)
{
    float sum = 0;
    for (int row = 0; row < SPATE_KEY_ROWS; row++)
        sum += measured->votes[row][hue];
    /* Favours the last frame's hue, so that the choice does not flicker between two. */
    return key_expects(before, key_hue_at(plan, hue)) ? 2 * sum : sum;
}

SPATE_INLINE key_terms key_weigh(float weight, spate_rgb color, float extra)
{
    const key_terms terms = {
        {weight, weight * color.r, weight * color.g, weight * color.b, weight * extra}};
    return terms;
}

/* A cell's share of the totals. The first is its weight as a part of the screen. */
SPATE_INLINE key_terms key_terms_for_hue(const key_cell *cell, float hue)
{
    const float off = cell->hue - hue, distance = hue_distance(off, 0);
    /* A harmonic mean, so that the cells with hair in them do not set the noise. */
    key_terms terms = key_weigh(cell->likelihood * spate_ramp(distance, 22, 12), cell->mean,
                                1 / (cell->noise * cell->noise + 1.6e-5f));

    /* Plain cloth of a neighbouring hue, on one side or the other. */
    const float cloth = cell->likelihood * spate_ramp(cell->roughness, 0.12f, 0.06f) *
                        spate_ramp(distance, 24, 30) * spate_ramp(distance, 70, 60);
    terms.of[5] = off < 0 ? cloth : 0;
    terms.of[6] = terms.of[5] * distance;
    terms.of[7] = cloth - terms.of[5];
    terms.of[8] = terms.of[7] * distance;
    return terms;
}

/* One column's part of a total. It is above 0, so that the total may divide. */
SPATE_INLINE float key_column_total(const key_term_grid *grid, int term, int column)
{
    float sum = 1e-9f / SPATE_KEY_COLUMNS;
    for (int row = 0; row < SPATE_KEY_ROWS; row++)
        sum += grid->of[term][row * SPATE_KEY_COLUMNS + column];
    return sum;
}

/* The more of the picture it covers, the duller a screen may be. A sky can be as even as a blue
 * one, but is seldom as pure. A screen that is expected may be smaller. */
SPATE_INLINE bool key_is_screen(const spate_key_plan *plan, const key_detection *detection)
{
    if (plan->hinted)
        return detection->coverage >= SPATE_KEY_LEAST_COVERAGE;
    const spate_rgb color = key_as_sdr(plan, detection->color);
    const float saturation = chroma_length(chroma_of(color));
    const float purity = saturation / spate_maxf(rgb_max(color), 1e-3f);
    const bool expected = key_expects(detection->before, detection->hue);
    const float dullest =
        expected ? 0.03f : 0.085f - 0.05f * spate_ramp(detection->coverage, 0.1f, 0.35f);
    return detection->coverage >= (expected ? SPATE_KEY_LEAST_COVERAGE : 0.06f) &&
           saturation * purity >= dullest &&
           (detection->hue < 195 || purity >= (expected ? 0.5f : 0.52f));
}

/* The slope of one side of the wedge, which must exclude skin and any cloth that fills a few cells.
 * `cloth` holds the count of those cells and the sum of their distances from the screen's hue. */
SPATE_INLINE float key_wedge_slope(float to_skin, const float *cloth)
{
    float degrees = spate_minf(to_skin < 0 ? to_skin + 360 : to_skin, 60);
    degrees -= spate_ramp(cloth[0], 2, 8) * spate_maxf(degrees - (cloth[1] / cloth[0] - 8), 0);
    return 1 / tanf(spate_maxf(degrees, 22) * SPATE_DEGREE);
}

SPATE_INLINE key_detection key_decide(const spate_key_plan *plan, spate_key_memory before,
                                      const float *total)
{
    const float cells = (float)(plan->right - plan->left) * plan->per_column *
                        (float)(plan->bottom - plan->top) * plan->per_row;
    key_detection detection = {rgb_scale(rgb_of(total[1], total[2], total[3]), 1 / total[0])};
    detection.hue = chroma_hue(chroma_of(detection.color));
    detection.noise = sqrtf(total[0] / total[4]);
    detection.coverage = spate_saturate(total[0] / cells);
    detection.before = before;

    const bool seen = key_is_screen(plan, &detection);
    detection.found = !plan->disabled && (seen || plan->hinted);
    detection.from_hint = !seen;
    if (!seen) {
        detection.color = plan->hint;
        detection.hue = chroma_hue(chroma_of(plan->hint));
    }
    /* Skin and hair lie from 10 to 36 degrees. */
    detection.lower_slope = key_wedge_slope(detection.hue - 36, total + 5);
    detection.higher_slope = key_wedge_slope(10 - detection.hue, total + 7);
    return detection;
}

SPATE_INLINE void key_record(const spate_key_plan *plan, const key_detection *detection)
{
    const spate_key_memory seen = {detection->hue, KEY_HOLD_FRAMES};
    const spate_key_memory fading = {detection->before.hue,
                                     spate_max(detection->before.frames_left - 1, 0)};
    plan->state->memory = detection->found ? seen : fading;
    if (plan->report) {
        const uint32_t color = spate_color_level(255 * detection->color.r, 255) << 16 |
                               spate_color_level(255 * detection->color.g, 255) << 8 |
                               spate_color_level(255 * detection->color.b, 255);
        const spate_key_report report = {
            detection->found ? (int)color : SPATE_NO_COLOR,
            detection->found && !detection->from_hint ? detection->coverage : 0};
        *plan->report = report;
    }
}

#endif
