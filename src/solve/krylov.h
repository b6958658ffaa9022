/* Preconditioned conjugate gradients with iterative refinement, for any operator. */
#ifndef SPATE_SOLVE_KRYLOV_H
#define SPATE_SOLVE_KRYLOV_H

#include "solve/limits.h"

typedef struct spate_krylov spate_krylov;

typedef struct spate_error_bound {
    double error;     /* the most that the recursive residual allows, relative to x */
    double condition; /* how much the residual's rounding may grow in x */
} spate_error_bound;

/* A linear operator on n unknowns, and its preconditioner. */
typedef struct spate_equations {
    ptrdiff_t n;
    void *owner;
    void (*apply)(void *owner, void *x, void *result);
    /* b - A x, as exactly as the owner can. */
    void (*find_residual)(void *owner, const void *b, void *x, void *result);
    /* Computes z from r, and stores their dot product in the state's rz. */
    void (*precondition)(void *owner, const spate_krylov *krylov);
    spate_error_bound (*bound_error)(void *owner, const spate_krylov *krylov,
                                     const spate_cg_state *state, const void *x);
    int interval;        /* iterations between the host's reads of the state */
    double diagonal;     /* a typical entry, to within some orders of magnitude */
    const void *weights; /* if not NULL, the weighted x must be accurate too */
} spate_equations;

struct spate_krylov {
    spate_solver *solver;
    spate_equations equations;
    void *r, *z, *p, *q;
    void *correction; /* allocated when it is first needed */
    spate_cg_state *state;
};

/* Allocates the vectors and the state. */
void spate_krylov_init(spate_krylov *self, spate_solver *solver, spate_equations equations);

/* Adds to the iterations that `progress` already has. */
spate_status spate_krylov_solve(spate_krylov *self, const void *b, void *x,
                                const spate_limits *limits, spate_progress *progress,
                                spate_error *error);

/* Runs plain CG from the residual in r, adding to x, until the state's goals are met or it has had
 * `most` iterations. */
void spate_krylov_iterate(const spate_krylov *self, void *x, spate_cg_state *state, int most);

/* max |part| / max |x|, or the same with the weights if that is larger. */
double spate_krylov_relative_size(const spate_krylov *self, const void *part, const void *x);

#endif
