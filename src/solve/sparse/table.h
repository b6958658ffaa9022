/* A sparse matrix in the kernels' memory, and the kernels on it. */
#ifndef SPATE_SOLVE_SPARSE_TABLE_H
#define SPATE_SOLVE_SPARSE_TABLE_H

#include "solve/solver.h"

enum {
    SPATE_CHUNK = 1024, /* the most entries, and the most rows, in a chunk */
};

/* Whole rows, or a piece of one long row. The next chunk says where it ends. */
typedef struct __attribute__((aligned(8))) spate_chunk {
    int row, entry;
} spate_chunk;

typedef struct spate_long_row {
    int row, first_chunk, chunks;
} spate_long_row;

typedef struct spate_sparse {
    int rows, columns;
    const int *offsets, *indices;
    const void *values;
    int lanes; /* GPU lanes for each row, or 0 to go by chunks */
    int chunk_count, long_row_count;
    const spate_chunk *chunks;
    const spate_long_row *long_rows;
    void *pieces; /* a sum for each chunk */
    const struct spate_sparse_kernels *kernels;
} spate_sparse;

typedef struct spate_sparse_kernels {
    void (*multiply)(spate_solver *solver, const spate_sparse *matrix, const void *x, void *y);
    /* b - A x in double-double precision, with `values` in place of the matrix's own. */
    void (*subtract_product)(spate_solver *solver, const spate_sparse *matrix, const double *values,
                             const void *b, const void *x, void *result);
} spate_sparse_kernels;

SPATE_DECLARE_KERNELS(sparse_float, spate_sparse_kernels);
SPATE_DECLARE_KERNELS(sparse_double, spate_sparse_kernels);

#endif
