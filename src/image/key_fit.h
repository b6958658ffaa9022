/* For key_screen.h: the clean plate and the subject's colours about each node. */
#ifndef SPATE_IMAGE_KEY_FIT_H
#define SPATE_IMAGE_KEY_FIT_H

#include "image/key_election.h"

/* Fitting the plate: about each node, a plane by weighted least squares. The kernel is separable,
 * so the sums are taken along rows and then down. */

SPATE_INLINE void key_offer_smooth_cells(key_board *board, key_cell *cell, int index)
{
    const float limit = 1.5f * board->noise + 0.01f;
    cell->weight *= spate_saturate((2 * limit + 0.01f - cell->roughness) / (limit + 0.01f)) + 1e-4f;
    if (board->from_hint) {
        cell->weight = 1;
        cell->noise = 0.04f;
    }
    key_offer(board, index, cell->weight, board->from_hint ? board->color : cell->mean, 0);
}

SPATE_INLINE void key_fit_along(key_board *board, int kernel, int index)
{
    const int column = index % SPATE_KEY_COLUMNS;
    const key_sums *row = &board->values[index - column];
    key_sums sums = {{0}};
    KEY_UNROLL
    for (int i = 0; i < SPATE_KEY_COLUMNS; i++) {
        const float dx = (float)(i - column);
        const float tap = board->kernels[kernel][spate_max(i - column, column - i)];
        for (int term = 0; term < 4; term++) {
            sums.of[term] += tap * row[i].of[term];
            sums.of[4 + term] += tap * dx * row[i].of[term];
        }
        sums.of[8] += tap * dx * dx * row[i].of[0];
        sums.of[9] += tap * row[i].of[4];
    }
    board->rows[index] = sums;
}

/* Returns the plate's colour, and gives the weighted mean of the cells' extra value. */
SPATE_INLINE spate_rgb key_fit_down(const key_board *board, int kernel, int index, float *extra)
{
    const int column = index % SPATE_KEY_COLUMNS, row = index / SPATE_KEY_COLUMNS;
    float sum[KEY_SUMS] = {1e-30f}, by_y[5] = {0}, by_yy = 0;
    KEY_UNROLL
    for (int i = 0; i < SPATE_KEY_ROWS; i++) {
        const key_sums sums = board->rows[i * SPATE_KEY_COLUMNS + column];
        const float dy = (float)(i - row),
                    tap = board->kernels[kernel][spate_max(i - row, row - i)];
        for (int term = 0; term < KEY_SUMS; term++)
            sum[term] += tap * sums.of[term];
        for (int term = 0; term < 5; term++)
            by_y[term] += tap * dy * sums.of[term];
        by_yy += tap * dy * dy * sums.of[0];
    }

    const float n = 1 / sum[0], x = sum[4] * n, y = by_y[0] * n, ridge = 0.1f;
    const float xx = sum[8] * n - x * x + ridge, yy = by_yy * n - y * y + ridge;
    const float xy = by_y[4] * n - x * y, per_determinant = 1 / (xx * yy - xy * xy);
    const spate_rgb mean = rgb_scale(rgb_of(sum[1], sum[2], sum[3]), n);
    const spate_rgb with_x = rgb_add(rgb_scale(rgb_of(sum[5], sum[6], sum[7]), n), -x, mean);
    const spate_rgb with_y = rgb_add(rgb_scale(rgb_of(by_y[1], by_y[2], by_y[3]), n), -y, mean);
    const spate_rgb step = rgb_add(rgb_scale(with_x, (y * xy - x * yy) * per_determinant),
                                   (x * xy - y * xx) * per_determinant, with_y);
    *extra = sum[9] * n;

    /* Far behind the subject, a slope must not carry the colour away. */
    const float allowed = 0.35f * chroma_length(chroma_of(mean));
    return rgb_add(mean, spate_saturate(allowed / (sqrtf(rgb_dot(step, step)) + 1e-9f)), step);
}

SPATE_INLINE void key_set_wedge(const key_board *board, key_progress *own, spate_rgb screen)
{
    const spate_chroma c = chroma_of(screen);
    const float n = 1 / spate_maxf(c.a * c.a + c.b * c.b, 1e-3f);
    const spate_rgb along = chroma_weights(c.a * n, c.b * n);
    own->across = chroma_weights(-c.b * n, c.a * n);
    own->node.screen = screen;
    own->node.higher = rgb_add(along, -board->higher_slope, own->across);
    own->node.lower = rgb_add(along, board->lower_slope, own->across);
}

/* Smoke and fine hair leave a cell smooth, but less pure than the wide fit around it. */
SPATE_INLINE void key_offer_pure_cells(const spate_key_plan *plan, key_board *board,
                                       key_progress *own, int index)
{
    float unused = 0;
    key_set_wedge(board, own, key_fit_down(board, KEY_WIDE, index, &unused));
    const spate_rgb color = board->from_hint ? board->color : own->cell.mean;
    /* A shadow is as pure as the rest for its brightness, and belongs in the plate. */
    const spate_rgb screen = own->node.screen;
    const float t = spate_key_wedge(&own->node, color), miss = 1 - t;
    const float brightness = rgb_dot(color, screen) / (rgb_dot(screen, screen) + 1e-9f);
    const float impurity = brightness < 1 ? fabsf(brightness - t) : miss;
    const float short_by = spate_maxf(spate_minf(impurity, miss), 0) / 0.015f;
    const float trust = 1 / (1 + short_by * short_by);
    const float unevenness = plan->clean.format ? 0 : 0.5f * spate_minf(miss * miss, 0.01f);
    key_offer(board, index, own->cell.weight * trust * trust, color,
              own->cell.noise * own->cell.noise + unevenness);
}

/* Learning the subject's colours nearby */

enum {
    KEY_SOLID = 6,
    KEY_BARE,
    KEY_CORE,
    KEY_CORE_SHARE
}; /* after the six moments */

SPATE_INLINE void key_offer_subject(key_board *board, key_progress *own, int index)
{
    float variance = 0;
    key_set_wedge(board, own, key_fit_down(board, KEY_FINE, index, &variance));
    own->noise = sqrtf(variance);

    const key_cell *cell = &own->cell;
    const float higher = rgb_dot(own->node.higher, cell->mean);
    const float lower = rgb_dot(own->node.lower, cell->mean), t = spate_minf(higher, lower);
    const float higher_spread = moments_spread(cell->covariance, own->node.higher);
    const float lower_spread = moments_spread(cell->covariance, own->node.lower);
    const float most = spate_minf(higher + 1.5f * higher_spread, lower + 1.5f * lower_spread);
    const float spread = (most - t) / 1.5f, opaque = spate_ramp(most, 0.35f, 0);
    const float solid = opaque * opaque * opaque, core = spate_ramp(t + 2 * spread, 0.45f, 0.25f);
    const spate_moments m = moments_add(cell->covariance, 1, cell->mean);
    const key_sums value = {{solid * m.rr, solid * m.gg, solid * m.bb, solid * m.rg, solid * m.rb,
                             solid * m.gb, solid, spate_ramp(t + spread, 0.35f, 0.7f), core,
                             core * spate_minf(spate_maxf(most, 0), 0.3f)}};
    board->values[index] = value;
}

SPATE_INLINE key_sums key_blur(const key_board *board, const key_sums *line, int step, int count,
                               int position)
{
    key_sums sums = {{0}};
    KEY_UNROLL
    for (int i = 0; i < count; i++, line += step) {
        const float tap = board->kernels[KEY_NEAR][spate_max(i - position, position - i)];
        for (int term = 0; term < KEY_SUMS; term++)
            sums.of[term] += tap * line->of[term];
    }
    return sums;
}

SPATE_INLINE void key_learn_subject(const key_board *board, key_progress *own, int index)
{
    const key_sums sums = key_blur(board, &board->rows[index % SPATE_KEY_COLUMNS],
                                   SPATE_KEY_COLUMNS, SPATE_KEY_ROWS, index / SPATE_KEY_COLUMNS);
    const float *sum = sums.of, n = 1 / (sum[KEY_SOLID] + 1e-6f);
    const spate_moments subject = {sum[0] * n, sum[1] * n, sum[2] * n,
                                   sum[3] * n, sum[4] * n, sum[5] * n};

    /* The weights w with w.S = 1 that make the mean of (w.F)^2 least, where F is the subject, a
     * little of every grey and a little of every colour. */
    const float greys = 0.015f * (subject.rr + subject.gg + subject.bb) + 0.02f;
    spate_moments feared = moments_add(subject, greys, rgb_of(1, 1, 1));
    feared.rr += 1e-3f, feared.gg += 1e-3f, feared.bb += 1e-3f;
    spate_key_node *node = &own->node;
    const spate_rgb best = moments_times(moments_adjugate(feared), node->screen);

    /* They matter only where screen and subject meet; deep inside, spill may be larger instead. */
    const float meeting =
        spate_saturate(6 * sum[KEY_BARE]) * spate_ramp(sum[KEY_SOLID], 1e-5f, 3e-3f);
    node->fitted = rgb_scale(best, meeting / (rgb_dot(best, node->screen) + 1e-20f));
    const float spill = sum[KEY_CORE_SHARE] / (sum[KEY_CORE] + sum[KEY_BARE] + 0.3f);
    node->per_toe = 1 / spate_minf(0.004f + 0.7f * own->noise + 1.2f * spill +
                                       0.3f * moments_spread(subject, node->fitted),
                                   0.4f);
    node->per_floor = 1 / spate_minf(0.01f + 2.2f * own->noise, 0.4f);
    node->per_headroom = 1 / spate_maxf(1 - rgb_max(node->screen), 0.05f);
    node->per_width = 1 / ((2.5f * moments_spread(subject, own->across) + 0.25f) *
                           (board->higher_slope + board->lower_slope));
}

/* Noise is averaged away over some ten frames, but a real change of light is followed at once. */
SPATE_INLINE void key_update_node(const spate_key_plan *plan, const key_board *board,
                                  spate_key_node node, int index)
{
    if (!board->found) {
        const spate_key_node nothing = {{{0}, {0}, {0}, 100}};
        node = nothing;
    } else if (board->patience == KEY_PATIENCE) {
        const spate_key_node last = plan->state->nodes[index];
        const float change = (1 - spate_key_wedge(&last, node.screen)) / 0.012f;
        const float plate_kept = spate_saturate(0.9f - change * change);
        const float subject_kept = spate_saturate(0.7f - change * change / 50);
        const int plate_fields = offsetof(spate_key_node, fitted) / sizeof(float);
        for (int i = 0; i < SPATE_KEY_FIELDS; i++)
            node.fields[i] +=
                (i < plate_fields ? plate_kept : subject_kept) * (last.fields[i] - node.fields[i]);
    }
    plan->state->nodes[index] = node;
}

#endif
