/* A thread keys a strip that is one block wide, from the top down. */
#include <type_traits>

#include "core/launch.cuh"
#include "ops/key/key.h"
#include "pixel/color.cuh"

namespace
{

constexpr int THREADS = 128, RESIDENT_BLOCKS = 4, PATCHES = SPATE_KEY_BLOCK / PATCH_HEIGHT;
static_assert(SPATE_KEY_BLOCK == PATCH_WIDTH, "a node for each patch");

/* The node of each block of a strip in turn. */
struct Nodes {
    spate_key_node node, rise;
    int row = -1;
    float share;

    __device__ void move_to(const spate_key_plan &plan, int x, int y)
    {
        float down, across;
        const int upper = spate_key_locate(y, plan.per_row, SPATE_KEY_ROWS, &down);
        if (upper != row) {
            const int left = spate_key_locate(x, plan.per_column, SPATE_KEY_COLUMNS, &across);
            const spate_key_node *pair = &plan.state->nodes[upper * SPATE_KEY_COLUMNS + left];
            node = spate_key_between(pair, pair + 1, across);
            rise =
                spate_key_between(pair + SPATE_KEY_COLUMNS, pair + SPATE_KEY_COLUMNS + 1, across);
#pragma unroll
            for (int i = 0; i < SPATE_KEY_FIELDS; i++)
                rise.fields[i] -= node.fields[i];
            row = upper;
            share = 0;
        }
#pragma unroll
        for (int i = 0; i < SPATE_KEY_FIELDS; i++)
            node.fields[i] =
                spate_fma(spate_key_field_share(i, down) - spate_key_field_share(i, share),
                          rise.fields[i], node.fields[i]);
        share = down;
    }
};

/* Each set of options has its own kernel, so that a pixel pays for none that is unused. */
enum Options {
    PLAIN,
    USUAL, /* no stills, shaped matte, inverse or view of the matte */
    ALL
};

template <Options options>
__device__ void key_patch(Patch &patch, const spate_key_plan &plan, const spate_key_node &node,
                          int x, int y)
{
    constexpr bool is_all = options == ALL;
    const Patch source = patch;
    if (is_all && plan.clean.format) {
        const Patch clean = AnyFormat::decode(plan.clean, {x, y});
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = spate_key_pixel_against(
                &node, source.at[row][column].rgb, clean.at[row][column].rgb, plan.despill);
    } else {
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] =
                spate_key_pixel(&node, source.at[row][column].rgb, plan.despill);
    }

    FOR_EACH_PIXEL(row, column) {
        spate_rgba &subject = patch.at[row][column];
        if (options == PLAIN)
            subject.alpha = spate_mul(subject.alpha, source.at[row][column].alpha);
        else if (is_all && plan.matte && x + column < plan.src.width && y + row < plan.src.height)
            subject.alpha =
                spate_mul(plan.matte[(y + row) * plan.src.width + x + column], 1.0f / 65535);
        else
            subject.alpha = spate_key_clip(&plan, subject.alpha);
        if (is_all)
            subject = spate_key_choose(&plan, subject, source.at[row][column].rgb);
        else
            subject.rgb = rgb_saturate(subject.rgb);
    }
    if constexpr (options != PLAIN) {
        Patch behind;
        FOR_EACH_PIXEL(row, column)
            behind.at[row][column].rgb = plan.backdrop;
        if (is_all && plan.background.format)
            behind = AnyFormat::decode(plan.background, {x, y});
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] =
                spate_key_present(&plan, patch.at[row][column], source.at[row][column].alpha,
                                  behind.at[row][column].rgb, x + column, y + row);
    }
}

template <class In, class Out, Options options>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    key_kernel(const __grid_constant__ spate_key_plan plan, In in, Out out, int columns, int height)
{
    const unsigned strip = blockIdx.x * THREADS + threadIdx.x;
    const int x = strip % columns * PATCH_WIDTH, top = strip / columns * height;
    const int bottom = min(top + height, plan.src.height);
    begin_kernel();
    if (top >= bottom)
        return;
    auto next = in.fetch(plan.src, x, top);
    in.start(plan.src, x, top);
    Nodes nodes;

    constexpr bool is_light = !std::is_same_v<In, AnyFormat> && !std::is_same_v<Out, AnyFormat>;
#pragma unroll 1
    for (int y = top; y < bottom;) {
        nodes.move_to(plan, x, y);
#pragma unroll(is_light ? PATCHES : 1)
        for (int i = 0; i < PATCHES; i++, y += PATCH_HEIGHT) {
            if (y >= bottom)
                return;
            Patch patch = in.decode(plan.src, next);
            next = in.fetch(plan.src, x, y + PATCH_HEIGHT < bottom ? y + PATCH_HEIGHT : y);
            key_patch<options>(patch, plan, nodes.node, x, y);
            out.store(plan.dst, x, y, patch);
        }
    }
}

spate_status key(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    /* As many strips as the GPU takes at once. */
    const int columns = spate_divide_up(plan->src.width, PATCH_WIDTH);
    const int threads = context->cuda->multiprocessors * RESIDENT_BLOCKS * THREADS;
    const int height =
        spate_align(spate_divide_up(plan->src.height, max(threads / columns, 1)), SPATE_KEY_BLOCK);
    const int blocks =
        spate_divide_up(columns * spate_divide_up(plan->src.height, height), THREADS);
    const auto start = [&](auto kernel, auto in, auto out) {
        return launch(context, kernel, blocks, THREADS, error, *plan, in, out, columns, height);
    };
    if (plan->clean.format || plan->background.format || plan->matte || plan->inverts ||
        plan->shows_matte)
        return start(key_kernel<AnyFormat, AnyFormat, ALL>, AnyFormat(), AnyFormat());
    return with_format(plan->src, [&](auto in) {
        return with_format(plan->dst, [&](auto out) {
            using In = decltype(in);
            using Out = decltype(out);
            if constexpr (!std::is_same_v<Out, Nv12>)
                if (plan->plain)
                    return start(key_kernel<In, Out, PLAIN>, in, out);
            return start(key_kernel<In, Out, USUAL>, in, out);
        });
    });
}

} // namespace

const spate_key_kernels SPATE_KERNELS(key) = {key};
