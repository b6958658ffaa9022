#include "solve/loops.h"

#define CG_INTERVAL 16

static void copy(spate_solver *solver, void *to, const void *from, size_t size)
{
    const cudaStream_t stream = solver->context->cuda->compute;
    check_cuda(solver, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
    check_cuda(solver, cudaStreamSynchronize(stream));
}

#include "solve/vector/kernels.h"
