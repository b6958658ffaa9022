/* When an iterative solver stops, and how far it got. */
#ifndef SPATE_CONVERGENCE_H
#define SPATE_CONVERGENCE_H

#include <spate/core.h>

/* Long work calls `is_wanted` between its steps, on the caller's thread, and fails with
 * SPATE_ERROR_CANCELLED once that gives anything but 0. It may be NULL. */
typedef struct spate_cancel {
    int (*is_wanted)(void *data);
    void *data;
} spate_cancel;

typedef struct spate_convergence_params {
    uint32_t struct_size;
    /* Default: 0, a number that suits the method and the size. */
    int max_iterations;
    /* The most that the error may be of x's largest entry, and that |b - Ax| may be of |b| as far
     * as rounding allows. Default: SPATE_AUTO, which is 1e-8 in double and 1e-4 in float. */
    double tolerance;
    /* Default: none. */
    spate_cancel cancel;
} spate_convergence_params;

static inline spate_convergence_params spate_convergence_defaults(void)
{
    const spate_convergence_params params = {sizeof(params), 0, SPATE_AUTO, {NULL, NULL}};
    return params;
}

/* Also filled by a solve that fails with SPATE_ERROR_CONVERGENCE. */
typedef struct spate_convergence {
    int iterations;
    double residual; /* |b - Ax| / |b|, computed afresh from x */
} spate_convergence;

#endif
