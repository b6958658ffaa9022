#ifndef SPATE_SOLVE_FTM_OPTIONS_H
#define SPATE_SOLVE_FTM_OPTIONS_H

#include <spate/ftm.h>

#include "core/options.h"

#define SPATE_FTM_MAX_CELLS (1 << 26)
#define SPATE_FTM_MAX_SAMPLES 1000000

/* The options of spate_ftm_schema are the keys of a case file, except `grid` and `bubble`. */
extern const spate_schema spate_ftm_schema, spate_ftm_view_schema, spate_ftm_setup_schema,
    spate_ftm_video_schema;

/* How the command and the element name a case, and change it. */
typedef struct spate_ftm_setup_params {
    const char *name, *grid, *set;
    double end_time, max_drift;
    spate_ftm_solver solver;
    int unused;
} spate_ftm_setup_params;

#define SPATE_FTM_USUAL_DURATION 10

typedef struct spate_ftm_video_params {
    double duration;
} spate_ftm_video_params;

#endif
