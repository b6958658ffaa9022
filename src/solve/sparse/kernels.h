/* The sparse kernel that both backends share. */
#ifndef SPATE_SOLVE_SPARSE_KERNELS_H
#define SPATE_SOLVE_SPARSE_KERNELS_H

#include "solve/loops.h"
#include "solve/sparse/table.h"

/* Ogita, Rump and Oishi's compensated dot product. Each product is written as an fma(), so that the
 * compiler cannot fuse it into the addition whose rounding we measure. */
static void subtract_product(spate_solver *solver, const spate_sparse *matrix, const double *values,
                             const void *b, const void *x, void *result)
{
    const int *offsets = matrix->offsets, *indices = matrix->indices;
    FOR_EACH(solver, matrix->rows, row, {
        double high = ((const real *)b)[row], low = 0;
        for (int i = offsets[row]; i < offsets[row + 1]; i++) {
            const double factor = -(double)((const real *)x)[indices[i]];
            const double product = fma(values[i], factor, 0.0), next = high + product;
            const double taken = next - high;
            low += fma(values[i], factor, -product) + ((high - (next - taken)) + (product - taken));
            high = next;
        }
        ((real *)result)[row] = (real)(high + low);
    });
}

#endif
