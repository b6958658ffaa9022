/* When an iterative solver stops, and whether it has succeeded. */
#ifndef SPATE_SOLVE_LIMITS_H
#define SPATE_SOLVE_LIMITS_H

#include "solve/solver.h"

/* A residual is a share of |b|, and an error a share of the solution's largest entry. */
typedef struct spate_limits {
    int max_iterations;
    double residual, error; /* the aims. With an infinite error, only the residual counts */
    double enough;          /* a larger error that passes if rounding denies the aims */
    double negligible;      /* a |b| that counts as zero */
    spate_cancel cancel;
} spate_limits;

typedef struct spate_progress {
    int iterations;
    double residual;
    double error; /* an estimate from above, or infinite for none */
} spate_progress;

/* From the caller's parameters. max_iterations may stay 0. */
spate_status spate_limits_import(spate_limits *limits, const spate_convergence_params *given,
                                 const spate_engine *engine, spate_error *error);

static inline bool spate_limits_are_met(const spate_limits *limits, const spate_progress *progress)
{
    return progress->residual <= limits->residual && progress->error <= limits->error;
}

/* For a solve that can go no further. It fails, and says why, unless the result is right. */
spate_status spate_limits_judge(const spate_limits *limits, const spate_progress *progress,
                                const spate_engine *engine, spate_error *error);

#endif
