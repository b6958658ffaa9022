/* Finds the screen, and fits the keyer's nodes, from 4x4 samples in each cell of the grid.
 *
 * The work is a list of steps. A step runs for every cell, in any order or all at once, and reads
 * only what earlier steps wrote: the CPU loops, and the GPU gives each cell a thread. */
#ifndef SPATE_IMAGE_KEY_SCREEN_H
#define SPATE_IMAGE_KEY_SCREEN_H

#include "image/key_fit.h"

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
