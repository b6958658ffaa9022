#pragma once

#include "core/cuda/device.h"

/* Queues a kernel on the context's compute stream. */
template <class... Parameters, class... Arguments>
static spate_status launch(spate_context *context, void (*kernel)(Parameters...), dim3 grid,
                           dim3 block, spate_error *error, const Arguments &...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = block;
    config.stream = context->cuda->compute;
    const cudaError_t result = cudaLaunchKernelEx(&config, kernel, arguments...);
    if (result == cudaSuccess)
        return SPATE_OK;
    return SPATE_FAIL(error, SPATE_ERROR_DEVICE, "CUDA: %s in a kernel launch",
                      cudaGetErrorString(result));
}
