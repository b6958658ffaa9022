/* Finds out at start-up, rather than at the first frame, whether our kernels run here. */
#include "core/cuda/device.h"

static __global__ void nothing()
{
}

spate_status spate_cuda_check_kernels(spate_context *context, spate_error *error)
{
    cudaFuncAttributes attributes;
    const cudaError_t result = cudaFuncGetAttributes(&attributes, nothing);
    if (result == cudaSuccess) {
        /* What counts is the code's target: older PTX has no wait in it, whatever runs it. */
        context->cuda->launches_early = attributes.ptxVersion >= 90;
        return SPATE_OK;
    }
    return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "this build's kernels do not run on %s: %s",
                      context->description, cudaGetErrorString(result));
}
