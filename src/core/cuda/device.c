/* Finds the GPU, joins or makes a CUDA context, and allocates in it. */
#include "core/cuda/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/module.h"

static const char *describe_result(CUresult result)
{
    const char *text = NULL;
    return cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

spate_status spate_cuda_check(CUresult result, const char *call, spate_error *error)
{
    if (result == CUDA_SUCCESS)
        return SPATE_OK;
    const spate_status status =
        result == CUDA_ERROR_OUT_OF_MEMORY ? SPATE_ERROR_MEMORY : SPATE_ERROR_DEVICE;
    return SPATE_FAIL(error, status, "CUDA: %s in %.*s", describe_result(result),
                      (int)strcspn(call, "("), call);
}

static spate_status cuda_probe(int cuda_device_id, spate_error *error)
{
    const CUresult started = cuInit(0);
    if (started != CUDA_SUCCESS)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "the NVIDIA driver does not start: %s",
                          describe_result(started));
    int count = 0;
    SPATE_CU_TRY(cuDeviceGetCount(&count), error);
    if (count == 0)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "there is no CUDA device");
    SPATE_REQUIRE(cuda_device_id < count, error,
                  "cuda-device-id is %d, but this machine's devices are 0 to %d", cuda_device_id,
                  count - 1);
    return SPATE_OK;
}

static spate_status cuda_alloc(spate_context *context, spate_memory memory, size_t size,
                               void **data, spate_error *error)
{
    SPATE_CU_TRY(cuCtxPushCurrent(context->cuda->context), error);
    const bool host = memory == SPATE_MEMORY_HOST;
    /* Kernels read the whole aligned vector that holds a row's last byte. That cannot fault, but
     * compute-sanitizer must see it as part of the allocation. */
    const size_t padded = size > SIZE_MAX / 2 ? size : spate_align(size, 16);
    const CUresult result = host ? cuMemHostAlloc(data, size, CU_MEMHOSTALLOC_PORTABLE)
                                 : cuMemAlloc((CUdeviceptr *)data, padded);
    cuCtxPopCurrent(NULL);
    if (result == CUDA_SUCCESS)
        return SPATE_OK;
    *data = NULL;
    return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "cannot allocate %zu bytes of %s memory: %s", size,
                      host ? "pinned" : "device", describe_result(result));
}

static void cuda_free(spate_context *context, spate_memory memory, void *data)
{
    if (cuCtxPushCurrent(context->cuda->context) != CUDA_SUCCESS)
        return;
    if (memory == SPATE_MEMORY_HOST)
        cuMemFreeHost(data);
    else
        cuMemFree((CUdeviceptr)data);
    cuCtxPopCurrent(NULL);
}

static void cuda_close(spate_context *context)
{
    spate_cuda *cuda = context->cuda;
    if (cuda->context && cuCtxPushCurrent(cuda->context) == CUDA_SUCCESS) {
        spate_cuda_transfer_close(context);
        spate_cuda_textures_close(cuda);
        if (cuda->owns_compute)
            cuStreamDestroy(cuda->compute);
        cuCtxPopCurrent(NULL);
    }
    if (cuda->retains_primary)
        cuDevicePrimaryCtxRelease(cuda->device);
    free(cuda);
}

static spate_status choose_context(spate_cuda *cuda, const spate_context_params *params,
                                   spate_error *error)
{
    cuda->context = params->cuda_context;
    cuda->compute = params->cuda_stream;
    if (cuda->context)
        return SPATE_OK;
    /* The two default streams exist in every context, so they name none. */
    if (cuda->compute && cuda->compute != CU_STREAM_LEGACY && cuda->compute != CU_STREAM_PER_THREAD)
        return SPATE_CU(cuStreamGetCtx(cuda->compute, &cuda->context), error);

    SPATE_CU_TRY(cuDeviceGet(&cuda->device, spate_max(params->cuda_device_id, 0)), error);
    const CUresult result = cuDevicePrimaryCtxRetain(&cuda->context, cuda->device);
    if (result != CUDA_SUCCESS)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "cannot start the GPU: %s",
                          describe_result(result));
    cuda->retains_primary = true;
    return SPATE_OK;
}

static int attribute(const spate_cuda *cuda, CUdevice_attribute name)
{
    int value = 0;
    cuDeviceGetAttribute(&value, name, cuda->device);
    return value;
}

static spate_status set_up_device(spate_context *context, spate_error *error)
{
    spate_cuda *cuda = context->cuda;
    char name[96];
    SPATE_CU_TRY(cuCtxGetDevice(&cuda->device), error);
    SPATE_CU_TRY(cuDeviceGetName(name, sizeof(name), cuda->device), error);
    cuda->architecture = 10 * attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    snprintf(context->description, sizeof(context->description), "%s (sm_%d)", name,
             cuda->architecture);
    SPATE_TRY(spate_cuda_check_kernels(context, error));

    context->has_slow_doubles =
        attribute(cuda, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) > 4;
    cuda->multiprocessors = attribute(cuda, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    cuda->shared_bytes = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    cuda->texture_alignment = attribute(cuda, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    cuda->texture_pitch_alignment = attribute(cuda, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
    cuda->texture_max_width = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
    cuda->texture_max_height = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
    cuda->texture_max_pitch = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH);

    if (!cuda->compute) {
        SPATE_CU_TRY(cuStreamCreate(&cuda->compute, CU_STREAM_DEFAULT), error);
        cuda->owns_compute = true;
        context->params.cuda_stream = cuda->compute;
    }
    return spate_cuda_transfer_open(cuda, context->params.queue_depth, error);
}

static spate_status start(spate_context *context, spate_error *error)
{
    SPATE_TRY(choose_context(context->cuda, &context->params, error));
    SPATE_CU_TRY(cuCtxPushCurrent(context->cuda->context), error);
    const spate_status status = set_up_device(context, error);
    cuCtxPopCurrent(NULL);
    return status;
}

static spate_status cuda_open(spate_context *context, spate_error *error)
{
    SPATE_TRY(cuda_probe(context->params.cuda_device_id, error));

    spate_context opened = {
        .params = context->params,
        .backend = {.close = cuda_close, .alloc = cuda_alloc, .free = cuda_free},
        .kernel_memory = SPATE_MEMORY_DEVICE,
        .cuda = calloc(1, sizeof(spate_cuda)),
    };
    if (!opened.cuda)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a context");
    opened.params.backend = SPATE_BACKEND_CUDA;
    spate_cuda_transfer_init_ops(&opened.backend);
    spate_cuda_program_init_ops(&opened.backend);

    const spate_status status = start(&opened, error);
    if (status == SPATE_OK)
        *context = opened;
    else
        cuda_close(&opened);
    return status;
}

SPATE_API const spate_cuda_module spate_cuda_entry;
const spate_cuda_module spate_cuda_entry = {cuda_probe, cuda_open};
