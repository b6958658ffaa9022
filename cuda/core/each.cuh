/* The GPU's half of core/each.h: a thread for each item. */
#pragma once

#include "core/launch.cuh"

#define SPATE_EACH_KERNEL(name, Plan, function)                                               \
    static __global__ void name##_kernel(Items items, const __grid_constant__ Plan plan)      \
    {                                                                                         \
        begin_kernel();                                                                       \
        int x, y;                                                                             \
        if (items.mine(x, y))                                                                 \
            function(&plan, x, y);                                                            \
    }                                                                                         \
    static spate_status name(spate_context *context, const void *plan, int columns, int rows, \
                             spate_error *error)                                              \
    {                                                                                         \
        const Items items = {columns, rows};                                                  \
        return launch(context, name##_kernel, items.blocks(), Items::block, error, items,     \
                      *static_cast<const Plan *>(plan));                                      \
    }

/* For the callers of the two below, which a CUDA file has no host version of. */
#define SPATE_ITEM_INLINE static __device__ __forceinline__

SPATE_ITEM_INLINE void spate_atomic_add(uint64_t *total, uint64_t count)
{
    atomicAdd(reinterpret_cast<unsigned long long *>(total), count);
}

/* Positive floats are ordered as signed integers are, and negative ones against unsigned ones. */
SPATE_ITEM_INLINE void spate_atomic_extend(float *end, float value, float sense)
{
    if (sense * value <= sense * *const_cast<volatile float *>(end))
        return;
    int *as_int = reinterpret_cast<int *>(end);
    unsigned *as_unsigned = reinterpret_cast<unsigned *>(end);
    if (!signbit(value))
        sense > 0 ? atomicMax(as_int, __float_as_int(value))
                  : atomicMin(as_int, __float_as_int(value));
    else
        sense > 0 ? atomicMin(as_unsigned, __float_as_uint(value))
                  : atomicMax(as_unsigned, __float_as_uint(value));
}
