#include "core/launch.cuh"

static spate_status fetch(spate_context *context, void *to, const void *from, size_t size,
                          spate_error *error)
{
    cudaStream_t stream = context->cuda->compute;
    cudaError_t result = cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream);
    if (result == cudaSuccess)
        result = cudaStreamSynchronize(stream);
    if (result == cudaSuccess)
        return SPATE_OK;
    return SPATE_FAIL(error, SPATE_ERROR_DEVICE, "a marked loop failed: %s",
                      cudaGetErrorString(result));
}

#include "ops/kernel/samples_kernels.h"
