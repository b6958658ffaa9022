/* A warp keys two rows. It first blends the two rows of nodes around them into shared memory, a
 * lane for each node; then each lane takes a patch, and the warp moves along. */
#include <type_traits>

#include "image/color.cuh"
#include "launch.cuh"

namespace
{

constexpr int WARPS = 4, PATCHES_PER_LANE = 5, WARP_WIDTH = 32 * PATCH_WIDTH;
static_assert(SPATE_KEY_COLUMNS == 32, "a lane for each node");

/* Spaced out so that a warp's 16-byte stores fall in different banks. */
struct PaddedNode {
    spate_key_node node;
    float4 padding;
};

__device__ spate_key_node blend(const spate_key_node &first, const spate_key_node &second,
                                float share)
{
    spate_key_node node = first;
    const spate_key_node other = second;
#pragma unroll
    for (int i = 0; i < SPATE_KEY_FIELDS; i++)
        node.fields[i] += share * (other.fields[i] - node.fields[i]);
    return node;
}

__device__ spate_rgba key_with_options(const spate_key_plan &plan, const spate_key_node &node,
                                       spate_rgba source, int x, int y)
{
    spate_rgba subject =
        plan.clean.format
            ? spate_key_pixel_against(&node, source.rgb, AnyFormat::read(&plan.clean, x, y).rgb,
                                      plan.despill)
            : spate_key_pixel(&node, source.rgb, plan.despill);
    if (plan.matte && x < plan.src.width && y < plan.src.height)
        subject.alpha = plan.matte[y * plan.src.width + x] * (1.0f / 65535);
    else
        subject.alpha = spate_key_trim(&plan, subject.alpha, x, y);
    const spate_rgb backdrop =
        plan.background.format ? AnyFormat::read(&plan.background, x, y).rgb : plan.backdrop;
    return spate_key_present(&plan, subject, source, backdrop);
}

template <class In, class Out, bool Plain>
__global__ void __launch_bounds__(32 * WARPS)
    key_kernel(const __grid_constant__ spate_key_plan plan, In in, Out out)
{
    __shared__ PaddedNode rows[WARPS][SPATE_KEY_COLUMNS];
    begin_kernel();
    const int lane = threadIdx.x, y = (blockIdx.x * WARPS + threadIdx.y) * PATCH_HEIGHT;
    if (y >= plan.src.height)
        return;
    PaddedNode *nodes = rows[threadIdx.y];
    float share;
    const spate_key_node *above =
        &plan.state->nodes[spate_key_locate(y, plan.per_row, SPATE_KEY_ROWS, &share) * 32 + lane];
    nodes[lane].node = blend(above[0], above[SPATE_KEY_COLUMNS], share);
    __syncwarp();

    const int left = blockIdx.y * PATCHES_PER_LANE * WARP_WIDTH;
    const int right = min(left + PATCHES_PER_LANE * WARP_WIDTH, plan.src.width);
#pragma unroll 1
    for (int x = left + lane * PATCH_WIDTH; x < right; x += WARP_WIDTH) {
        Patch patch = in.load(plan.src, x, y);
#pragma unroll
        for (int first = 0; first < PATCH_WIDTH; first += 2) {
            const int column =
                spate_key_locate(x + first, plan.per_column, SPATE_KEY_COLUMNS, &share);
            const spate_key_node node = blend(nodes[column].node, nodes[column + 1].node, share);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                spate_rgba &pixel = patch.at[i / 2][first + i % 2];
                if constexpr (Plain) {
                    const spate_rgba subject = spate_key_pixel(&node, pixel.rgb, plan.despill);
                    pixel = {subject.rgb, subject.alpha * pixel.alpha};
                } else {
                    pixel = key_with_options(plan, node, pixel, x + first + i % 2, y + i / 2);
                }
            }
        }
        out.store(plan.dst, x, y, patch);
    }
}

spate_status key_cuda(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    const dim3 grid(spate_divide_up(plan->src.height, WARPS * PATCH_HEIGHT),
                    spate_divide_up(plan->src.width, PATCHES_PER_LANE * WARP_WIDTH));
    return with_format(plan->src, [&](auto in) {
        return with_format(plan->dst, [&](auto out) {
            using In = decltype(in);
            using Out = decltype(out);
            auto kernel = key_kernel<In, Out, false>;
            if constexpr (std::is_same_v<Out, Rgb32>)
                if (plan->plain)
                    kernel = key_kernel<In, Out, true>;
            return launch(context, kernel, grid, dim3(32, WARPS), error, *plan, in, out);
        });
    });
}

} // namespace

void spate_key_init_cuda(spate_image_ops *ops)
{
    ops->key = key_cuda;
}
