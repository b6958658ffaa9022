/* Preconditioned conjugate gradients with iterative refinement, for any operator. */
#ifndef SPATE_SOLVE_KRYLOV_H
#define SPATE_SOLVE_KRYLOV_H

#include "solve/limits.h"

typedef struct spate_krylov spate_krylov;

typedef struct spate_error_bound {
    double error;     /* that the residual which CG carries may hide, as a share of x */
    double condition; /* by which the rounding of that residual may grow in x */
} spate_error_bound;

/* In n unknowns. */
typedef struct spate_equations {
    ptrdiff_t n;
    void *owner;
    void (*apply)(void *owner, void *x, void *result);
    /* b - A x, as exactly as the owner can. */
    void (*find_residual)(void *owner, const void *b, void *x, void *result);
    /* From r to z, with their dot product into the state's rz. */
    void (*precondition)(void *owner, const spate_krylov *krylov);
    spate_error_bound (*bound_error)(void *owner, const spate_krylov *krylov,
                                     const spate_cg_state *state, const void *x);
    int interval;        /* iterations between the host's looks at the state */
    double diagonal;     /* a typical entry, to within some orders of magnitude */
    const void *weights; /* if not NULL, x times these must be right too */
} spate_equations;

struct spate_krylov {
    spate_engine *engine;
    spate_equations equations;
    void *r, *z, *p, *q;
    void *correction; /* allocated when it is first needed */
    spate_cg_state *state;
};

/* Allocates the vectors and the state. */
void spate_krylov_init(spate_krylov *self, spate_engine *engine, spate_equations equations);

/* Counts on from the iterations that `progress` has. */
spate_status spate_krylov_solve(spate_krylov *self, const void *b, void *x,
                                const spate_limits *limits, spate_progress *progress,
                                spate_error *error);

/* Plain CG on what r holds, until the state's goals or `most` iterations. It adds to x. */
void spate_krylov_iterate(const spate_krylov *self, void *x, spate_cg_state *state, int most);

/* The largest entry of `part` over that of x; or the same with the weights, if that is more. */
double spate_krylov_share(const spate_krylov *self, const void *part, const void *x);

#endif
