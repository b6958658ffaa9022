/* The GPU's table, compiled for each precision. */
#include "chain.cuh"
#include "spmv.cuh"
#include "sweep.cuh"
#if SPATE_DOUBLE
#include "build_tree.cuh"
#endif

static void copy(spate_engine *engine, void *to, const void *from, size_t size, bool waits)
{
    const cudaStream_t stream = engine->context->cuda->compute;
    note(engine, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
    if (waits)
        note(engine, cudaStreamSynchronize(stream));
}

#include "solve/table.h"
