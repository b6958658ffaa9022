#pragma once

#include "core/cuda/device.h"
#include "core/kernel.cuh"

/* One thread for each of `columns` x `rows` items, in a grid of one dimension, which has no limit
 * that a picture could reach. */
struct Items {
    static constexpr int block = 256;
    int columns, rows;

    int blocks() const
    {
        return spate_divide_up(columns * rows, block);
    }

    __device__ bool mine(int &column, int &row) const
    {
        const unsigned index = blockIdx.x * block + threadIdx.x;
        row = index / columns;
        column = index - row * columns;
        return row < rows;
    }
};

/* A block for each tile. A grid has at most 65535 rows, so a taller one is folded, and may then
 * have a few too many. */
static inline dim3 tile_grid(int columns, int rows)
{
    const int layers = spate_divide_up(rows, 65535);
    return dim3(columns, spate_divide_up(rows, layers), layers);
}

static __device__ __forceinline__ int tile_row()
{
    return blockIdx.z * gridDim.y + blockIdx.y;
}

struct Launch {
    dim3 grid, block;
    size_t shared_bytes;
};

/* Queues a kernel on the context's compute stream. */
template <class... Parameters, class... Arguments>
static spate_status launch(spate_context *context, void (*kernel)(Parameters...), Launch shape,
                           spate_error *error, const Arguments &...arguments)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;

    cudaLaunchConfig_t config = {};
    config.attrs = &early;
    config.numAttrs = context->cuda->launches_early ? 1 : 0;
    config.gridDim = shape.grid;
    config.blockDim = shape.block;
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = context->cuda->compute;
    const cudaError_t result = cudaLaunchKernelEx(&config, kernel, arguments...);
    if (result == cudaSuccess)
        return SPATE_OK;
    return SPATE_FAIL(error, SPATE_ERROR_DEVICE, "CUDA: %s in a kernel launch",
                      cudaGetErrorString(result));
}

template <class... Parameters, class... Arguments>
static spate_status launch(spate_context *context, void (*kernel)(Parameters...), dim3 grid,
                           dim3 block, spate_error *error, const Arguments &...arguments)
{
    return launch(context, kernel, Launch{grid, block}, error, arguments...);
}
