/* A sparse matrix times a vector. The matrix is read once, so its loads bypass the caches and leave
 * them to x. */
#include "solve/sparse/kernels.h"

constexpr int chunk_threads = 128;

static __device__ __forceinline__ real entry_product(const spate_sparse &matrix, const real *x,
                                                     int entry)
{
    return __ldcs((const real *)matrix.values + entry) * x[__ldcs(matrix.indices + entry)];
}

template <int lanes>
static __global__
__launch_bounds__(block_threads) void lanes_kernel(const __grid_constant__ spate_sparse matrix,
                                                   const real *x, real *y)
{
    begin_kernel();
    const int row = blockIdx.x * (block_threads / lanes) + threadIdx.x / lanes;
    real total = 0;
    if (row < matrix.rows) {
        const int end = matrix.offsets[row + 1];
        for (int first = matrix.offsets[row] + threadIdx.x % lanes; first < end;
             first += 4 * lanes) {
            real products[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                products[i] =
                    first + i * lanes < end ? entry_product(matrix, x, first + i * lanes) : 0;
            total += (products[0] + products[1]) + (products[2] + products[3]);
        }
    }
    total = reduce_lanes(total, lanes);
    if (row < matrix.rows && threadIdx.x % lanes == 0)
        y[row] = total;
}

/* Sums each row's products. The block's threads are divided evenly among the rows, but a row that
 * is far longer than the others gets a whole warp. */
static __device__ void sum_rows(const int *offsets, const real *products, int first_entry, int rows,
                                real *y)
{
    const int shift = spate_clamp(31 - __clz(chunk_threads / rows), 0, 5), lanes = 1 << shift;
    const int lane = threadIdx.x % 32;
    for (int base = 0; base < rows; base += chunk_threads >> shift) {
        const int row = base + (threadIdx.x >> shift), member = lane & (lanes - 1);
        const int start = row < rows ? offsets[row] - first_entry : 0;
        const int end = row < rows ? offsets[row + 1] - first_entry : 0;
        const bool is_long = end - start > 32 * lanes;
        real total = 0;
        for (int i = start + member; !is_long && i < end; i += lanes)
            total += products[i];
        total = reduce_lanes(total, lanes);
        for (unsigned owners = __ballot_sync(~0u, is_long && member == 0); owners;
             owners &= owners - 1) {
            const int owner = __ffs(owners) - 1, last = __shfl_sync(~0u, end, owner);
            real share = 0;
            for (int i = __shfl_sync(~0u, start, owner) + lane; i < last; i += 32)
                share += products[i];
            share = __shfl_sync(~0u, reduce_lanes(share), 0);
            total = lane == owner ? share : total;
        }
        if (row < rows && member == 0)
            y[row] = total;
    }
}

/* Every block has about as many entries, whatever the rows are like. */
static __global__
__launch_bounds__(chunk_threads) void chunks_kernel(const __grid_constant__ spate_sparse matrix,
                                                    const real *x, real *y)
{
    __shared__ real products[SPATE_CHUNK];
    constexpr int each = SPATE_CHUNK / chunk_threads;
    begin_kernel();
    const spate_chunk chunk = matrix.chunks[blockIdx.x], next = matrix.chunks[blockIdx.x + 1];
    const int *offsets = matrix.offsets + chunk.row;
    const int rows = next.row - chunk.row, entries = next.entry - chunk.entry;
    /* This also brings the offsets into the cache before they are needed. */
    const int probe = min((int)threadIdx.x * 2, max(rows - 1, 0));
    const bool is_piece = offsets[probe + 1] - offsets[probe] > SPATE_CHUNK;

    int columns[each];
    real mine[each], total = 0;
#pragma unroll
    for (int i = 0; i < each; i++) {
        const int at = i * chunk_threads + threadIdx.x;
        columns[i] = at < entries ? __ldcs(matrix.indices + chunk.entry + at) : -1;
        mine[i] = at < entries ? __ldcs((const real *)matrix.values + chunk.entry + at) : 0;
    }
#pragma unroll
    for (int i = 0; i < each; i++) {
        mine[i] *= columns[i] >= 0 ? x[columns[i]] : 0;
        products[i * chunk_threads + threadIdx.x] = mine[i];
        total += mine[i];
    }
    __syncthreads();
    if (!is_piece)
        return sum_rows(offsets, products, chunk.entry, rows, y + chunk.row);
    total = reduce_block(total);
    if (threadIdx.x == 0)
        ((real *)matrix.pieces)[blockIdx.x] = total;
}

static __global__ void long_rows_kernel(const __grid_constant__ spate_sparse matrix, real *y)
{
    begin_kernel();
    const spate_long_row row = matrix.long_rows[blockIdx.x];
    real total = 0;
    for (int i = threadIdx.x; i < row.chunks; i += blockDim.x)
        total += ((const real *)matrix.pieces)[row.first_chunk + i];
    total = reduce_block(total);
    if (threadIdx.x == 0)
        y[row.row] = total;
}

static void multiply(spate_solver *solver, const spate_sparse *matrix, const void *x, void *y)
{
    const int lanes = matrix->lanes;
    if (lanes)
        return start(solver,
                     lanes == 2    ? lanes_kernel<2>
                     : lanes == 8  ? lanes_kernel<8>
                     : lanes == 16 ? lanes_kernel<16>
                                   : lanes_kernel<32>,
                     blocks_for((ptrdiff_t)matrix->rows * lanes), block_threads, *matrix,
                     (const real *)x, (real *)y);
    start(solver, chunks_kernel, matrix->chunk_count, chunk_threads, *matrix, (const real *)x,
          (real *)y);
    if (matrix->long_row_count)
        start(solver, long_rows_kernel, matrix->long_row_count, chunk_threads, *matrix, (real *)y);
}

const spate_sparse_kernels SPATE_KERNELS(sparse) = {multiply, subtract_product};
