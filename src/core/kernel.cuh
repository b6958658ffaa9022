/* What every kernel needs, whether nvcc or NVRTC compiles it. */
#pragma once

#include "core/common.h"

/* Every kernel calls this before it touches what an earlier one wrote. From sm_90 on, a kernel's
 * blocks are placed while the one before it is still finishing, which hides most of a launch; this
 * waits for that one's writes. The read-only cache is not covered, so kernels use neither __ldg()
 * nor __restrict__. */
static __device__ __forceinline__ void begin_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}
