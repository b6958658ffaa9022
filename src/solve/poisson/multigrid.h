/* The Poisson solver's levels, and the ways to iterate on them. */
#ifndef SPATE_SOLVE_POISSON_MULTIGRID_H
#define SPATE_SOLVE_POISSON_MULTIGRID_H

#include "solve/krylov.h"
#include "solve/poisson/table.h"

#define SPATE_MAX_LEVELS 42 /* each axis may halve 20 times, alone */

struct spate_poisson {
    spate_solver solver;
    const spate_poisson_kernels *kernels;
    spate_poisson_params params;
    spate_level levels[SPATE_MAX_LEVELS];
    int level_count;
    void *medium; /* as in a spate_problem */
    bool is_singular, medium_is_bad;
    /* The most that a cycle may underestimate the error by, and a typical k. Both are 0 until
     * needed. */
    double contrast, usual_k;
    void *spare;         /* a field of the finest level, if the table sweeps out of place */
    spate_krylov krylov; /* allocated when it is first needed */
};

static inline size_t spate_field_size(const spate_poisson *self, const spate_level *level)
{
    return 2 * self->solver.real_size * (size_t)level->plane;
}

/* levels.c */
spate_status spate_multigrid_build(spate_poisson *self, int width, int height, spate_error *error);

/* multigrid.c. Solves the finest level's A u = b. */
spate_status spate_multigrid_solve(spate_poisson *self, spate_limits limits,
                                   spate_progress *progress, spate_error *error);

/* poisson.c. Like spate_poisson_solve(), for a caller that knows what accuracy it needs. It returns
 * once the solve has converged, with the writing of u still queued. */
spate_status spate_poisson_solve_within(spate_poisson *poisson, const spate_array *f,
                                        const double *const side_values[4],
                                        spate_memory side_memory, const spate_array *u,
                                        const spate_limits *limits, spate_convergence *reached,
                                        spate_error *error);

/* Sets a k in the kernels' memory that is known to be positive, so the host waits for no check. */
spate_status spate_poisson_set_positive_k(spate_poisson *poisson, spate_array k,
                                          spate_error *error);

#endif
