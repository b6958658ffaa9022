/* Finds the screen, and fits the keyer's nodes, from 4x4 samples in each cell of the grid.
 *
 * There are four steps: measure the cells; vote on the hue and fit the plate; fit it again
 * and tell sheer from solid; and estimate the subject's colours. A step's rows may run in any
 * order, or all at once.
 */
#ifndef SPATE_KEY_SCREEN_H
#define SPATE_KEY_SCREEN_H

#include "ops/key/subject.h"

/* What each step leaves for those after it. */
typedef struct key_scratch {
    key_measurements measured;
    key_detection detection;
    key_term_grid pure[KEY_SECOND_TERMS], subject[KEY_TERMS];
    float evidence[SPATE_KEY_CELLS]; /* that a cell is sheer */
    key_plate plates[SPATE_KEY_CELLS];
} key_scratch;

#endif
