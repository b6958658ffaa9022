#include "core/program.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MAX_PROGRAMS = 64,
};

typedef struct spate_programs {
    spate_program at[MAX_PROGRAMS];
    uint64_t last_used[MAX_PROGRAMS], clock; /* 0 for a free place */
} spate_programs;

uint64_t spate_hash(uint64_t key, const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, key);
}

spate_program *spate_program_find(spate_context *context, uint64_t key)
{
    spate_programs *programs = context->programs;
    for (int i = 0; programs && i < MAX_PROGRAMS && programs->last_used[i]; i++)
        if (programs->at[i].key == key) {
            programs->last_used[i] = ++programs->clock;
            return &programs->at[i];
        }
    return NULL;
}

static void unload(spate_context *context, const spate_program *program)
{
    if (!program->module)
        return;
    context->backend.wait(context, 0, NULL);
    context->backend.unload(context, program->module);
}

spate_status spate_program_build(spate_context *context, uint64_t key, const char *source,
                                 spate_program **program, spate_error *error)
{
    if (!context->programs && !(context->programs = calloc(1, sizeof(spate_programs))))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a context's kernels");
    void *module = NULL;
    spate_error reason;
    const spate_status status = context->backend.load(context, source, &module, &reason);
    if (status != SPATE_OK && status != SPATE_ERROR_UNAVAILABLE)
        return SPATE_FAIL(error, status, "%s", reason.message);

    spate_programs *programs = context->programs;
    int oldest = 0;
    for (int i = 1; i < MAX_PROGRAMS; i++)
        oldest = programs->last_used[i] < programs->last_used[oldest] ? i : oldest;
    programs->last_used[oldest] = ++programs->clock;
    *program = &programs->at[oldest];
    unload(context, *program);
    **program = (spate_program){key, module};
    return SPATE_OK;
}

void spate_programs_release(spate_context *context)
{
    for (int i = 0; context->programs && i < MAX_PROGRAMS; i++)
        unload(context, &context->programs->at[i]);
    free(context->programs);
}
