/* A warp keys two rows. It first blends the two rows of nodes around them into shared memory, a
 * lane for each node; then each lane takes a patch, and the warp moves along. */
#include <type_traits>

#include "image/color.cuh"
#include "launch.cuh"

namespace
{

constexpr int WARPS = 4, RESIDENT_BLOCKS = 5, PATCHES_PER_LANE = 5, WARP_WIDTH = 32 * PATCH_WIDTH;
static_assert(SPATE_KEY_BLOCK == PATCH_WIDTH, "a node for each patch");
static_assert(SPATE_KEY_COLUMNS == 32, "a lane for each node");

/* A node and the step to the next, spaced so that a warp's stores fall in different banks. */
struct Span {
    spate_key_node node, rise;
    float4 padding;
};

__device__ spate_key_node advance(spate_key_node node, float share, const spate_key_node rise)
{
#pragma unroll
    for (int i = 0; i < SPATE_KEY_FIELDS; i++)
        node.fields[i] += share * rise.fields[i];
    return node;
}

/* Each level of options has its own kernel, so that a pixel pays for none that is unused. */
enum Options {
    PLAIN,
    SETTINGS,
    STILLS
};

template <Options options>
__device__ spate_rgba key_pixel(const spate_key_plan &plan, const spate_key_node &node,
                                spate_rgba source, int x, int y)
{
    constexpr bool stills = options == STILLS;
    spate_rgba subject =
        stills && plan.clean.format
            ? spate_key_pixel_against(&node, source.rgb, AnyFormat::read(&plan.clean, x, y).rgb,
                                      plan.despill)
            : spate_key_pixel(&node, source.rgb, plan.despill);
    if (options == PLAIN)
        return {subject.rgb, subject.alpha * source.alpha};

    if (stills && plan.matte && x < plan.src.width && y < plan.src.height)
        subject.alpha = plan.matte[y * plan.src.width + x] * (1.0f / 65535);
    else
        subject.alpha = spate_key_clip(&plan, subject.alpha);
    const spate_rgb backdrop = stills && plan.background.format
                                   ? AnyFormat::read(&plan.background, x, y).rgb
                                   : plan.backdrop;
    return spate_key_present(&plan, subject, source, backdrop, x, y);
}

template <class In, class Out, Options options>
__global__ void __launch_bounds__(32 * WARPS, RESIDENT_BLOCKS)
    key_kernel(const __grid_constant__ spate_key_plan plan, In in, Out out)
{
    __shared__ Span rows[WARPS][SPATE_KEY_COLUMNS];
    const int lane = threadIdx.x, y = (blockIdx.x * WARPS + threadIdx.y) * PATCH_HEIGHT;
    const int left = blockIdx.y * PATCHES_PER_LANE * WARP_WIDTH, start = left + lane * PATCH_WIDTH;
    const int right = min(left + PATCHES_PER_LANE * WARP_WIDTH, plan.src.width);
    begin_kernel();
    if (y >= plan.src.height)
        return;
    auto fetched = in.fetch(plan.src, start < right ? start : left, y);

    Span *spans = rows[threadIdx.y];
    float share;
    const spate_key_node *above =
        &plan.state->nodes[spate_key_locate(y, plan.per_row, SPATE_KEY_ROWS, &share) * 32 + lane];
    const spate_key_node own =
        advance(*above, share, advance(above[SPATE_KEY_COLUMNS], -1, *above));
    spans[lane].node = own;
    __syncwarp();
    spans[lane].rise = advance(spans[min(lane + 1, 31)].node, -1, own);
    __syncwarp();

#pragma unroll 1
    for (int x = start; x < right; x += WARP_WIDTH) {
        const Span &span = spans[spate_key_locate(x, plan.per_column, SPATE_KEY_COLUMNS, &share)];
        const spate_key_node node = advance(span.node, share, span.rise);
        Patch patch = in.decode(plan.src, fetched);
        fetched = in.fetch(plan.src, x + WARP_WIDTH < right ? x + WARP_WIDTH : x, y);
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] =
                key_pixel<options>(plan, node, patch.at[row][column], x + column, y + row);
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
            auto kernel = key_kernel<In, Out, STILLS>;
            if (!plan->clean.format && !plan->background.format && !plan->matte)
                kernel = key_kernel<In, Out, SETTINGS>;
            if constexpr (std::is_same_v<Out, Rgb32>)
                if (plan->plain)
                    kernel = key_kernel<In, Out, PLAIN>;
            return launch(context, kernel, grid, dim3(32, WARPS), error, *plan, in, out);
        });
    });
}

} // namespace

void spate_key_init_cuda(spate_image_ops *ops)
{
    ops->key = key_cuda;
}
