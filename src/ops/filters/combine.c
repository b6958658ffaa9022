#include "ops/filters/combine.h"

spate_channel_rule spate_channel_rule_of(const spate_image *image, spate_combination combination,
                                         bool is_chroma)
{
    const spate_scale scale = spate_luma_scale(image);
    const int neutral = 1 << (spate_format_describe(image->format)->depth - 1);
    int low = scale.black, high = scale.black + scale.span;
    if (is_chroma && combination == SPATE_SUBTRACT)
        low = high = neutral;
    else if (is_chroma && scale.black)
        high = 2 * neutral - low;
    return (spate_channel_rule){(uint16_t)(low << scale.shift), (uint16_t)(high << scale.shift)};
}

static spate_channel_rule rule_for(const spate_image *image, spate_combination combination,
                                   int plane, int place)
{
    const spate_format_info *format = spate_format_describe(image->format);
    const int samples = spate_pixel_samples(format->pixel);
    const bool is_chroma = format->yuv && (plane > 0 || place % samples != format->red);
    spate_channel_rule rule = spate_channel_rule_of(image, combination, is_chroma);
    rule.kept = samples == 4 && place == format->extra ? 0xffff : 0;
    return rule;
}

static spate_status combine(spate_context *context, spate_combine_plan plan, const spate_image *a,
                            const spate_image *b, const spate_image *dst, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(combine, "cuda");
    const spate_combine_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));

    const spate_format_info *format = spate_format_describe(dst->format);
    plan.bytes = spate_pixel_sample_bytes(format->pixel);
    plan.shift = spate_luma_scale(dst).shift;
    for (int plane = 0; plane < format->planes; plane++) {
        plan.a = spate_image_plane(a, plane);
        plan.b = spate_image_plane(b, plane);
        plan.dst = spate_image_plane(dst, plane);
        for (int place = 0; place < 4; place++)
            plan.rules[place] = rule_for(dst, plan.combination, plane, place);
        SPATE_TRY(kernels->run(context, &plan, error));
    }
    return SPATE_OK;
}

spate_status spate_subtract(spate_context *context, const spate_image *a, const spate_image *b,
                            const spate_image *dst, spate_error *error)
{
    return combine(context, (spate_combine_plan){SPATE_SUBTRACT}, a, b, dst, error);
}

spate_status spate_sharpen(spate_context *context, const spate_image *a, const spate_image *b,
                           const spate_image *dst, float amount, spate_error *error)
{
    return combine(context, (spate_combine_plan){SPATE_SHARPEN, .amount = amount}, a, b, dst,
                   error);
}

spate_status spate_merge(spate_context *context, const spate_image *a, const spate_image *b,
                         const spate_image *dst, bool is_max, spate_error *error)
{
    return combine(context, (spate_combine_plan){is_max ? SPATE_GREATER : SPATE_LESSER}, a, b, dst,
                   error);
}
