#include "core/launch.cuh"
#include "ops/filters/combine.h"
#include "pixel/words.cuh"

namespace
{

constexpr int WARPS = 8, BYTES = sizeof(Words<4>);

template <int bytes, spate_combination combination>
__global__ void combine_kernel(const spate_combine_plan plan, bool is_aligned)
{
    const int offset = (blockIdx.x * WARP + threadIdx.x) * BYTES, size = plan.dst.row_bytes;
    const int y = tile_row() * WARPS + threadIdx.y;
    begin_kernel();
    if (y >= plan.dst.rows)
        return;
    Words<4> a, b, result = {};
    with_alignment(is_aligned, [&](auto is_known) {
        a = load_words<4, is_known>(Row(plan.a.data, plan.a.stride, y), offset, size);
        b = load_words<4, is_known>(Row(plan.b.data, plan.b.stride, y), offset, size);
    });
#pragma unroll
    for (int i = 0; i < BYTES / bytes; i++) {
        constexpr uint32_t mask = (1 << 8 * bytes) - 1;
        const int word = i * bytes / 4, bit = i * bytes % 4 * 8;
        const uint32_t sample =
            spate_combine(combination, plan.rules[i % 4], plan.amount, bytes == 1 ? 0 : plan.shift,
                          a.at[word] >> bit & mask, b.at[word] >> bit & mask);
        result.at[word] += sample << bit;
    }
    store_words(Row(plan.dst.data, plan.dst.stride, y), offset, size, result);
}

template <int bytes>
auto kernel_for(spate_combination combination)
{
    return combination == SPATE_SUBTRACT  ? combine_kernel<bytes, SPATE_SUBTRACT>
           : combination == SPATE_SHARPEN ? combine_kernel<bytes, SPATE_SHARPEN>
           : combination == SPATE_LESSER  ? combine_kernel<bytes, SPATE_LESSER>
                                          : combine_kernel<bytes, SPATE_GREATER>;
}

spate_status run(spate_context *context, const spate_combine_plan *plan, spate_error *error)
{
    const int alignment = spate_min(spate_row_alignment(plan->a.data, plan->a.stride),
                                    spate_row_alignment(plan->b.data, plan->b.stride));
    return launch(context, (plan->bytes == 1 ? kernel_for<1> : kernel_for<2>)(plan->combination),
                  tile_grid(spate_divide_up(plan->dst.row_bytes, WARP * BYTES),
                            spate_divide_up(plan->dst.rows, WARPS)),
                  dim3(WARP, WARPS), error, *plan, alignment >= BYTES);
}

} // namespace

const spate_combine_kernels SPATE_KERNELS(combine) = {run};
