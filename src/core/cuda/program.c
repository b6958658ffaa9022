/* The CUDA backend's half of core/program.h. */
#include "core/program.h"

#include <stdlib.h>

#include "core/cuda/device.h"
#include "core/nvrtc.h"

static spate_status cuda_load(spate_context *context, const char *source, void **module,
                              spate_error *error)
{
    spate_code cubin;
    SPATE_TRY(spate_nvrtc_compile(source, context->cuda->architecture, &cubin, error));
    const spate_status status = SPATE_CU(cuModuleLoadData((CUmodule *)module, cubin.data), error);
    free(cubin.data);
    return status;
}

static spate_status cuda_launch(spate_context *context, void *module, const spate_launch *launch,
                                spate_error *error)
{
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config = {
        .gridDimX = (unsigned)launch->grid[0],
        .gridDimY = (unsigned)spate_max(launch->grid[1], 1),
        .gridDimZ = (unsigned)spate_max(launch->grid[2], 1),
        .blockDimX = (unsigned)launch->block[0],
        .blockDimY = (unsigned)spate_max(launch->block[1], 1),
        .blockDimZ = (unsigned)spate_max(launch->block[2], 1),
        .hStream = context->cuda->compute,
        .attrs = &early,
        .numAttrs = context->cuda->launches_early,
    };
    CUfunction kernel = NULL;
    void *arguments[] = {(void *)launch->argument};
    SPATE_CU_TRY(cuModuleGetFunction(&kernel, module, launch->kernel), error);
    return SPATE_CU(cuLaunchKernelEx(&config, kernel, arguments, NULL), error);
}

static void cuda_unload(spate_context *context, void *module)
{
    if (cuCtxPushCurrent(context->cuda->context) != CUDA_SUCCESS)
        return;
    cuModuleUnload(module);
    cuCtxPopCurrent(NULL);
}

void spate_cuda_program_init_ops(spate_backend_ops *ops)
{
    ops->load = cuda_load;
    ops->launch = cuda_launch;
    ops->unload = cuda_unload;
}
