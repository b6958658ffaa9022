/* The loops of solve/loops.h, as kernels. */
#pragma once

#include <cub/device/device_scan.cuh>

#include "core/launch.cuh"
#include "solve/loops.h"

constexpr int block_threads = 256;

template <class... Parameters, class... Arguments>
static void start(spate_solver *solver, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                  const Arguments &...arguments)
{
    if (!solver->failure.status)
        launch(solver->context, kernel, grid, block, &solver->failure, arguments...);
}

static void check_cuda(spate_solver *solver, cudaError_t result)
{
    if (result != cudaSuccess && !solver->failure.status)
        spate_error_set(&solver->failure, SPATE_ERROR_DEVICE, "CUDA: %s in a solver",
                        cudaGetErrorString(result));
}

static void zero(spate_solver *solver, void *data, size_t size)
{
    check_cuda(solver, cudaMemsetAsync(data, 0, size, solver->context->cuda->compute));
}

static unsigned blocks_for(ptrdiff_t threads)
{
    return (threads + block_threads - 1) / block_threads;
}

/* The two ways to reduce. */
struct Sum {
    static constexpr double none = 0;
    template <class T>
    static __device__ T of(T a, T b)
    {
        return a + b;
    }
};

struct Max {
    static constexpr double none = -INFINITY;
    static __device__ double of(double a, double b)
    {
        return fmax(a, b);
    }
};

/* Reduces each group of `lanes` into its first lane. */
template <class Reduction = Sum, class T>
static __device__ __forceinline__ T reduce_lanes(T value, int lanes = 32)
{
    for (int distance = lanes / 2; distance; distance /= 2)
        value = Reduction::of(value, __shfl_down_sync(~0u, value, distance));
    return value;
}

/* Reduces the block into thread 0. */
template <class Reduction = Sum, class T>
static __device__ T reduce_block(T value)
{
    __shared__ T warps[32];
    value = reduce_lanes<Reduction>(value);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    return reduce_lanes<Reduction>(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x]
                                                                 : T(Reduction::none));
}

template <class Body>
static __global__ __launch_bounds__(block_threads) void each_kernel(unsigned count, Body body)
{
    begin_kernel();
    const unsigned i = blockIdx.x * block_threads + threadIdx.x;
    if (i < count)
        body(i);
}

/* The last block to finish reduces all the blocks' results, in their order. */
template <class Reduction, class Body>
static __global__ __launch_bounds__(block_threads) void reduce_kernel(unsigned count,
                                                                      double *partials,
                                                                      double *total, Body body)
{
    begin_kernel();
    double sum = Reduction::none;
#pragma unroll 2
    for (unsigned i = blockIdx.x * block_threads + threadIdx.x; i < count;
         i += gridDim.x * block_threads)
        body(i, sum);
    sum = reduce_block<Reduction>(sum);

    bool is_last = false;
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc((unsigned *)&partials[SPATE_PARTIALS], gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last))
        return;
    sum = Reduction::none;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += block_threads)
        sum = Reduction::of(sum, __ldcg(&partials[i]));
    sum = reduce_block<Reduction>(sum);
    if (threadIdx.x == 0)
        *total = sum;
}

template <class Body>
static void for_each(spate_solver *solver, ptrdiff_t count, Body body)
{
    start(solver, each_kernel<Body>, blocks_for(count), block_threads, (unsigned)count, body);
}

template <class Reduction = Sum, class Body>
static void reduce_each(spate_solver *solver, ptrdiff_t count, double *total, Body body)
{
    start(solver, reduce_kernel<Reduction, Body>, spate_min(blocks_for(count), SPATE_PARTIALS),
          block_threads, (unsigned)count, solver->partials, total, body);
}

#define FOR_EACH(solver, count, i, ...) \
    for_each(solver, count, [=] __device__(ptrdiff_t i) { __VA_ARGS__; })

#define FOR_TASKS FOR_EACH

#define SUM_EACH(solver, count, i, total, ...) \
    reduce_each(solver, count, total, [=] __device__(ptrdiff_t i, double &sum) { __VA_ARGS__; })

#define MAX_EACH(solver, count, i, total, ...) \
    reduce_each<Max>(solver, count, total,     \
                     [=] __device__(ptrdiff_t i, double &most) { __VA_ARGS__; })

#define FOR_GRID(solver, columns, rows, x, y, ...)                                  \
    for_each(solver, (ptrdiff_t)(columns) * (rows), [=] __device__(unsigned item) { \
        const int y = item / (columns), x = item - y * (columns);                   \
        __VA_ARGS__;                                                                \
    })

/* A thread takes a pair of cells, one of each colour. */
#define PAIR_OF_CELLS(level, first, colors, ...)                         \
    const int pairs = (level.x.cells + 1) / 2;                           \
    const int row = item / pairs, pair = item - row * pairs;             \
    [[maybe_unused]] const bool has_medium = level.left;                 \
    for (int cell_color = 0; cell_color < (colors); cell_color++) {      \
        const cell c = cell_of(&level, (first) + cell_color, pair, row); \
        if (c.x < level.x.cells) {                                       \
            __VA_ARGS__;                                                 \
        }                                                                \
    }

#define PAIRS_IN(level) ((ptrdiff_t)(level.x.cells + 1) / 2 * level.y.cells)

#define FOR_CELLS(solver, level, first, colors, ...) \
    for_each(solver, PAIRS_IN(level),                \
             [=] __device__(unsigned item) { PAIR_OF_CELLS(level, first, colors, __VA_ARGS__) })

#define SUM_CELLS(solver, level, total, ...)                                                 \
    reduce_each(solver, PAIRS_IN(level), total, [=] __device__(unsigned item, double &sum) { \
        PAIR_OF_CELLS(level, 0, 2, __VA_ARGS__)                                              \
    })

#define PLACE_IN_MESH(mesh, ...)                                         \
    const int y = item / mesh.x.cells, x = item - y * mesh.x.cells;      \
    [[maybe_unused]] const ptrdiff_t at = (ptrdiff_t)y * mesh.pitch + x; \
    __VA_ARGS__;

#define FOR_MESH(solver, mesh, ...)                         \
    for_each(solver, (ptrdiff_t)mesh.x.cells *mesh.y.cells, \
             [=] __device__(unsigned item) { PLACE_IN_MESH(mesh, __VA_ARGS__) })

#define REDUCE_MESH(Reduction, result, solver, mesh, total, ...) \
    reduce_each<Reduction>(                                      \
        solver, (ptrdiff_t)mesh.x.cells * mesh.y.cells, total,   \
        [=] __device__(unsigned item, double &result) { PLACE_IN_MESH(mesh, __VA_ARGS__) })

#define SUM_MESH(...) REDUCE_MESH(Sum, sum, __VA_ARGS__)
#define MAX_MESH(...) REDUCE_MESH(Max, most, __VA_ARGS__)

constexpr int tile_columns = 32, tile_rows = block_threads / tile_columns;

/* A block brings its cells' faces, and a margin round them, into shared memory. */
template <class Body>
static __global__ __launch_bounds__(block_threads) void tile_kernel(spate_mesh mesh,
                                                                    spate_faces faces, Body body)
{
    constexpr int margin = SPATE_MESH_MARGIN, pitch = tile_columns + 2 * margin;
    constexpr int size = pitch * (tile_rows + 2 * margin);
    __shared__ double u[size], v[size];
    const int across = spate_divide_up(mesh.x.cells, tile_columns);
    const int left = blockIdx.x % across * tile_columns, bottom = blockIdx.x / across * tile_rows;
    begin_kernel();
    for (int i = threadIdx.x; i < size; i += block_threads) {
        const int x = left + i % pitch - margin, y = bottom + i / pitch - margin;
        if (x < mesh.x.cells + margin && y < mesh.y.cells + margin) {
            u[i] = faces.x[(ptrdiff_t)y * mesh.pitch + x];
            v[i] = faces.y[(ptrdiff_t)y * mesh.pitch + x];
        }
    }
    __syncthreads();
    const int column = threadIdx.x % tile_columns, row = threadIdx.x / tile_columns;
    const int own = (row + margin) * pitch + column + margin;
    if (left + column < mesh.x.cells && bottom + row < mesh.y.cells)
        body((ptrdiff_t)(bottom + row) * mesh.pitch + left + column, spate_tile{u + own, 1, pitch},
             spate_tile{v + own, 1, pitch});
}

template <class Body>
static void for_tiles(spate_solver *solver, const spate_mesh &mesh, spate_faces faces, Body body)
{
    start(solver, tile_kernel<Body>,
          spate_divide_up(mesh.x.cells, tile_columns) * spate_divide_up(mesh.y.cells, tile_rows),
          block_threads, mesh, faces, body);
}

#define FOR_TILES(solver, mesh, faces, ...) \
    for_tiles(solver, mesh, faces,          \
              [=] __device__(ptrdiff_t at, spate_tile u, spate_tile v) { __VA_ARGS__; })

#define KERNEL_INLINE static __device__ __forceinline__

KERNEL_INLINE void add_atomically(int64_t *total, int64_t term)
{
    atomicAdd((unsigned long long *)total, (unsigned long long)term);
}

KERNEL_INLINE void raise_atomically(int *most, int value)
{
    atomicMax(most, value);
}

#if SPATE_DOUBLE
static void running_sum(spate_solver *solver, int64_t *values, ptrdiff_t count)
{
    spate_context *context = solver->context;
    size_t size = 0;
    check_cuda(solver, cub::DeviceScan::InclusiveSum(nullptr, size, values, values, (int)count));
    if (!solver->failure.status &&
        !spate_buffer_reserve(context, &context->scratch, size, &solver->failure))
        check_cuda(solver,
                   cub::DeviceScan::InclusiveSum(context->scratch.data, size, values, values,
                                                 (int)count, context->cuda->compute));
}
#endif
