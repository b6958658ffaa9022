/* GPU kernels whose source is made at run time. A context keeps those that it has built. */
#ifndef SPATE_CORE_PROGRAM_H
#define SPATE_CORE_PROGRAM_H

#include "core/context.h"

typedef struct spate_program {
    uint64_t key;
    void *module; /* NULL if there is no NVRTC, so that it is not looked for again */
    int notes[4]; /* the builder's own, such as the size of a tile */
} spate_program;

/* Of a kernel that is extern "C", has one parameter and starts with begin_kernel(). */
typedef struct spate_launch {
    const char *kernel;
    int grid[3], block[3]; /* a side that is left out is 1 */
    const void *argument;
} spate_launch;

/* Whether the backend is one that runs programs. It may still have no compiler. */
static inline bool spate_has_programs(const spate_context *context)
{
    return context->backend.load != NULL;
}

/* A key is a hash of all that the source follows from. NULL if it has not been built. */
spate_program *spate_program_find(spate_context *context, uint64_t key);

/* Within a call: compiles the source, or takes it from the disk's cache. It may include
 * "core/kernel.cuh" and the other headers that cmake/Embedded.cmake names. No product is fused with
 * a sum unless the source says so. The program is valid until the next is built. */
spate_status spate_program_build(spate_context *context, uint64_t key, const char *source,
                                 spate_program **program, spate_error *error);

static inline spate_status spate_program_launch(spate_context *context,
                                                const spate_program *program,
                                                const spate_launch *launch, spate_error *error)
{
    return context->backend.launch(context, program->module, launch, error);
}

void spate_programs_release(spate_context *context);

/* Extends a key, which starts as the hash of its builder's name. */
uint64_t spate_hash(uint64_t key, const void *data, size_t size);

#endif
