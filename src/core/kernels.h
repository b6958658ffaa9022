/* Kernel tables, and the one loader that finds them.
 *
 * A table is a struct of functions. A file defines one with SPATE_KERNELS(), and its name says how
 * often the build compiles it:
 *
 *   NAME_tmpl.c        for each instruction set: portable C, and AVX2 on x86-64
 *   NAME.cu            for CUDA
 *   NAME_real_tmpl.c   the same two, but for each precision too; see real.h
 *   NAME_real.cu
 */
#ifndef SPATE_CORE_KERNELS_H
#define SPATE_CORE_KERNELS_H

#include "core/error.h"

typedef struct spate_kernel_tables {
    const void *c, *avx2;
    const char *cuda_module, *cuda_symbol;
} spate_kernel_tables;

/* Gives the table for the context's backend and CPU. */
SPATE_EXTERN spate_status spate_kernels_find(spate_context *context,
                                             const spate_kernel_tables *tables, const void **table,
                                             spate_error *error);

/* A kernel of core/each.h. */
typedef spate_status spate_each_fn(spate_context *context, const void *plan, int columns, int rows,
                                   spate_error *error);

#ifdef __x86_64__
#define SPATE_IF_X86(table) table
#else
#define SPATE_IF_X86(table) NULL
#endif

/* For a header. A table of each precision is declared as NAME_float and NAME_double. */
#define SPATE_DECLARE_KERNELS(name, type)                          \
    SPATE_EXTERN const type spate_##name##_c, spate_##name##_avx2; \
    SPATE_API const type spate_##name##_cuda

/* The initialiser of a spate_kernel_tables, whose CUDA table is in lib/spate/MODULE.so. */
#define SPATE_KERNEL_TABLES(name, module)                                                     \
    {                                                                                         \
        &spate_##name##_c, SPATE_IF_X86(&spate_##name##_avx2), module, "spate_" #name "_cuda" \
    }

#ifndef SPATE_REAL_SUFFIX
#define SPATE_REAL_SUFFIX
#endif
#define SPATE_JOIN_TABLE(name, real, target) spate_##name##real##_##target
#define SPATE_EXPAND_TABLE(name, real, target) SPATE_JOIN_TABLE(name, real, target)

/* The name of the table that this compilation defines. */
#define SPATE_KERNELS(name) SPATE_EXPAND_TABLE(name, SPATE_REAL_SUFFIX, SPATE_TARGET)

#endif
