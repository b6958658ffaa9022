/* The loops of solve/loops.h, as kernels. */
#pragma once

#include "core/launch.cuh"
#include "solve/solver.h"

constexpr int block_threads = 256;

template <class... Parameters, class... Arguments>
static void start(spate_solver *solver, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                  const Arguments &...arguments)
{
    if (!solver->failure.status)
        launch(solver->context, kernel, grid, block, &solver->failure, arguments...);
}

static inline void check_cuda(spate_solver *solver, cudaError_t result)
{
    if (result != cudaSuccess && !solver->failure.status)
        spate_error_set(&solver->failure, SPATE_ERROR_DEVICE, "CUDA: %s in a solver",
                        cudaGetErrorString(result));
}

static inline void zero(spate_solver *solver, void *data, size_t size)
{
    check_cuda(solver, cudaMemsetAsync(data, 0, size, solver->context->cuda->compute));
}

static inline unsigned blocks_for(ptrdiff_t threads)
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
