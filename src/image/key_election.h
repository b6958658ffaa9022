/* For key_screen.h: which hue is the screen's, if any, and how wide its wedge is. */
#ifndef SPATE_IMAGE_KEY_ELECTION_H
#define SPATE_IMAGE_KEY_ELECTION_H

#include "image/key_survey.h"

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

#endif
