/* A thread keys a strip that is one block wide, from the top down. */
#include <type_traits>

#include "core/launch.cuh"
#include "ops/key/key.h"
#include "pixel/color.cuh"

namespace
{

constexpr int WARPS = 4, PATCHES = SPATE_KEY_BLOCK / PATCH_HEIGHT;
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
    RAW,    /* the same, and it saves its matte */
    MATTE,  /* the first pass of a shrink or a feather, or that view */
    USUAL,  /* as spate_key_is_usual() says, and no view of the matte */
    SHAPED, /* the same, with a shaped matte */
    ALL
};

using MatteRows = PatchRows<2>;

__device__ MatteRows fetch_matte(const spate_key_plan &plan, int x, int y)
{
    MatteRows matte = {};
    UNROLLED(row, PATCH_HEIGHT) {
        const Row at = {plan.matte, plan.matte_stride, min(y + row, plan.src.height - 1)};
        if (plan.dst.sample_bytes == 1)
            matte.of[row].at[0] = load_words<1, true>(at, x, plan.src.width).at[0];
        else
            matte.of[row] = load_words<2, true>(at, 2 * x, 2 * plan.src.width);
    }
    return matte;
}

/* A byte that is given twice is the same alpha in 16 bits. */
__device__ float alpha_at(const spate_key_plan &plan, const Words<2> &row, int column)
{
    const uint32_t selector = plan.dst.sample_bytes == 1 ? (column < 2 ? 0x1100 : 0x3322)
                                                         : (column < 2 ? 0x3210 : 0x7654);
    return scaled_sample<2>(__byte_perm(row.at[0], row.at[1], selector), column % 2, 1.0f / 65535,
                            0);
}

__device__ bool is_clear_across_warp(const MatteRows &matte)
{
    return !__any_sync(ALL_LANES, matte.of[0].at[0] | matte.of[0].at[1] | matte.of[1].at[0] |
                                      matte.of[1].at[1]);
}

/* For the pictures that few callers give. A pixel at a time is slower than a patch, but it is a
 * small part of the code that a patch of any layout would be. */
__device__ __noinline__ spate_rgba read_within(const spate_color_view &view, int x, int y)
{
    return spate_color_read(&view, spate_clamp(x, 0, view.width - 1), min(y, view.height - 1));
}

/* From the clipped or shaped subject to what is presented, as in key_tmpl.c. */
__device__ __forceinline__ spate_rgba dress(const spate_key_plan &plan, spate_rgba subject,
                                            spate_rgb source, int x, int y)
{
    if (plan.holdout.format)
        subject = spate_key_hold(subject, source, spate_key_cover(read_within(plan.holdout, x, y)));
    subject = spate_key_choose(&plan, subject, source);
    if (plan.halo.format)
        subject.rgb = spate_key_wrap(
            &plan, subject.rgb, plan.glow.format ? read_within(plan.glow, x, y).rgb : plan.backdrop,
            read_within(plan.halo, x, y).rgb.r);
    return subject;
}

template <Options options>
__device__ __forceinline__ Patch key_patch(const Patch &source, const spate_key_plan &plan,
                                           const spate_key_node &node, const MatteRows &matte,
                                           int x, int y)
{
    constexpr bool is_all = options == ALL;
    const bool is_shaped = options == SHAPED || (is_all && plan.matte);
    const spate_key_tint tint = spate_key_tint_of(&node, plan.despill);
    Patch patch = {};
    if (is_all && plan.clean.format) {
        const Patch clean = load_patch(plan.clean, x, y);
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = spate_key_pixel_against(&node, source.at[row][column].rgb,
                                                            clean.at[row][column].rgb, tint);
    } else if (!is_shaped || !is_clear_across_warp(matte)) {
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = spate_key_pixel(&node, source.at[row][column].rgb, tint);
    }
    if (options != MATTE && node.skin > 0) {
        FOR_EACH_PIXEL(row, column) {
            spate_rgb &color = patch.at[row][column].rgb;
            color.g = spate_key_green_of_skin(color, node.skin, plan.despill);
        }
    }

    uint32_t alphas[PATCH_HEIGHT][PATCH_WIDTH];
    if (options == USUAL && plan.flattens && !plan.is_trimmed) {
        FOR_EACH_PIXEL(row, column) {
            spate_rgba &subject = patch.at[row][column];
            const float alpha = spate_mul(subject.alpha, source.at[row][column].alpha);
            subject = {rgb_mix(rgb_saturate(subject.rgb), plan.backdrop, 1 - alpha), 1};
        }
        return patch;
    }
    FOR_EACH_PIXEL(row, column) {
        spate_rgba &subject = patch.at[row][column];
        if (is_all && plan.shadows == SPATE_KEY_SHADOWS_DROP)
            subject.alpha = spate_key_drop_shadow(subject);
        if (options == RAW)
            alphas[row][column] = spate_color_quantize(subject.alpha, 255, 0);
        if (options <= RAW)
            subject.alpha *= source.at[row][column].alpha; /* so that a constant 1 costs nothing */
        else if (is_shaped)
            subject = spate_key_shaped(subject.rgb, alpha_at(plan, matte.of[row], column));
        else
            subject.alpha = spate_key_clip(&plan, subject.alpha);
        if (is_all)
            subject = dress(plan, subject, source.at[row][column].rgb, x + column, y + row);
        else
            subject.rgb = options == MATTE ? rgb_of(1, 1, 1) : rgb_saturate(subject.rgb);
    }
    if constexpr (options == RAW) {
        UNROLLED(row, PATCH_HEIGHT)
            if (x < plan.src.width && y + row < plan.src.height)
                *reinterpret_cast<uint32_t *>(Row(plan.raw_matte, plan.matte_stride, y + row) + x) =
                    pack_low_bytes(alphas[row][0], alphas[row][1], alphas[row][2], alphas[row][3]);
    } else if constexpr (options != PLAIN) {
        Patch behind;
        FOR_EACH_PIXEL(row, column)
            behind.at[row][column].rgb = options == MATTE ? rgb_of(0, 0, 0) : plan.backdrop;
        if (is_all && plan.background.format)
            behind = load_patch(plan.background, x, y);
        FOR_EACH_PIXEL(row, column) {
            spate_rgba &pixel = patch.at[row][column];
            float alpha = source.at[row][column].alpha;
            if (is_all && plan.garbage.format)
                alpha = spate_mul(
                    alpha, 1 - spate_key_cover(read_within(plan.garbage, x + column, y + row)));
            pixel = spate_key_present(&plan, pixel, alpha, behind.at[row][column].rgb, x + column,
                                      y + row);
            if (is_all && spate_key_needs_finish(&plan))
                pixel.rgb = spate_key_finish(&plan, pixel, node.screen);
        }
    }
    return patch;
}

constexpr __host__ __device__ int resident_blocks(Options options)
{
    return options == ALL ? 3 : 4;
}

template <class In, class Out, Options options>
__global__ void __launch_bounds__(WARP *WARPS, resident_blocks(options))
    key_kernel(const __grid_constant__ spate_key_plan plan, unsigned segments, int height)
{
    const unsigned strip = blockIdx.x * WARPS + threadIdx.y;
    const int x = patch_x(plan.dst, strip % segments), top = strip / segments * height;
    const int bottom = min(top + height, plan.src.height);
    begin_kernel();
    if (top >= bottom)
        return;
    const bool is_shaped = options == SHAPED || (options == ALL && plan.matte);
    auto next = In::fetch(plan.src, x, top);
    MatteRows next_matte = is_shaped ? fetch_matte(plan, x, top) : MatteRows{};
    In in;
    in.start(plan.src, x, top);
    Nodes nodes;

#pragma unroll 1
    for (int y = top; y < bottom;) {
        nodes.move_to(plan, max(x, 0), y);
#pragma unroll(options <= RAW ? PATCHES : 1)
        for (int i = 0; i < PATCHES; i++, y += PATCH_HEIGHT) {
            if (y >= bottom)
                return;
            const Patch source = in.decode(plan.src, next);
            const MatteRows matte = next_matte;
            next = In::fetch(plan.src, x, y + PATCH_HEIGHT);
            if (is_shaped)
                next_matte = fetch_matte(plan, x, y + PATCH_HEIGHT);
            Out::store(plan.dst, x, y, key_patch<options>(source, plan, nodes.node, matte, x, y));
        }
    }
}

/* What a keyer is most often asked for: 8-bit RGBA, or the input's own layout. */
template <class In>
struct UsualLayout {
    static bool suits(const spate_color_view &view)
    {
        return has_layout<Rgb32>(view) || has_layout<In>(view);
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 const Patch &patch)
    {
        if (view.is_rgb && view.pixel == SPATE_PIXEL_4X8)
            Rgb32::store(view, x, y, patch);
        else
            In::store(view, x, y, patch);
    }
};

struct GreyLayout {
    using Grey8 = Packed<GreyPixels<1>>;

    static bool suits(const spate_color_view &view)
    {
        return has_layout<Grey8>(view) || has_layout<Grey16>(view);
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 const Patch &patch)
    {
        if (view.sample_bytes == 1)
            Grey8::store(view, x, y, patch);
        else
            Grey16::store(view, x, y, patch);
    }
};

template <class In, class Out, Options options>
spate_status launch_key(spate_context *context, const spate_key_plan &plan, spate_error *error)
{
    /* Twice as many strips as the GPU takes at once, since those with skin take longer. */
    const int segments = segments_across(plan.dst);
    const int warps = 2 * context->cuda->multiprocessors * resident_blocks(options) * WARPS;
    const int height =
        spate_align(spate_divide_up(plan.src.height, max(warps / segments, 1)), SPATE_KEY_BLOCK);
    const int blocks = spate_divide_up(segments * spate_divide_up(plan.src.height, height), WARPS);
    return launch(context, key_kernel<In, Out, options>, blocks, dim3(WARP, WARPS), error, plan,
                  segments, height);
}

spate_status key(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    const auto launcher = with_layout(plan->src, [&](auto in) {
        using In = decltype(in);
        using Out = UsualLayout<In>;
        const bool is_usual = spate_key_is_usual(plan);
        if (plan->plain && has_layout<Rgb32>(plan->dst))
            return plan->raw_matte ? &launch_key<In, Rgb32, RAW> : &launch_key<In, Rgb32, PLAIN>;
        if (is_usual && plan->shows_matte && !plan->matte && GreyLayout::suits(plan->dst))
            return launch_key<In, GreyLayout, MATTE>;
        if (is_usual && !plan->shows_matte && Out::suits(plan->dst))
            return plan->matte ? &launch_key<In, Out, SHAPED> : &launch_key<In, Out, USUAL>;
        return launch_key<AnyLayout, AnyLayout, ALL>;
    });
    return launcher(context, *plan, error);
}

/* A lane compares 16 pixels of the two mattes. Any that differ are then shared out, a pixel to a
 * lane. */
constexpr int COMPARED = 16, AMENDING_WARPS = 8;

__global__ void amend_kernel(const __grid_constant__ spate_key_plan plan)
{
    const int left = blockIdx.x * WARP * COMPARED, y = tile_row() * AMENDING_WARPS + threadIdx.y;
    begin_kernel();
    if (y >= plan.src.height)
        return;
    const auto load = [&](const uint8_t *matte) {
        return load_words<COMPARED / 4, true>({matte, plan.matte_stride, y},
                                              left + threadIdx.x * COMPARED, plan.src.width);
    };
    const auto raw = load(plan.raw_matte), shaped = load(plan.matte);
    uint32_t changes = 0;
    UNROLLED(i, COMPARED / 4)
        changes |= raw.at[i] ^ shaped.at[i];
    for (unsigned lanes = __ballot_sync(ALL_LANES, changes); lanes;) {
        const int first = __ffs(lanes) - 1, x = first * COMPARED + threadIdx.x;
        if (x < WARP * COMPARED && left + x < plan.src.width)
            spate_key_amend(&plan, left + x, y);
        lanes &= ~(3u << first);
    }
}

spate_status amend(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    return launch(context, amend_kernel,
                  tile_grid(spate_divide_up(plan->src.width, WARP * COMPARED),
                            spate_divide_up(plan->src.height, AMENDING_WARPS)),
                  dim3(WARP, AMENDING_WARPS), error, *plan);
}

} // namespace

const spate_key_kernels SPATE_KERNELS(key) = {key, amend};
