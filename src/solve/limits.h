/* When an iterative solver stops, and whether it has succeeded. */
#ifndef SPATE_SOLVE_LIMITS_H
#define SPATE_SOLVE_LIMITS_H

#include "solve/solver.h"

/* A residual is relative to |b|, and an error to the solution's largest entry. */
typedef struct spate_limits {
    int max_iterations;
    double residual, error; /* the targets; if `error` is infinite, only `residual` counts */
    double acceptable;      /* a larger error, accepted if rounding prevents the targets */
    double negligible;      /* a |b| that counts as zero */
    spate_cancel cancel;
} spate_limits;

typedef struct spate_progress {
    int iterations;
    double residual;
    double error; /* an upper estimate, or infinite if there is none */
} spate_progress;

/* From the caller's parameters. max_iterations may stay 0. */
spate_status spate_limits_import(spate_limits *limits, const spate_convergence_params *given,
                                 const spate_solver *solver, spate_error *error);

static inline bool spate_limits_are_met(const spate_limits *limits, const spate_progress *progress)
{
    return progress->residual <= limits->residual && progress->error <= limits->error;
}

/* Judges a solve that has stopped. Fails with the reason unless the result is accurate enough. */
spate_status spate_limits_check(const spate_limits *limits, const spate_progress *progress,
                                const spate_solver *solver, spate_error *error);

#endif
