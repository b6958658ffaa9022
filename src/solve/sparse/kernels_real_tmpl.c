/* A sparse matrix times a vector, on the CPU. It is bound by memory latency, so each chunk
 * prefetches what the hardware would miss. */
#include <stdlib.h>

#include "solve/sparse/kernels.h"

enum {
    X_AHEAD = 64, /* entries */
    MATRIX_AHEAD = 256,
    SHORT_ROW = 16,
    NEAR_COLUMNS = 1 << 12,
    CACHED_COLUMNS = 1 << 17,
};

typedef enum fetching {
    FETCH_NOTHING,
    FETCH_MATRIX, /* short rows fill the reorder window with loop exits */
    FETCH_X,      /* the hardware cannot predict scattered columns */
} fetching;

/* Two sums, so that a long row does not wait on each addition. */
SPATE_INLINE real row_product(const spate_sparse *matrix, const real *x, int entry, int end,
                              fetching ahead)
{
    const real *values = matrix->values;
    const int *indices = matrix->indices;
    if (ahead == FETCH_MATRIX) {
        __builtin_prefetch(&values[entry + MATRIX_AHEAD]);
        __builtin_prefetch(&indices[entry + MATRIX_AHEAD]);
    }
    real even = 0, odd = 0;
    for (; entry + 1 < end; entry += 2) {
        for (int i = 0; ahead == FETCH_X && i < 2; i++)
            __builtin_prefetch(&x[indices[entry + i + X_AHEAD]]);
        even += values[entry] * x[indices[entry]];
        odd += values[entry + 1] * x[indices[entry + 1]];
    }
    if (entry == end)
        return even + odd;
    if (ahead == FETCH_X)
        __builtin_prefetch(&x[indices[entry + X_AHEAD]]);
    return even + odd + values[entry] * x[indices[entry]];
}

SPATE_INLINE void multiply_rows(const spate_sparse *matrix, int row, int end, const real *x,
                                real *y, fetching ahead)
{
    for (; row < end; row++)
        y[row] = row_product(matrix, x, matrix->offsets[row], matrix->offsets[row + 1], ahead);
}

/* Guesses from the first columns of the chunk's first two rows. It affects only speed. */
static fetching choose_fetching(const spate_sparse *matrix, spate_chunk chunk, spate_chunk next)
{
    if (matrix->offsets[matrix->rows] - next.entry <= MATRIX_AHEAD)
        return FETCH_NOTHING;
    const int step = matrix->indices[matrix->offsets[chunk.row + 1]] - matrix->indices[chunk.entry];
    if (matrix->columns > CACHED_COLUMNS && abs(step) > NEAR_COLUMNS)
        return FETCH_X;
    return next.entry - chunk.entry < SHORT_ROW * (next.row - chunk.row) ? FETCH_MATRIX
                                                                         : FETCH_NOTHING;
}

static void multiply_chunk(const spate_sparse *matrix, int index, const real *x, real *y)
{
    const spate_chunk chunk = matrix->chunks[index], next = matrix->chunks[index + 1];
    if (matrix->offsets[chunk.row + 1] - matrix->offsets[chunk.row] > SPATE_CHUNK) {
        ((real *)matrix->pieces)[index] =
            row_product(matrix, x, chunk.entry, next.entry, FETCH_NOTHING);
        return;
    }
    const fetching ahead = choose_fetching(matrix, chunk, next);
    if (ahead == FETCH_X)
        multiply_rows(matrix, chunk.row, next.row, x, y, FETCH_X);
    else if (ahead == FETCH_MATRIX)
        multiply_rows(matrix, chunk.row, next.row, x, y, FETCH_MATRIX);
    else
        multiply_rows(matrix, chunk.row, next.row, x, y, FETCH_NOTHING);
}

static void multiply(spate_solver *solver, const spate_sparse *matrix, const void *x, void *y)
{
    IN_PIECES(solver, matrix->chunk_count, all * SPATE_CHUNK / 2, NULL,
              for (int i = (int)start; i < stop; i++) multiply_chunk(matrix, i, x, y));
    for (int i = 0; i < matrix->long_row_count; i++) {
        const spate_long_row row = matrix->long_rows[i];
        real total = 0;
        for (int chunk = row.first_chunk; chunk < row.first_chunk + row.chunks; chunk++)
            total += ((const real *)matrix->pieces)[chunk];
        ((real *)y)[row.row] = total;
    }
}

const spate_sparse_kernels SPATE_KERNELS(sparse) = {multiply, subtract_product};
