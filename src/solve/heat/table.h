/* The chains' state, and the kernels on it. */
#ifndef SPATE_SOLVE_HEAT_TABLE_H
#define SPATE_SOLVE_HEAT_TABLE_H

#include "solve/solver.h"

enum {
    SPATE_CHAIN_ROUND = 8, /* steps, of which the last is measured */
    /* A GPU thread takes this many slots. Each replica starts in the last slot of a group, so that
     * no thread has two baths. */
    SPATE_CHAIN_GROUP = 4,
    SPATE_CHAIN_FIRST_SLOT = SPATE_CHAIN_GROUP - 1,
};

/* The replicas lie end to end in one line of slots, and the slots between them are walls. */
typedef struct spate_chains {
    spate_chain_params params; /* with nothing left automatic */
    int stride, slots;
    double damping; /* what is left of a bath's velocity after a step */
    void *q, *v;    /* the velocities are half a step behind */
    void *next_q, *next_v;
    void *noise;                   /* by round, then by bath, then by step */
    double *temperatures, *fluxes; /* sums over the rounds */
} spate_chains;

typedef struct spate_chain_kernels {
    void (*start)(spate_solver *solver, const spate_chains *chains);
    /* May swap the state with its spare. */
    void (*run)(spate_solver *solver, spate_chains *chains, int64_t first_round, int rounds);
    void (*total_energy)(spate_solver *solver, const spate_chains *chains, double *energy);
} spate_chain_kernels;

SPATE_DECLARE_KERNELS(chain_float, spate_chain_kernels);
SPATE_DECLARE_KERNELS(chain_double, spate_chain_kernels);

#endif
