/* When an iterative solver stops, and how far it got. */
#ifndef SPATE_CONVERGENCE_H
#define SPATE_CONVERGENCE_H

#include <spate/core.h>

typedef struct spate_convergence_params {
    uint32_t struct_size;
    /* Default: 0, a number that suits the method and the size. */
    int max_iterations;
    /* The most that |b - Ax| may be of |b|. Default: SPATE_AUTO, which is 1e-8 in double and 1e-4
     * in float; for Poisson, also whatever rounding allows. */
    double tolerance;
} spate_convergence_params;

static inline spate_convergence_params spate_convergence_defaults(void)
{
    const spate_convergence_params params = {sizeof(params), 0, SPATE_AUTO};
    return params;
}

/* Also filled by a solve that fails with SPATE_ERROR_CONVERGENCE. */
typedef struct spate_convergence {
    int iterations;
    double residual; /* |b - Ax| / |b|, computed afresh from x */
} spate_convergence;

#endif
