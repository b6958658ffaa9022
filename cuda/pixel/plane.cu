/* Copies and fills of planes. Unlike the driver's, these overlap their launches with the kernels
 * before and after them. */
#include "core/launch.cuh"
#include "pixel/format.h"
#include "pixel/words.cuh"

namespace
{

constexpr int WARPS = 8, BYTES = sizeof(Words<4>);

/* With no `from`, it stores the pattern. */
__global__ void move_kernel(spate_plane from, spate_plane to, bool is_aligned, uint32_t pattern)
{
    const int offset = (blockIdx.x * WARP + threadIdx.x) * BYTES, size = to.row_bytes;
    const int y = tile_row() * WARPS + threadIdx.y;
    begin_kernel();
    if (y >= to.rows)
        return;
    Words<4> words = {pattern, pattern, pattern, pattern};
    if (from.data)
        words = with_alignment(is_aligned, [&](auto known) {
            return load_words<4, known>({from.data, from.stride, y}, offset, size);
        });
    store_words({to.data, to.stride, y}, offset, size, words);
}

} // namespace

spate_status spate_cuda_move(spate_context *context, const spate_plane *from, const spate_plane *to,
                             uint32_t pattern, spate_error *error)
{
    if (to->row_bytes == 0 || to->rows == 0)
        return SPATE_OK;
    const spate_plane source = from ? *from : spate_plane{};
    const bool is_aligned = spate_row_alignment(source.data, source.stride) >= BYTES;
    return launch(
        context, move_kernel,
        tile_grid(spate_divide_up(to->row_bytes, WARP * BYTES), spate_divide_up(to->rows, WARPS)),
        dim3(WARP, WARPS), error, source, *to, is_aligned, pattern);
}
