/* Kernels that are written once for both backends, as a function of one item.
 *
 *     SPATE_EACH_KERNEL(name, Plan, function)
 *
 * defines a spate_each_fn that calls function(const Plan *, x, y) for every item of a grid, in any
 * order or all at once. */
#ifndef SPATE_CORE_EACH_H
#define SPATE_CORE_EACH_H

#ifdef __CUDACC__
#include "core/each.cuh"
#else
#include "core/cpu.h"

#define SPATE_EACH_KERNEL(name, Plan, function)                                               \
    static void name##_band(const void *data, int top, int bottom, void *spare)               \
    {                                                                                         \
        const spate_each_job *job = data;                                                     \
        const Plan plan = *(const Plan *)job->plan;                                           \
        for (int y = top, columns = job->columns; y < bottom; y++)                            \
            for (int x = 0; x < columns; x++)                                                 \
                function(&plan, x, y);                                                        \
    }                                                                                         \
    static spate_status name(spate_context *context, const void *plan, int columns, int rows, \
                             spate_error *error)                                              \
    {                                                                                         \
        return spate_cpu_bands(context, columns, rows, 0, name##_band,                        \
                               &(spate_each_job){plan, columns}, error);                      \
    }

typedef struct spate_each_job {
    const void *plan;
    int columns;
} spate_each_job;

#define SPATE_ITEM_INLINE SPATE_INLINE

/* NOLINTBEGIN(readability-non-const-parameter) */
SPATE_INLINE void spate_atomic_add(uint64_t *total, uint64_t count)
{
    __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
}

/* Leaves the lesser of the two if `sense` is -1, and the greater if it is 1. */
SPATE_INLINE void spate_atomic_extend(float *end, float value, float sense)
{
    float seen;
    __atomic_load(end, &seen, __ATOMIC_RELAXED);
    while (sense * value > sense * seen &&
           !__atomic_compare_exchange(end, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}
/* NOLINTEND(readability-non-const-parameter) */

#endif
#endif
