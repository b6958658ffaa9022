/* The Cholesky factor of a matrix whose entries lie near its diagonal, stored from each row's first
 * entry on. Its solves have no error bound, so they only give CG a starting point. */
#ifndef SPATE_SOLVE_NEWMARK_SKYLINE_H
#define SPATE_SOLVE_NEWMARK_SKYLINE_H

#include <spate/sparse.h>

typedef struct spate_skyline spate_skyline;

/* NULL if the factor would be large or slow to find, or if the matrix is not positive definite. */
spate_skyline *spate_skyline_new(const spate_csr *matrix);
void spate_skyline_free(spate_skyline *self);

void spate_skyline_solve(const spate_skyline *self, const double *b, double *x);

static inline double spate_dot(const double *a, const double *b, int first, int end)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = first; i < end; i++)
        total += a[i] * b[i];
    return total;
}

#endif
