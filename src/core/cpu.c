#include "core/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void cpu_close(spate_context *context)
{
    for (int i = 0; context->of_threads && i < context->params.threads; i++) {
        spate_buffer_release(context, &context->of_threads[i].between);
        spate_buffer_release(context, &context->of_threads[i].scratch);
        spate_buffer_release(context, &context->of_threads[i].spare_rows);
    }
    free(context->of_threads);
}

static spate_status cpu_alloc(spate_context *context, spate_memory memory, size_t size, void **data,
                              spate_error *error)
{
    if (posix_memalign(data, SPATE_CPU_ALIGNMENT, size) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu bytes", size);
    return SPATE_OK;
}

static void cpu_free(spate_context *context, spate_memory memory, void *data)
{
    free(data);
}

static spate_status cpu_begin(spate_context *context, spate_plane *planes, int count,
                              spate_error *error)
{
    for (int i = 0; i < count; i++)
        SPATE_REQUIRE(planes[i].memory == SPATE_MEMORY_HOST, error,
                      "device memory needs the CUDA backend");
    return SPATE_OK;
}

static spate_status cpu_end(spate_context *context, spate_status status, spate_error *error)
{
    return status;
}

static spate_status cpu_wait(spate_context *context, int pending, spate_error *error)
{
    return SPATE_OK;
}

static spate_status cpu_mark(spate_context *context, uint64_t *call, spate_error *error)
{
    *call = 0;
    return SPATE_OK;
}

static spate_status cpu_wait_for(spate_context *context, uint64_t call, spate_error *error)
{
    return SPATE_OK;
}

static spate_status cpu_copy(spate_context *context, const spate_plane *src, const spate_plane *dst,
                             spate_error *error)
{
    for (int y = 0; y < dst->rows; y++)
        memcpy(dst->data + y * dst->stride, src->data + y * src->stride, dst->row_bytes);
    return SPATE_OK;
}

static spate_status cpu_fill(spate_context *context, const spate_plane *plane, int sample_bytes,
                             unsigned sample, spate_error *error)
{
    for (int y = 0; y < plane->rows; y++) {
        void *row = plane->data + y * plane->stride;
        if (sample_bytes == 1)
            memset(row, (int)sample, plane->row_bytes);
        else
            for (size_t x = 0; x < plane->row_bytes / 2; x++)
                ((uint16_t *)row)[x] = (uint16_t)sample;
    }
    return SPATE_OK;
}

void spate_cpu_open(spate_context *context)
{
    spate_context_params *params = &context->params;
    params->backend = SPATE_BACKEND_CPU;
    if (params->threads == 0)
        params->threads = omp_get_max_threads();

    context->kernel_memory = SPATE_MEMORY_HOST;
    context->backend = (spate_backend_ops){
        .close = cpu_close,
        .alloc = cpu_alloc,
        .free = cpu_free,
        .begin = cpu_begin,
        .end = cpu_end,
        .wait = cpu_wait,
        .mark = cpu_mark,
        .wait_for = cpu_wait_for,
        .copy = cpu_copy,
        .fill = cpu_fill,
    };

    context->has_avx2 = params->kernels != SPATE_KERNELS_PORTABLE && spate_cpu_has_avx2();
    snprintf(context->description, sizeof(context->description), "%d thread%s, %s", params->threads,
             params->threads == 1 ? "" : "s", context->has_avx2 ? "AVX2" : "portable C");
}

spate_status spate_cpu_thread_contexts(spate_context *context, spate_context **contexts,
                                       spate_error *error)
{
    const int threads = context->params.threads;
    if (!context->of_threads) {
        context->of_threads = calloc((size_t)threads, sizeof(spate_context));
        if (!context->of_threads)
            return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %d threads", threads);
        for (spate_context *each = context->of_threads; each < context->of_threads + threads;
             each++) {
            each->params = context->params;
            each->params.threads = 1;
            spate_cpu_open(each);
        }
    }
    *contexts = context->of_threads;
    return SPATE_OK;
}
