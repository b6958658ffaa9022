/* The inside of a front-tracking run. */
#ifndef SPATE_SOLVE_FTM_FTM_H
#define SPATE_SOLVE_FTM_FTM_H

#include "solve/ftm/bubbles.h"

#define SPATE_FTM_MAX_MARKERS 50000000

struct spate_ftm {
    spate_solver solver;
    const spate_ftm_kernels *kernels;
    spate_ftm_params params; /* with its own copy of the bubbles, and nothing automatic */
    spate_ftm_report report;
    bool has_failed;

    spate_flow flow;
    spate_faces changes[2]; /* of the velocity, in a step's last two stages */
    spate_poisson *poisson;
    /* The last step's length, and the two rates that limit the next. */
    double last_step, crossing_rate, stiffness;

    spate_front front, spare_front;
    int marker_capacity;
    int64_t *places;
    spate_bubble_moments *parts, *moments, *moments_on_host;
    spate_ftm_sample *samples;
    double *scalars; /* room for a spate_flow_statistics, or fewer doubles */

    spate_renderer renderer;
    spate_buffer line; /* as in a spate_render_plan */
};

static inline double spate_ftm_cell(const spate_ftm *self)
{
    return fmin(self->flow.mesh.x.spacing, self->flow.mesh.y.spacing);
}

/* The samples of a whole run, and the time of each. */
int64_t spate_ftm_sample_count(const spate_ftm *self);
double spate_ftm_sample_time(const spate_ftm *self, int64_t index);

/* Call the rest between spate_solver_begin() and spate_solver_end(). */

/* Makes room for remeshing `count` markers, and keeps the present ones. */
spate_status spate_ftm_reserve_markers(spate_ftm *self, int64_t count, spate_error *error);

/* series.c. Brings the report up to date, and takes a sample if one is due. */
spate_status spate_ftm_observe(spate_ftm *self, spate_error *error);

/* step.c, which begins and ends calls itself. Finds the pressure of the fluids at rest. */
spate_status spate_ftm_start(spate_ftm *self, spate_error *error);

#endif
