/* The CPU's table, compiled for each precision and each instruction set. */
#include "solve/cpu/chain.h"
#if SPATE_WIDE
#include "solve/cpu/build_tree.h"
#endif

static void copy(spate_engine *engine, void *to, const void *from, size_t size, bool waits)
{
    memcpy(to, from, size);
}

static void zero(spate_engine *engine, void *data, size_t size)
{
    memset(data, 0, size);
}

/* Two sums, so that a long row does not wait on each addition. */
SPATE_INLINE real row_product(const spate_sparse *matrix, const real *x, int entry, int end)
{
    const real *values = matrix->values;
    real even = 0, odd = 0;
    for (; entry + 1 < end; entry += 2) {
        even += values[entry] * x[matrix->indices[entry]];
        odd += values[entry + 1] * x[matrix->indices[entry + 1]];
    }
    return entry < end ? even + odd + values[entry] * x[matrix->indices[entry]] : even + odd;
}

static void multiply_chunk(const spate_sparse *matrix, int index, const real *x, real *y)
{
    const spate_chunk chunk = matrix->chunks[index], next = matrix->chunks[index + 1];
    const int *offsets = matrix->offsets;
    if (offsets[chunk.row + 1] - offsets[chunk.row] > SPATE_CHUNK)
        ((real *)matrix->pieces)[index] = row_product(matrix, x, chunk.entry, next.entry);
    else
        for (int row = chunk.row; row < next.row; row++)
            y[row] = row_product(matrix, x, offsets[row], offsets[row + 1]);
}

static void multiply(spate_engine *engine, const spate_sparse *matrix, const void *x, void *y)
{
    IN_PIECES(engine, matrix->chunk_count, all * SPATE_CHUNK / 2, NULL,
              for (int i = (int)start; i < stop; i++) multiply_chunk(matrix, i, x, y));
    for (int i = 0; i < matrix->long_row_count; i++) {
        const spate_long_row row = matrix->long_rows[i];
        real total = 0;
        for (int chunk = row.first_chunk; chunk < row.first_chunk + row.chunks; chunk++)
            total += ((const real *)matrix->pieces)[chunk];
        ((real *)y)[row.row] = total;
    }
}

#include "solve/kernels/table.h"
