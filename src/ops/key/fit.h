/* For screen.h: the clean plate and the subject's colours about each node. */
#ifndef SPATE_KEY_FIT_H
#define SPATE_KEY_FIT_H

#include "ops/key/hue_vote.h"

/* Fitting the plate: about each node, a plane by weighted least squares. */

typedef struct __attribute__((aligned(16))) key_plate {
    spate_rgb screen;
    float variance; /* of its noise */
} key_plate;

/* `weight` is the cell's weight in the hue vote. With no screen seen, every cell becomes the hint.
 */
SPATE_INLINE key_terms key_terms_if_smooth(const key_detection *detection, key_cell *cell,
                                           float weight)
{
    const float limit = 1.5f * detection->noise + 0.01f;
    weight *= spate_saturate((2 * limit + 0.01f - cell->roughness) / (limit + 0.01f)) + 1e-4f;
    if (detection->from_hint) {
        weight = 1;
        cell->mean = detection->color;
        cell->noise = 0.04f;
    }
    return key_weigh(weight, cell->mean, 0);
}

SPATE_INLINE spate_rgb key_color_sum(const key_row *row, int weight, int column)
{
    return rgb_of(row->sums[weight + 1][column], row->sums[weight + 2][column],
                  row->sums[weight + 3][column]);
}

SPATE_INLINE key_plate key_fit_plate(const key_row *row, int column)
{
    const float n = 1 / (row->sums[0][column] + 1e-30f), ridge = 0.1f;
    const float x = row->sums[KEY_BY_X][column] * n, y = row->sums[KEY_BY_Y][column] * n;
    const float xx = row->sums[KEY_BY_XX][column] * n - x * x + ridge;
    const float yy = row->sums[KEY_BY_YY][column] * n - y * y + ridge;
    const float xy = row->sums[KEY_BY_XY][column] * n - x * y;
    const float per_determinant = 1 / (xx * yy - xy * xy);
    const spate_rgb mean = rgb_scale(key_color_sum(row, 0, column), n);
    const spate_rgb with_x = rgb_add(rgb_scale(key_color_sum(row, KEY_BY_X, column), n), -x, mean);
    const spate_rgb with_y = rgb_add(rgb_scale(key_color_sum(row, KEY_BY_Y, column), n), -y, mean);
    const spate_rgb step = rgb_add(rgb_scale(with_x, (y * xy - x * yy) * per_determinant),
                                   (x * xy - y * xx) * per_determinant, with_y);

    /* Limits the slope, so that the colour does not drift where the subject hides the screen. */
    const float allowed = 0.35f * chroma_length(chroma_of(mean));
    const key_plate plate = {
        rgb_add(mean, spate_saturate(allowed / (sqrtf(rgb_dot(step, step)) + 1e-9f)), step),
        row->sums[4][column] * n};
    return plate;
}

/* A node with its screen and wedge alone. */
SPATE_INLINE spate_key_node key_wedge_about(const key_detection *detection, spate_rgb screen)
{
    const spate_chroma c = chroma_of(screen);
    const float n = 1 / spate_maxf(c.a * c.a + c.b * c.b, 1e-3f);
    const spate_rgb along = chroma_weights(c.a * n, c.b * n);
    const spate_rgb across = chroma_weights(-c.b * n, c.a * n);
    const spate_key_node node = {
        {screen, rgb_add(along, (detection->lower_slope - detection->higher_slope) / 2, across),
         rgb_scale(across, (detection->lower_slope + detection->higher_slope) / 2)}};
    return node;
}

/* Smoke and fine hair leave a cell smooth, but less pure than the wide fit around it. */
SPATE_INLINE key_terms key_terms_if_pure(const spate_key_plan *plan, const key_detection *detection,
                                         const key_cell *cell, float weight, spate_rgb screen)
{
    const spate_key_node node = key_wedge_about(detection, screen);
    const float t = spate_key_wedge(&node, cell->mean), miss = 1 - t;
    /* A shadow is as pure as the rest for its brightness, and belongs in the plate. */
    const float brightness = rgb_dot(cell->mean, screen) / (rgb_dot(screen, screen) + 1e-9f);
    const float impurity = brightness < 1 ? fabsf(brightness - t) : miss;
    const float short_by = spate_maxf(spate_minf(impurity, miss), 0) / 0.015f;
    const float trust = 1 / (1 + short_by * short_by);
    const float unevenness = plan->clean.format ? 0 : 0.5f * spate_minf(miss * miss, 0.01f);
    return key_weigh(weight * trust * trust, cell->mean, cell->noise * cell->noise + unevenness);
}

/* Learning the subject's colours nearby */

enum {
    KEY_SOLID = 6,
    KEY_BARE,
    KEY_CORE,
    KEY_CORE_SHARE
}; /* after the six moments */

SPATE_INLINE key_terms key_terms_of_subject(const key_detection *detection, spate_rgb screen,
                                            spate_rgb mean, spate_moments covariance)
{
    const spate_key_node node = key_wedge_about(detection, screen);
    const spate_rgb higher = rgb_add(node.middle, -1, node.aside);
    const spate_rgb lower = rgb_add(node.middle, 1, node.aside);
    const float t = spate_key_wedge(&node, mean);
    const float most = spate_minf(rgb_dot(higher, mean) + 1.5f * moments_spread(covariance, higher),
                                  rgb_dot(lower, mean) + 1.5f * moments_spread(covariance, lower));
    const float spread = (most - t) / 1.5f, opaque = spate_ramp(most, 0.35f, 0);
    const float solid = opaque * opaque * opaque, core = spate_ramp(t + 2 * spread, 0.45f, 0.25f);
    const spate_moments m = moments_add(covariance, 1, mean);
    const key_terms terms = {{solid * m.rr, solid * m.gg, solid * m.bb, solid * m.rg, solid * m.rb,
                              solid * m.gb, solid, spate_ramp(t + spread, 0.35f, 0.7f), core,
                              core * spate_minf(spate_maxf(most, 0), 0.3f)}};
    return terms;
}

SPATE_INLINE spate_key_node key_learn_subject(const key_detection *detection, key_plate plate,
                                              const key_row *row, int column)
{
    float sum[KEY_TERMS];
    for (int term = 0; term < KEY_TERMS; term++)
        sum[term] = row->sums[term][column];
    const float n = 1 / (sum[KEY_SOLID] + 1e-6f), noise = sqrtf(plate.variance);
    const spate_moments subject = {sum[0] * n, sum[1] * n, sum[2] * n,
                                   sum[3] * n, sum[4] * n, sum[5] * n};

    /* The weights w with w.S = 1 that make the mean of (w.F)^2 least, where F is the subject, a
     * little of every grey and a little of every colour. */
    const float greys = 0.015f * (subject.rr + subject.gg + subject.bb) + 0.02f;
    spate_moments feared = moments_add(subject, greys, rgb_of(1, 1, 1));
    feared.rr += 1e-3f, feared.gg += 1e-3f, feared.bb += 1e-3f;
    spate_key_node node = key_wedge_about(detection, plate.screen);
    const spate_rgb best = moments_times(moments_adjugate(feared), node.screen);

    /* These weights matter only at the edge of the subject. Inside it, more spill is allowed. */
    const float meeting =
        spate_saturate(6 * sum[KEY_BARE]) * spate_ramp(sum[KEY_SOLID], 1e-5f, 3e-3f);
    node.fitted = rgb_scale(best, meeting / (rgb_dot(best, node.screen) + 1e-20f));
    const float spill = sum[KEY_CORE_SHARE] / (sum[KEY_CORE] + sum[KEY_BARE] + 0.3f);
    node.per_toe = 1 / spate_minf(0.004f + 0.7f * noise + 1.2f * spill +
                                      0.3f * moments_spread(subject, node.fitted),
                                  0.4f);
    node.per_floor = 1 / spate_minf(0.01f + 2.2f * noise, 0.4f);
    node.per_headroom = 1 / spate_maxf(1 - rgb_max(node.screen), 0.05f);
    node.per_width = 1 / (2.5f * moments_spread(subject, node.aside) +
                          0.125f * (detection->higher_slope + detection->lower_slope));
    return node;
}

/* Noise is averaged away over some ten frames, but a real change of light is followed at once.
 * `last` may be anything if the frame before had no screen. */
SPATE_INLINE spate_key_node key_steady(const key_detection *detection, spate_key_node node,
                                       const spate_key_node *last)
{
    const spate_key_node nothing = {{{0}, {0}, {0}, 100}};
    if (!detection->found)
        return nothing;
    if (detection->before.frames_left < KEY_HOLD_FRAMES)
        return node;
    const float change = (1 - spate_key_wedge(last, node.screen)) / 0.012f;
    const float plate_kept = spate_saturate(0.9f - change * change);
    const float subject_kept = spate_saturate(0.7f - change * change / 50);
    const int plate_fields = offsetof(spate_key_node, fitted) / sizeof(float);
    for (int i = 0; i < SPATE_KEY_FIELDS; i++)
        node.fields[i] +=
            (i < plate_fields ? plate_kept : subject_kept) * (last->fields[i] - node.fields[i]);
    return node;
}

#endif
