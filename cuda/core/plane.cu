/* Copies and fills of aligned planes. Unlike the driver's, these overlap their launches with the
 * kernels before and after them. */
#include "core/launch.cuh"

namespace
{

/* With no `from`, it stores the pattern. */
__global__ void move_kernel(Items vectors, spate_plane from, spate_plane to, uint32_t pattern)
{
    begin_kernel();
    int x, y;
    if (!vectors.mine(x, y))
        return;
    uint4 vector = {pattern, pattern, pattern, pattern};
    if (from.data)
        vector = reinterpret_cast<const uint4 *>(from.data + y * from.stride)[x];
    reinterpret_cast<uint4 *>(to.data + y * to.stride)[x] = vector;
}

} // namespace

bool spate_cuda_is_vectors(const spate_plane *plane)
{
    return plane->memory == SPATE_MEMORY_DEVICE &&
           ((uintptr_t)plane->data | plane->stride | plane->row_bytes) % sizeof(uint4) == 0 &&
           plane->row_bytes * plane->rows <= INT32_MAX;
}

spate_status spate_cuda_move_vectors(spate_context *context, const spate_plane *from,
                                     const spate_plane *to, uint32_t pattern, spate_error *error)
{
    const Items vectors = {(int)(to->row_bytes / sizeof(uint4)), to->rows};
    if (vectors.blocks() == 0)
        return SPATE_OK;
    return launch(context, move_kernel, vectors.blocks(), Items::block, error, vectors,
                  from ? *from : spate_plane{}, *to, pattern);
}
