/* The CPU backend. */
#ifndef SPATE_CORE_CPU_H
#define SPATE_CORE_CPU_H

#include "core/context.h"

#define SPATE_CPU_ALIGNMENT 64

void spate_cpu_open(spate_context *context);

/* With FMA. */
static inline bool spate_cpu_has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

static inline const void *spate_cpu_kernels(const spate_kernel_tables *tables, bool has_avx2)
{
    return has_avx2 ? tables->avx2 : tables->c;
}

/* A context of one thread for each of this one's threads, which may then run whole operations. */
spate_status spate_cpu_thread_contexts(spate_context *context, spate_context **contexts,
                                       spate_error *error);

/* Rows [top, bottom) of a picture. `spare` is the thread's own, and aligned. */
typedef void spate_band_fn(const void *job, int top, int bottom, void *spare);

/* Covers the rows with bands that start on multiples of 4, on as many threads as the size repays.
 * Each thread gets `spare_size` bytes. */
spate_status spate_cpu_bands(spate_context *context, int width, int height, size_t spare_size,
                             spate_band_fn *band, const void *job, spate_error *error);

#endif
