#include "core/context.h"

#include <stdlib.h>

#include "core/cpu.h"
#include "core/module.h"
#include "core/options.h"
#include "core/program.h"

const char *spate_version(void)
{
    return SPATE_VERSION;
}

static spate_status load_cuda(const spate_cuda_module **module, spate_error *error)
{
    return spate_module_load((const void **)module, "cuda", "spate_cuda_entry", error);
}

spate_status spate_backend_probe(spate_backend backend, int cuda_device_id, spate_error *error)
{
    spate_context_params given = spate_context_defaults(), params;
    given.backend = backend;
    given.cuda_device_id = cuda_device_id;
    SPATE_TRY(spate_schema_import(&spate_context_schema, &params, &given, error));
    if (backend != SPATE_BACKEND_CUDA)
        return SPATE_OK;

    const spate_cuda_module *module = NULL;
    SPATE_TRY(load_cuda(&module, error));
    return module->probe(cuda_device_id, error);
}

static spate_status open_cuda(spate_context *context, spate_error *error)
{
    const spate_cuda_module *module = NULL;
    SPATE_TRY(load_cuda(&module, error));
    return module->open(context, error);
}

static spate_status open_backend(spate_context *context, spate_error *error)
{
    const spate_backend wanted = context->params.backend;
    if (wanted != SPATE_BACKEND_CPU) {
        spate_error reason;
        const spate_status status = open_cuda(context, &reason);
        if (status == SPATE_OK)
            return SPATE_OK;
        if (wanted == SPATE_BACKEND_CUDA || status != SPATE_ERROR_UNAVAILABLE)
            return SPATE_FAIL(error, status, "%s", reason.message);
    }
    spate_cpu_open(context);
    return SPATE_OK;
}

spate_status spate_context_create(spate_context **context, const spate_context_params *params,
                                  spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    *context = calloc(1, sizeof(**context));
    if (!*context)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a context");

    spate_status status =
        spate_schema_import(&spate_context_schema, &(*context)->params, params, error);
    if (status == SPATE_OK)
        status = open_backend(*context, error);
    if (status != SPATE_OK) {
        free(*context);
        *context = NULL;
    }
    return status;
}

void spate_context_destroy(spate_context *context)
{
    if (!context)
        return;
    spate_buffer_release(context, &context->between);
    spate_buffer_release(context, &context->scratch);
    spate_buffer_release(context, &context->spare_rows);
    spate_buffer_release(context, &context->no_past.state);
    spate_programs_release(context);
    context->backend.close(context);
    free(context);
}

spate_backend spate_context_backend(const spate_context *context)
{
    return context->params.backend;
}

const char *spate_context_describe(const spate_context *context)
{
    return context->description;
}

spate_status spate_context_wait(spate_context *context, int pending, spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(pending >= 0, error, "pending is %d, and must be 0 or more", pending);
    return context->backend.wait(context, pending, error);
}

spate_status spate_alloc(spate_context *context, spate_memory memory, size_t size, void **data,
                         spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(data, error, "data is NULL");
    *data = NULL;
    SPATE_REQUIRE(size > 0, error, "size is 0");
    SPATE_REQUIRE(memory == SPATE_MEMORY_HOST || memory == context->kernel_memory, error,
                  "device memory needs the CUDA backend");
    return context->backend.alloc(context, memory, size, data, error);
}

void spate_free(spate_context *context, spate_memory memory, void *data)
{
    if (data)
        context->backend.free(context, memory, data);
}

spate_status spate_copy(spate_context *context, void *to, spate_memory to_memory, const void *from,
                        spate_memory from_memory, size_t size, spate_error *error)
{
    SPATE_REQUIRE(context && to && from, error, "context, to or from is NULL");
    SPATE_REQUIRE((unsigned)(to_memory | from_memory) <= SPATE_MEMORY_DEVICE, error,
                  "a memory is unknown");
    SPATE_REQUIRE(size > 0 && size <= 2000000000, error, "size is %zu, not 1 to 2000000000", size);
    const spate_plane src = spate_bytes_read(from, size, from_memory);
    const spate_plane dst = spate_bytes_written(to, size, to_memory);
    SPATE_REQUIRE(!spate_planes_overlap(src, dst), error, "to and from overlap");
    /* Host memory is left out of the call, since a copy needs no staging. */
    spate_plane on_device[2];
    int count = 0;
    if (from_memory == SPATE_MEMORY_DEVICE)
        on_device[count++] = src;
    if (to_memory == SPATE_MEMORY_DEVICE)
        on_device[count++] = dst;
    const spate_backend_ops *backend = &context->backend;
    SPATE_TRY(backend->wait(context, 0, error));
    SPATE_TRY(backend->begin(context, on_device, count, error));
    SPATE_TRY(backend->end(context, backend->copy(context, &src, &dst, error), error));
    return backend->wait(context, 0, error);
}
