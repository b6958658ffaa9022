#include "core/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    /* Waking a thread costs about as much as filtering this many pixels. */
    PIXELS_PER_THREAD = 1 << 17,
    /* Several, so that a thread that shares its core with a decoder does not hold up the frame. */
    BANDS_PER_THREAD = 4,
};

spate_status spate_cpu_bands(spate_context *context, int width, int height, size_t spare_size,
                             spate_band_fn *band, const void *job, spate_error *error)
{
    const int threads =
        spate_min(context->params.threads, spate_divide_up(width * height, PIXELS_PER_THREAD));
    const size_t share = spate_align(spare_size + 1, ALIGNMENT);
    SPATE_TRY(spate_buffer_reserve(context, &context->spare_rows, (size_t)threads * share, error));
    uint8_t *spare = context->spare_rows.data;
    if (threads == 1) {
        band(job, 0, height, spare);
        return SPATE_OK;
    }

    const int rows = 4 * spate_divide_up(height, 4 * threads * BANDS_PER_THREAD);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int top = 0; top < height; top += rows)
        band(job, top, spate_min(top + rows, height), spare + (size_t)omp_get_thread_num() * share);
    return SPATE_OK;
}

static void cpu_close(spate_context *context)
{
}

static spate_status cpu_alloc(spate_context *context, spate_memory memory, size_t size, void **data,
                              spate_error *error)
{
    if (posix_memalign(data, ALIGNMENT, size) != 0)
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
        .copy = cpu_copy,
        .fill = cpu_fill,
    };

    const char *instructions = "portable C";
    spate_image_ops_init_c(&context->image);
#ifdef __x86_64__
    if (params->kernels != SPATE_KERNELS_PORTABLE && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma")) {
        instructions = "AVX2";
        spate_image_ops_init_avx2(&context->image);
    }
#endif
    snprintf(context->description, sizeof(context->description), "%d thread%s, %s", params->threads,
             params->threads == 1 ? "" : "s", instructions);
}
