/* Finds the screen, and fits the keyer's nodes, from 4x4 samples in each cell of the grid.
 *
 * There are four stages: survey the cells; hold the election and fit the plate widely; fit it
 * finely; and learn the subject. A stage's rows may run in any order, or all at once. */
#ifndef SPATE_KEY_SCREEN_H
#define SPATE_KEY_SCREEN_H

#include "ops/key/fit.h"

/* What each stage leaves for those after it. */
typedef struct key_scratch {
    key_survey survey;
    key_verdict verdict;
    key_offers pure, subject;
    key_plate plates[SPATE_KEY_CELLS];
} key_scratch;

#endif
