/* Newmark's method itself, with a solve in each step. Call these between spate_solver_begin() and
 * spate_solver_end(). */
#ifndef SPATE_SOLVE_NEWMARK_STEPPING_H
#define SPATE_SOLVE_NEWMARK_STEPPING_H

#include "solve/sparse/sparse.h"

typedef struct spate_stepping {
    spate_solver *solver;
    const spate_newmark_params *params; /* with Rayleigh's factors and the substeps resolved */
    spate_newmark_report *report;
    double step, ground;
    int64_t steps;
    spate_sparse mass, stiffness;
    spate_system effective;
    void *influence, *u, *v, *a, *force, *load, *spare;
} spate_stepping;

/* The members up to `ground` must be set. */
spate_status spate_stepping_init(spate_stepping *self, const spate_csr *mass,
                                 const spate_csr *stiffness, const double *influence,
                                 spate_error *error);
spate_status spate_stepping_advance(spate_stepping *self, double ground, spate_error *error);

#endif
