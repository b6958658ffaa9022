/* The GPU's table, compiled for each precision. */
#include "chain.cuh"
#include "spmv.cuh"
#include "sweep.cuh"
#if SPATE_DOUBLE
#include "build_tree.cuh"
#endif

static void copy(spate_solver *solver, void *to, const void *from, size_t size, bool waits)
{
    const cudaStream_t stream = solver->context->cuda->compute;
    check_cuda(solver, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
    if (waits)
        check_cuda(solver, cudaStreamSynchronize(stream));
}

#include "solve/table.h"
