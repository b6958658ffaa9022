/* What the CUDA of a marked loop calls. */
#pragma once

#include "core/kernel.cuh"
#include "ops/translator/loop.h"

/* C++ has no array whose rows have a variable length. */
template <class T>
struct spate_rows {
    T *at;
    int columns;

    __device__ spate_rows(T *first, int length) : at(first), columns(length)
    {
    }
    template <class U>
    __device__ spate_rows(spate_rows<U> rows) : spate_rows(rows.at, rows.columns)
    {
    }
    template <class U, int N>
    __device__ spate_rows(U (*rows)[N]) : spate_rows(*rows, N)
    {
    }
    __device__ T *operator[](int y) const
    {
        return at + y * columns;
    }
    /* One index of 32 bits takes fewer instructions than a row's address and then another. */
    __device__ T &operator()(int y, int x) const
    {
        return at[y * columns + x];
    }
};

static __device__ __forceinline__ void *spate_array_of(const spate_loop &loop, int slot)
{
    return __builtin_assume_aligned(loop.arrays[slot], SPATE_LOOP_ALIGNMENT);
}

/* The thread's first iteration. */
static __device__ __forceinline__ int spate_first(int axis)
{
    return axis == 0   ? blockIdx.x * blockDim.x + threadIdx.x
           : axis == 1 ? blockIdx.y * blockDim.y + threadIdx.y
                       : blockIdx.z * blockDim.z + threadIdx.z;
}

/* To its next. */
static __device__ __forceinline__ int spate_stride(int axis)
{
    return axis == 0   ? gridDim.x * blockDim.x
           : axis == 1 ? gridDim.y * blockDim.y
                       : gridDim.z * blockDim.z;
}

/* Leaves the block's result for the host. The order is fixed, so a sum is the same on every run. */
template <class T, class Combine>
static __device__ void spate_reduce(const spate_loop &loop, int row, T value, Combine combine)
{
    __shared__ T values[SPATE_LOOP_THREADS];
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    values[thread] = value;
    for (int half = blockDim.x * blockDim.y * blockDim.z / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half)
            values[thread] = value = combine(value, values[thread + half]);
    }
    const int block =
        ((row * gridDim.z + blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (thread == 0)
        *reinterpret_cast<T *>(loop.partials + block) = value;
    __syncthreads();
}
