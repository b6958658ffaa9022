/* Preconditioned conjugate gradients, for any operator. */
#ifndef SPATE_SOLVE_KRYLOV_H
#define SPATE_SOLVE_KRYLOV_H

#include "solve/engine.h"

typedef struct spate_krylov spate_krylov;

/* In n unknowns. */
typedef struct spate_equations {
    ptrdiff_t n;
    void *owner;
    void (*apply)(void *owner, void *x, void *result);
    /* From r to z, with their dot product into the state's rz. */
    void (*precondition)(void *owner, const spate_krylov *krylov);
    int interval; /* iterations between the host's looks at the state */
} spate_equations;

struct spate_krylov {
    spate_engine *engine;
    spate_equations equations;
    void *r, *z, *p, *q;
    spate_cg_state *state;
};

/* Allocates the vectors and the state. */
void spate_krylov_init(spate_krylov *self, spate_engine *engine, spate_equations equations);

spate_status spate_krylov_solve(const spate_krylov *self, const void *b, void *x,
                                const spate_convergence_params *limits, spate_convergence *reached,
                                spate_error *error);

/* Imports the caller's parameters, with the defaults settled. */
spate_status spate_limits_import(spate_convergence_params *limits,
                                 const spate_convergence_params *given, const spate_engine *engine,
                                 double usual_iterations, spate_error *error);

/* Fails, and says why, unless the tolerance was reached. */
spate_status spate_limits_judge(const spate_convergence_params *limits,
                                const spate_convergence *reached, spate_error *error);

#endif
