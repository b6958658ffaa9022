/* The kernels on plain vectors, which every solver has. */
#ifndef SPATE_SOLVE_VECTOR_TABLE_H
#define SPATE_SOLVE_VECTOR_TABLE_H

#include "core/kernels.h"
#include "pixel/array.h"

typedef struct spate_solver spate_solver;

/* The scalars of conjugate gradients, which stay in the kernels' memory. */
typedef struct spate_cg_state {
    double rz, rz_before, pq, rr;
    double rr_goal, rz_goal; /* it is done when it meets both */
    double scale;            /* x is in units of this times those of r, z and p */
    /* The ratios of p and of x to z, in a mode whose eigenvalue is 0. The second is the sum of the
     * inverse Ritz values. */
    double p_gain, x_gain;
    int iterations;
    int is_indefinite, is_done;
} spate_cg_state;

/* The sum of up to four vectors, each times its factor. */
typedef struct spate_terms {
    const void *vectors[4];
    double factors[4];
} spate_terms;

typedef struct spate_vector_kernels {
    /* Between any two memories. Unlike every other kernel, it waits until it is done. */
    void (*copy)(spate_solver *solver, void *to, const void *from, size_t size);
    void (*copy_array)(spate_solver *solver, spate_array to, spate_array from);
    void (*zero)(spate_solver *solver, void *data, size_t size);

    void (*combine)(spate_solver *solver, ptrdiff_t n, void *result, spate_terms terms);
    void (*dot)(spate_solver *solver, ptrdiff_t n, const void *a, const void *b, double *total);
    /* The maximum of |vector| times the weights, which may be NULL. */
    void (*largest)(spate_solver *solver, ptrdiff_t n, const void *vector, const void *weights,
                    double *total);
    /* Fills it with the weights times Gaussian numbers, which are the same each time. */
    void (*fill_randomly)(spate_solver *solver, ptrdiff_t n, void *vector, const void *weights);
    void (*scale_and_dot)(spate_solver *solver, ptrdiff_t n, void *z, const void *factors,
                          const void *r, double *total);
    /* Counts NaNs, and numbers beyond 1e150. */
    void (*count_out_of_range)(spate_solver *solver, ptrdiff_t n, const void *numbers,
                               bool is_float, double *total);

    void (*cg_start)(spate_solver *solver, spate_cg_state *state, spate_cg_state value);
    void (*cg_direction)(spate_solver *solver, ptrdiff_t n, void *p, const void *z,
                         spate_cg_state *state);
    void (*cg_step)(spate_solver *solver, ptrdiff_t n, void *x, void *r, const void *p,
                    const void *q, spate_cg_state *state);
    /* How many iterations to queue for each read of the state, unless they are costly. */
    int cg_interval;
} spate_vector_kernels;

SPATE_DECLARE_KERNELS(vector_float, spate_vector_kernels);
SPATE_DECLARE_KERNELS(vector_double, spate_vector_kernels);

#endif
