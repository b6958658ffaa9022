/* What the command and the element share. */
#ifndef SPATE_SOLVE_FTM_FRONTEND_H
#define SPATE_SOLVE_FTM_FRONTEND_H

#include "solve/ftm/options.h"

spate_status spate_ftm_load_case(spate_ftm_params **params, const spate_ftm_setup_params *setup,
                                 spate_error *error);

/* A picture of the box's shape, with even sides. */
void spate_ftm_usual_size(const spate_ftm_params *params, int *width, int *height);

enum {
    SPATE_FTM_FIGURES = 10,
};

typedef struct spate_ftm_figure {
    const char *name;
    double value;
    bool is_count;
} spate_ftm_figure;

typedef struct spate_ftm_figures {
    spate_ftm_figure each[SPATE_FTM_FIGURES];
} spate_ftm_figures;

/* The figures of the run so far, or zeros if ftm is NULL. */
spate_ftm_figures spate_ftm_figures_of(const spate_ftm *ftm);

/* Fails if the area has changed by more than the fraction `most`. */
spate_status spate_ftm_check_drift(const spate_ftm *ftm, double most, spate_error *error);

#endif
