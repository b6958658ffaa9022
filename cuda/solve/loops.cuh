/* The loops of kernels/real.h, as kernels. */
#pragma once

#include "launch.cuh"
#include "solve/kernels/real.h"

constexpr int block_threads = 256;

template <class... Parameters, class... Arguments>
static void start(spate_engine *engine, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                  const Arguments &...arguments)
{
    if (!engine->failure.status)
        launch(engine->context, kernel, grid, block, &engine->failure, arguments...);
}

static void note(spate_engine *engine, cudaError_t result)
{
    if (result != cudaSuccess && !engine->failure.status)
        spate_error_set(&engine->failure, SPATE_ERROR_DEVICE, "CUDA: %s in a solver",
                        cudaGetErrorString(result));
}

static unsigned blocks_for(ptrdiff_t threads)
{
    return (threads + block_threads - 1) / block_threads;
}

/* Over each group of `lanes`, into its first. */
template <class T>
static __device__ __forceinline__ T lanes_sum(T value, int lanes = 32)
{
    for (int distance = lanes / 2; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

/* Into thread 0. */
template <class T>
static __device__ T block_sum(T value)
{
    __shared__ T warps[32];
    value = lanes_sum(value);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    return lanes_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : T(0));
}

template <class Body>
static __global__ __launch_bounds__(block_threads) void each_kernel(unsigned count, Body body)
{
    begin_kernel();
    const unsigned i = blockIdx.x * block_threads + threadIdx.x;
    if (i < count)
        body(i);
}

/* The last block to finish adds up all the blocks' sums, in their order. */
template <class Body>
static __global__ __launch_bounds__(block_threads) void sum_kernel(unsigned count, double *partials,
                                                                   double *total, Body body)
{
    begin_kernel();
    double sum = 0;
#pragma unroll 2
    for (unsigned i = blockIdx.x * block_threads + threadIdx.x; i < count;
         i += gridDim.x * block_threads)
        body(i, sum);
    sum = block_sum(sum);

    bool is_last = false;
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc((unsigned *)&partials[SPATE_PARTIALS], gridDim.x - 1) == gridDim.x - 1;
    }
    if (!__syncthreads_or(is_last))
        return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += block_threads)
        sum += __ldcg(&partials[i]);
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total = sum;
}

template <class Body>
static void for_each(spate_engine *engine, ptrdiff_t count, Body body)
{
    start(engine, each_kernel<Body>, blocks_for(count), block_threads, (unsigned)count, body);
}

template <class Body>
static void sum_each(spate_engine *engine, ptrdiff_t count, double *total, Body body)
{
    start(engine, sum_kernel<Body>, spate_min(blocks_for(count), SPATE_PARTIALS), block_threads,
          (unsigned)count, engine->partials, total, body);
}

#define FOR_EACH(engine, count, i, ...) \
    for_each(engine, count, [=] __device__(ptrdiff_t i) { __VA_ARGS__; })

#define SUM_EACH(engine, count, i, total, ...) \
    sum_each(engine, count, total, [=] __device__(ptrdiff_t i, double &sum) { __VA_ARGS__; })

#define FOR_GRID(engine, columns, rows, x, y, ...)                                  \
    for_each(engine, (ptrdiff_t)(columns) * (rows), [=] __device__(unsigned item) { \
        const int y = item / (columns), x = item - y * (columns);                   \
        __VA_ARGS__;                                                                \
    })

/* A thread takes a pair of cells, one of each colour. */
#define PAIR_OF_CELLS(level, first, colors, ...)                  \
    const int pairs = (level.x.cells + 1) / 2;                    \
    const int row = item / pairs, pair = item - row * pairs;      \
    [[maybe_unused]] const bool has_medium = level.left;          \
    for (int hue = 0; hue < (colors); hue++) {                    \
        const cell c = cell_of(&level, (first) + hue, pair, row); \
        if (c.x < level.x.cells) {                                \
            __VA_ARGS__;                                          \
        }                                                         \
    }

#define PAIRS_IN(level) ((ptrdiff_t)(level.x.cells + 1) / 2 * level.y.cells)

#define FOR_CELLS(engine, level, first, colors, ...) \
    for_each(engine, PAIRS_IN(level),                \
             [=] __device__(unsigned item) { PAIR_OF_CELLS(level, first, colors, __VA_ARGS__) })

#define SUM_CELLS(engine, level, total, ...)                                              \
    sum_each(engine, PAIRS_IN(level), total, [=] __device__(unsigned item, double &sum) { \
        PAIR_OF_CELLS(level, 0, 2, __VA_ARGS__)                                           \
    })
