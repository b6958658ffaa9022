/* What the sparse solvers share. */
#ifndef SPATE_SOLVE_SPARSE_SPARSE_H
#define SPATE_SOLVE_SPARSE_SPARSE_H

#include "solve/krylov.h"
#include "solve/sparse/table.h"

/* csr.c. `role` names the matrix in messages. */
spate_status spate_csr_check(const spate_csr *matrix, const char *role, spate_error *error);
spate_status spate_csr_check_size(int64_t rows, int64_t columns, int64_t entries,
                                  spate_error *error);
spate_status spate_csr_check_symmetric(const spate_csr *matrix, const char *role,
                                       spate_error *error);
double spate_csr_at(const spate_csr *matrix, int row, int column);
/* a A + b B */
spate_status spate_csr_sum(spate_csr *sum, double a, const spate_csr *first, double b,
                           const spate_csr *second, spate_error *error);

/* spmv.c. Uploads a checked matrix. Call it between spate_solver_begin() and spate_solver_end(). */
spate_status spate_sparse_init(spate_sparse *self, spate_solver *solver, const spate_csr *matrix,
                               const char *role, spate_error *error);

/* cg.c. The same for a symmetric matrix. It fails if the diagonal is not positive. */
typedef struct spate_system {
    const char *role;
    spate_sparse matrix;
    const double *exact_values;
    void *inverse_diagonal;
    void *probe;      /* the solution for random loads */
    double condition; /* estimated, for the scaled matrix; 0 until the probe is done */
    spate_krylov krylov;
} spate_system;

spate_status spate_system_init(spate_system *self, spate_solver *solver, const spate_csr *matrix,
                               const char *role, spate_error *error);
spate_status spate_system_solve(spate_system *self, const void *b, void *x, spate_limits limits,
                                spate_progress *progress, spate_error *error);

#endif
