/* The bubbles as a case gives them. */
#ifndef SPATE_SOLVE_FTM_BUBBLES_H
#define SPATE_SOLVE_FTM_BUBBLES_H

#include "solve/ftm/options.h"
#include "solve/ftm/table.h"

/* As spate_schema_import(), and it checks the bubbles too. */
spate_status spate_ftm_import(spate_ftm_params *params, const spate_ftm_params *given,
                              spate_error *error);

/* Returns how many markers a bubble starts with, and stores them unless `markers` is NULL. */
int spate_bubble_outline(const spate_ftm_bubble *bubble, double cell, spate_point *markers);

#endif
