/* Finds the screen, and fits the keyer's nodes, from 4x4 samples in each cell of the grid.
 *
 * The work is a list of steps. A step runs for every cell, in any order or all at once, and reads
 * only what earlier steps wrote: the CPU loops, and the GPU gives each cell a thread. */
#ifndef SPATE_IMAGE_KEY_SCREEN_H
#define SPATE_IMAGE_KEY_SCREEN_H

#include "image/key.h"

enum {
    KEY_SIDE = 4,
    KEY_SAMPLES = KEY_SIDE * KEY_SIDE,
    KEY_HUES = SPATE_KEY_COLUMNS, /* one for each cell of a row */
    KEY_SUMS = 10,
    KEY_PATIENCE = 60, /* frames for which a screen that has gone is still expected */
};

/* A lone warp runs these loops, so unrolling must hide the wait for shared memory. */
#ifdef __CUDA_ARCH__
#define KEY_UNROLL _Pragma("unroll 8")
#else
#define KEY_UNROLL
#endif

typedef struct key_cell {
    spate_rgb mean;
    spate_moments covariance;
    float hue, saturation;
    float roughness, noise; /* as shares of the cell's own chroma; noise leaves out its slope */
    float candidacy;        /* how much it looks like a screen of any hue, from 0 to 1 */
    float vote;
    float weight; /* in the fit of the plate */
} key_cell;

/* What measuring leaves for the steps. */
typedef struct key_survey {
    key_cell cells[SPATE_KEY_CELLS];
    float votes[SPATE_KEY_ROWS][KEY_HUES];
} key_survey;

typedef struct __attribute__((aligned(8))) key_sums {
    float of[KEY_SUMS];
} key_sums;

enum {
    KEY_WIDE,
    KEY_FINE,
    KEY_NEAR,
    KEY_KERNELS
};

/* What the cells share. */
typedef struct key_board {
    key_sums rows[SPATE_KEY_CELLS];
    float kernels[KEY_KERNELS][SPATE_KEY_COLUMNS];
    float votes[KEY_HUES], totals[KEY_SUMS];
    float hue, noise, coverage, higher_slope, lower_slope;
    spate_rgb color;
    int patience;
    bool found, from_hint;
    key_sums values[SPATE_KEY_CELLS];
} key_board;

/* What one cell keeps between steps. */
typedef struct key_progress {
    key_cell cell;
    spate_key_node node;
    spate_rgb across; /* weights that measure hue off the screen's */
    float noise;
} key_progress;

/* Measuring */

SPATE_INLINE int key_sample_position(int cell, int sample, int cells, int size)
{
    return (2 * (cell * KEY_SIDE + sample) + 1) * size / (2 * KEY_SIDE * cells);
}

/* `grain` is the sample less the clean plate's, so that the plate's creases are not noise. */
SPATE_INLINE void key_read_sample(const spate_key_plan *plan, int cell, int sample,
                                  spate_rgb *color, spate_rgb *grain)
{
    const int x = key_sample_position(cell % SPATE_KEY_COLUMNS, sample % KEY_SIDE,
                                      SPATE_KEY_COLUMNS, plan->src.width);
    const int y = key_sample_position(cell / SPATE_KEY_COLUMNS, sample / KEY_SIDE, SPATE_KEY_ROWS,
                                      plan->src.height);
    const spate_rgba pixel = spate_color_read(&plan->src, x, y);
    /* What is already transparent, or garbage, is black, which says nothing of the screen. */
    const bool inside = spate_key_is_inside(plan, x, y);
    *color = *grain = rgb_scale(pixel.rgb, inside && pixel.alpha > 0 ? 1 : 0);
    if (plan->clean.format)
        *grain = rgb_add(*color, -1, spate_color_read(&plan->clean, x, y).rgb);
}

SPATE_INLINE key_cell key_measure(const spate_key_plan *plan, int index, const spate_rgb *colors,
                                  const spate_rgb *grains)
{
    key_cell cell = {{0}};
    for (int i = 0; i < KEY_SAMPLES; i++)
        cell.mean = rgb_add(cell.mean, 1.0f / KEY_SAMPLES, colors[i]);
    const spate_chroma chroma = chroma_of(cell.mean);
    cell.hue = chroma_hue(chroma);
    cell.saturation = chroma_length(chroma) + 1e-6f;
    const spate_rgb along =
        rgb_scale(chroma_weights(chroma.a, chroma.b), 1 / (cell.saturation * cell.saturation));

    float sum = 0, squares = 0, across = 0, down = 0;
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++) {
        cell.covariance =
            moments_add(cell.covariance, 1.0f / KEY_SAMPLES, rgb_add(colors[i], -1, cell.mean));
        const float value = rgb_dot(along, rgb_add(grains[i], -1, grains[0]));
        const int column = i % KEY_SIDE, row = i / KEY_SIDE;
        sum += value;
        squares += value * value;
        across += value * ((float)column - 1.5f);
        down += value * ((float)row - 1.5f);
    }
    /* The offsets' squares sum to 20, and a plane takes 3 of the 16 degrees of freedom. */
    const float varied = spate_maxf(squares - sum * sum / KEY_SAMPLES, 0);
    cell.roughness = sqrtf(varied / KEY_SAMPLES);
    cell.noise = sqrtf(spate_maxf(varied - (across * across + down * down) / 20, 0) / 13);

    const float purity = cell.saturation / spate_maxf(rgb_max(cell.mean), 1e-3f);
    /* A dim screen may have a camera's grain and still be smooth. */
    const float grain = spate_minf(cell.noise, (plan->hinted ? 0.06f : 0.025f) / cell.saturation);
    cell.candidacy = spate_ramp(cell.roughness - 0.8f * grain, 0.18f, 0.06f);
    if (plan->hinted)
        cell.candidacy *=
            spate_ramp(cell.saturation, 0.04f, 0.1f) * spate_ramp(purity, 0.1f, 0.25f);
    else /* hues below 50 degrees are skin, hair and wood */
        cell.candidacy *= spate_ramp(cell.saturation, 0.06f, 0.11f) *
                          spate_ramp(purity, 0.15f, 0.27f) * spate_ramp(cell.hue, 48, 54) *
                          spate_ramp(cell.hue, 265, 255);

    /* A screen reaches the top and the sides, where clothes seldom do. */
    const int column = index % SPATE_KEY_COLUMNS, row = index / SPATE_KEY_COLUMNS;
    const int inset = spate_min(spate_min(column, SPATE_KEY_COLUMNS - 1 - column), row);
    cell.vote =
        cell.candidacy * (0.3f + cell.saturation) * (1 + 8 * spate_ramp((float)inset, 4, 0));
    return cell;
}

SPATE_INLINE float key_hue_at(const spate_key_plan *plan, int index)
{
    return plan->first_hue + (float)index * plan->hue_step;
}

/* One row's support for one hue. */
SPATE_INLINE float key_vote(const spate_key_plan *plan, const key_cell *row, int index)
{
    float sum = 0;
    KEY_UNROLL
    for (int i = 0; i < SPATE_KEY_COLUMNS; i++)
        sum += row[i].vote * spate_ramp(hue_distance(row[i].hue, key_hue_at(plan, index)), 20, 0);
    return sum;
}

/* Electing the screen */

SPATE_INLINE void key_count_votes(const spate_key_plan *plan, const key_survey *survey,
                                  key_board *board, int index)
{
    if (index >= KEY_HUES)
        return;
    const int patience = plan->has_past ? plan->state->patience : 0;
    float sum = 0;
    for (int row = 0; row < SPATE_KEY_ROWS; row++)
        sum += survey->votes[row][index];
    /* Enough that two colours do not take turns, but not so much that a mistake lasts. */
    const bool incumbent =
        patience > 0 && hue_distance(key_hue_at(plan, index), plan->state->hue) < 25;
    board->votes[index] = incumbent ? 2 * sum : sum;
    if (index == 0)
        board->patience = patience;

    /* Heavy tails reach across the subject, yet let near cells rule where there are any. */
    const float squared = (float)(index * index);
    const float wide = 1 / (1 + squared / 16), fine = 1 / (1 + squared / 6.25f);
    const float near = 1 / (1 + squared / 2.9f);
    board->kernels[KEY_WIDE][index] = wide * wide * wide;
    board->kernels[KEY_FINE][index] = fine * fine * fine * fine;
    board->kernels[KEY_NEAR][index] = near * near * near;
}

SPATE_INLINE void key_offer(key_board *board, int index, float weight, spate_rgb color, float extra)
{
    float *value = board->values[index].of;
    value[0] = weight;
    value[1] = weight * color.r;
    value[2] = weight * color.g;
    value[3] = weight * color.b;
    value[4] = weight * extra;
}

SPATE_INLINE void key_join_winner(const spate_key_plan *plan, key_board *board, key_cell *cell,
                                  int index)
{
    int winner = 0;
    float most = 0;
    KEY_UNROLL
    for (int i = 0; i < KEY_HUES; i++) {
        winner = board->votes[i] > most ? i : winner;
        most = spate_maxf(board->votes[i], most);
    }
    const float off = cell->hue - key_hue_at(plan, winner), distance = hue_distance(off, 0);
    cell->weight = cell->candidacy * spate_ramp(distance, 22, 12);
    /* A harmonic mean, so that the cells with hair in them do not set the noise. */
    key_offer(board, index, cell->weight, cell->mean, 1 / (cell->noise * cell->noise + 1.6e-5f));

    /* Plain cloth of a neighbouring hue, on one side or the other. */
    const float cloth = cell->candidacy * spate_ramp(cell->roughness, 0.12f, 0.06f) *
                        spate_ramp(distance, 24, 30) * spate_ramp(distance, 70, 60);
    float *value = board->values[index].of;
    value[5] = off < 0 ? cloth : 0;
    value[6] = value[5] * distance;
    value[7] = cloth - value[5];
    value[8] = value[7] * distance;
    value[9] = 0;
}

SPATE_INLINE void key_sum_columns(key_board *board, int index)
{
    const int column = index % SPATE_KEY_COLUMNS, term = index / SPATE_KEY_COLUMNS;
    if (term >= KEY_SUMS)
        return;
    float sum = 0;
    for (int row = 0; row < SPATE_KEY_ROWS; row++)
        sum += board->values[row * SPATE_KEY_COLUMNS + column].of[term];
    board->rows[column].of[term] = sum;
}

SPATE_INLINE void key_sum_totals(key_board *board, int term)
{
    if (term >= KEY_SUMS)
        return;
    float sum = 1e-9f;
    for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
        sum += board->rows[column].of[term];
    board->totals[term] = sum;
}

/* The more of the picture it covers, the duller a screen may be. A sky can be as even as a blue
 * one, but is seldom as pure. A screen that is expected may be smaller. */
SPATE_INLINE bool key_is_screen(const spate_key_plan *plan, const key_board *board)
{
    if (plan->hinted)
        return board->coverage >= SPATE_KEY_LEAST_COVERAGE;
    const float saturation = chroma_length(chroma_of(board->color));
    const float purity = saturation / spate_maxf(rgb_max(board->color), 1e-3f);
    const bool expected = board->patience > 0 && hue_distance(board->hue, plan->state->hue) < 25;
    const float dullest =
        expected ? 0.03f : 0.085f - 0.05f * spate_ramp(board->coverage, 0.1f, 0.35f);
    return board->coverage >= (expected ? SPATE_KEY_LEAST_COVERAGE : 0.06f) &&
           saturation * purity >= dullest &&
           (board->hue < 195 || purity >= (expected ? 0.5f : 0.52f));
}

/* Of the wedge's side, which must stop short of skin, and of any cloth that fills a few cells.
 * `cloth` is their count and the sum of their distances from the screen's hue. */
SPATE_INLINE float key_wedge_slope(float to_skin, const float *cloth)
{
    float degrees = spate_minf(to_skin < 0 ? to_skin + 360 : to_skin, 60);
    degrees -= spate_ramp(cloth[0], 2, 8) * spate_maxf(degrees - (cloth[1] / cloth[0] - 8), 0);
    return 1 / tanf(spate_maxf(degrees, 22) * SPATE_DEGREE);
}

SPATE_INLINE void key_decide(const spate_key_plan *plan, key_board *board, int index)
{
    if (index != 0)
        return;
    const float *total = board->totals;
    const float cells = (float)(plan->right - plan->left) * plan->per_column *
                        (float)(plan->bottom - plan->top) * plan->per_row;
    board->coverage = spate_saturate(total[0] / cells);
    board->color = rgb_scale(rgb_of(total[1], total[2], total[3]), 1 / total[0]);
    board->hue = chroma_hue(chroma_of(board->color));
    board->noise = sqrtf(total[0] / total[4]);

    const bool seen = key_is_screen(plan, board);
    board->found = !plan->disabled && (seen || plan->hinted);
    board->from_hint = !seen;
    if (!seen) {
        board->color = plan->hint;
        board->hue = chroma_hue(chroma_of(plan->hint));
    }
    /* Skin and hair lie from 10 to 36 degrees. */
    board->lower_slope = key_wedge_slope(board->hue - 36, total + 5);
    board->higher_slope = key_wedge_slope(10 - board->hue, total + 7);
}

SPATE_INLINE void key_publish(const spate_key_plan *plan, const key_board *board)
{
    plan->state->patience = board->found ? (int)KEY_PATIENCE : spate_max(board->patience - 1, 0);
    if (board->found)
        plan->state->hue = board->hue;
    if (plan->report) {
        const uint32_t color = spate_color_level(255 * board->color.r, 255) << 16 |
                               spate_color_level(255 * board->color.g, 255) << 8 |
                               spate_color_level(255 * board->color.b, 255);
        const spate_key_report report = {board->found ? (int)color : SPATE_NO_COLOR,
                                         board->found && !board->from_hint ? board->coverage : 0};
        *plan->report = report;
    }
}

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

/* From KEY_FIT_WIDE on, a step reads other rows only through the board's `rows`, and only the odd
 * steps do so. */
enum {
    KEY_FIT_WIDE = 6,
    KEY_STEPS = 12
};

SPATE_INLINE void key_step(int step, const spate_key_plan *plan, const key_survey *survey,
                           key_board *board, key_progress *own, int index)
{
    const int column = index % SPATE_KEY_COLUMNS;
    switch (step) {
    case 0:
        memset(own, 0, sizeof(*own));
        own->cell = survey->cells[index];
        key_count_votes(plan, survey, board, index);
        break;
    case 1:
        key_join_winner(plan, board, &own->cell, index);
        break;
    case 2:
        key_sum_columns(board, index);
        break;
    case 3:
        key_sum_totals(board, index);
        break;
    case 4:
        key_decide(plan, board, index);
        break;
    case 5:
        key_offer_smooth_cells(board, &own->cell, index);
        break;
    case KEY_FIT_WIDE:
        key_fit_along(board, KEY_WIDE, index);
        break;
    case 7:
        key_offer_pure_cells(plan, board, own, index);
        break;
    case 8:
        key_fit_along(board, KEY_FINE, index);
        break;
    case 9:
        key_offer_subject(board, own, index);
        break;
    case 10:
        board->rows[index] =
            key_blur(board, &board->values[index - column], 1, SPATE_KEY_COLUMNS, column);
        break;
    default:
        key_learn_subject(board, own, index);
        key_update_node(plan, board, own->node, index);
        if (index == 0)
            key_publish(plan, board);
    }
}

#endif
