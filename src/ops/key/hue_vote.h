/* For screen.h: which hue is the screen's, if any. */
#ifndef SPATE_KEY_HUE_VOTE_H
#define SPATE_KEY_HUE_VOTE_H

#include "ops/key/sums.h"

enum {
    KEY_HOLD_FRAMES = 60, /* frames for which a screen that has gone is still expected */
    KEY_TOTALS = 11,
    KEY_USUAL_DEGREES = 60, /* from the hue to each side of the wedge */
};

typedef struct key_detection {
    spate_rgb color, purest; /* the mean, and that of the cells least likely to be veiled */
    float hue, noise, mottling, coverage;
    float lower_share;                   /* of the screen, in the lower half of the picture */
    float lower_degrees, higher_degrees; /* from the hue to skin, which no wedge may take in */
    float lower_slope, higher_slope;     /* of the usual wedge */
    spate_key_memory before;
    bool found, from_hint, is_pq;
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

/* The least saturation times purity. The more of the picture it covers, the duller a screen may
 * be. */
SPATE_INLINE float key_dullest(float coverage)
{
    return 0.085f - 0.05f * spate_ramp(coverage, 0.1f, 0.35f);
}

SPATE_INLINE float key_count_votes(const spate_key_plan *plan, const key_measurements *measured,
                                   spate_key_memory before, int index)
{
    key_support sum = {0, 1e-6f};
    for (int row = 0; row < SPATE_KEY_ROWS; row++) {
        const key_support part = measured->votes[row][index];
        sum.votes += part.votes, sum.cells += part.cells;
        sum.saturation += part.saturation, sum.purity += part.purity;
    }
    /* Favours the last frame's hue, so that the choice does not flicker between two. */
    const float hue = key_hue_at(plan, index);
    if (key_expects(before, hue))
        return 2 * sum.votes;
    /* Only the winner is tested, so a hue that would fail must not win: a plant at the side is too
     * small, a wall too dull and a window too pale. */
    const float purity = sum.purity / sum.cells;
    const float vividness =
        purity * sum.saturation / (sum.cells * key_dullest(sum.cells / SPATE_KEY_CELLS));
    const float fitness = plan->hinted ? 1
                                       : spate_ramp(vividness, 0.7f, 1) *
                                             (hue < 195 ? 1 : spate_ramp(purity, 0.35f, 0.45f));
    return sum.votes * (0.05f + fitness * spate_ramp(sum.cells, 24, 70));
}

SPATE_INLINE key_terms key_weigh(float weight, spate_rgb color, float extra)
{
    const key_terms terms = {
        {weight, weight * color.r, weight * color.g, weight * color.b, weight * extra}};
    return terms;
}

SPATE_INLINE float key_purity(spate_rgb color)
{
    return chroma_length(chroma_of(color)) / spate_maxf(rgb_max(color), 1e-3f);
}

/* A cell's share of the totals. The first is its weight as a part of the screen. */
SPATE_INLINE key_terms key_terms_for_hue(const key_cell *cell, const key_ground *ground, int index,
                                         float hue)
{
    const float distance = hue_distance(cell->hue, hue);
    /* A harmonic mean, so that the cells with hair in them do not set the noise. */
    key_terms terms = key_weigh(cell->likelihood * spate_ramp(distance, 22, 12), ground->mean,
                                1 / (ground->texture.noise * ground->texture.noise + 1.4e-4f));

    /* The next four favour what is pure, smooth and prominent, which a veil is not. */
    const float purity = key_purity(ground->mean);
    const float squared = purity * purity, smooth = 1 / (ground->texture.roughness + 0.02f);
    const key_terms pure = key_weigh(terms.of[0] * key_prominence(index) * squared * squared *
                                         smooth * smooth * spate_ramp(distance, 16, 0),
                                     ground->mean, 0);
    for (int term = 0; term < 4; term++)
        terms.of[5 + term] = pure.of[term];
    terms.of[9] = index < SPATE_KEY_CELLS / 2 ? 0 : terms.of[0];
    terms.of[10] = terms.of[0] / (cell->mottling * cell->mottling + 4e-4f);
    return terms;
}

/* One column's part of a total. It is above 0, so that the total may divide. */
SPATE_INLINE float key_column_total(const key_term_grid *grids, int term, int column)
{
    float sum = 1e-9f / SPATE_KEY_COLUMNS;
    for (int row = 0; row < SPATE_KEY_ROWS; row++)
        sum += grids[term].of[row * SPATE_KEY_COLUMNS + column];
    return sum;
}

/* Grass, leaves and water are mottled. So is a creased or noisy screen, which is told from them by
 * being large, vivid, or bluer than plants are. An azure only at the top is the sky. */
SPATE_INLINE bool key_is_scenery(const key_detection *detection, float saturation)
{
    const float hue = detection->hue, coverage = detection->coverage;
    const float allowed = 0.024f + 0.1f * spate_ramp(saturation, 0.3f, 0.7f) +
                          0.08f * spate_ramp(coverage, 0.5f, 0.8f) +
                          0.2f * spate_ramp(hue, 78, 108) * spate_ramp(coverage, 0, 0.4f);
    return detection->mottling > allowed ||
           (hue > 185 && detection->lower_share < 0.12f * spate_ramp(hue, 216, 204));
}

/* A sky or a shirt can be as smooth as a blue screen, but is seldom as pure, or spread over both
 * halves of the picture. A screen that is expected may be smaller. */
SPATE_INLINE bool key_is_screen(const spate_key_plan *plan, const key_detection *detection)
{
    /* If nothing is as pure as a colour that was fixed, something covers the whole screen. */
    if (plan->is_fixed && key_purity(detection->purest) < 0.88f * key_purity(plan->hint))
        return false;
    if (plan->hinted)
        return detection->coverage >= SPATE_KEY_LEAST_COVERAGE;
    const spate_rgb color = key_as_sdr(plan, detection->color);
    const float saturation = chroma_length(chroma_of(color));
    const float purity = key_purity(color);
    /* A veil may pale much of a screen, but a sky is paler yet toward the horizon. */
    const float highest =
        spate_minf(key_purity(key_as_sdr(plan, detection->purest)), purity + 0.15f * saturation);
    const bool expected = key_expects(detection->before, detection->hue);
    const float dullest = expected ? 0.03f : key_dullest(detection->coverage);
    const float evenness = spate_minf(spate_ramp(detection->lower_share, 0.28f, 0.5f),
                                      spate_ramp(detection->lower_share, 0.65f, 0.55f));
    const float palest =
        (expected ? 0.5f : 0.52f) - 0.08f * evenness * spate_ramp(detection->coverage, 0.15f, 0.3f);
    return detection->coverage >= (expected ? SPATE_KEY_LEAST_COVERAGE : 0.06f) &&
           saturation * purity >= dullest && (detection->hue < 195 || highest >= palest) &&
           (expected || !key_is_scenery(detection, saturation));
}

SPATE_INLINE float key_turn(float degrees)
{
    return degrees < 0 ? degrees + 360 : degrees;
}

SPATE_INLINE float key_wedge_slope(float degrees)
{
    /* The cotangent, to 0.3%. */
    const float x = (90 - spate_maxf(degrees, 22)) * SPATE_DEGREE;
    return x * (15 - x * x) / (15 - 6 * x * x);
}

SPATE_INLINE float key_brightness(spate_rgb color, spate_rgb screen)
{
    return rgb_dot(color, screen) / (rgb_dot(screen, screen) + 1e-9f);
}

SPATE_INLINE key_detection key_decide(const spate_key_plan *plan, spate_key_memory before,
                                      const float *total)
{
    const float cells = (float)(plan->right - plan->left) * plan->per_column *
                        (float)(plan->bottom - plan->top) * plan->per_row;
    key_detection detection = {rgb_scale(rgb_of(total[1], total[2], total[3]), 1 / total[0]),
                               rgb_scale(rgb_of(total[6], total[7], total[8]), 1 / total[5])};
    detection.hue = chroma_hue(chroma_of(detection.color));
    detection.noise = sqrtf(total[0] / total[4]);
    detection.mottling = sqrtf(total[0] / total[10]);
    detection.coverage = spate_saturate(total[0] / cells);
    detection.lower_share = total[9] / total[0];
    detection.before = before;
    detection.is_pq = plan->is_pq;

    const bool seen = key_is_screen(plan, &detection);
    detection.found = !plan->disabled && (seen || plan->hinted);
    detection.from_hint = !seen;
    if (!seen)
        detection.noise = 0.04f;
    if (!seen || plan->is_fixed) {
        detection.color = detection.purest = plan->hint;
        detection.hue = chroma_hue(chroma_of(plan->hint));
    }
    /* The brightness of the whole screen, with the tint of its purest part. */
    detection.color =
        rgb_scale(detection.purest, key_brightness(detection.color, detection.purest));
    if (plan->fixed_noise > 0)
        detection.noise = plan->fixed_noise;
    /* Skin and hair lie from 10 to 36 degrees. */
    detection.lower_degrees = key_turn(detection.hue - 36);
    detection.higher_degrees = key_turn(10 - detection.hue);
    detection.lower_slope = key_wedge_slope(spate_minf(detection.lower_degrees, KEY_USUAL_DEGREES));
    detection.higher_slope =
        key_wedge_slope(spate_minf(detection.higher_degrees, KEY_USUAL_DEGREES));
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
            detection->found && !detection->from_hint ? detection->coverage : 0,
            detection->found ? spate_saturate(detection->noise) : 0};
        *plan->report = report;
    }
}

#endif
