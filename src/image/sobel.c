#include <spate/sobel.h>

#include "image/image.h"
#include "image/options.h"

static spate_sobel_plan make_plan(const spate_sobel_params *params, const spate_image *src,
                                  const spate_image *dst)
{
    const spate_scale in = spate_luma_scale(src), out = spate_luma_scale(dst);
    /* From a difference of input samples to a fraction of white. */
    const double unit = (double)params->scale / (in.span << in.shift);
    const bool both = params->direction == SPATE_DIRECTION_BOTH;

    spate_sobel_plan plan = {
        .x_weight = params->direction == SPATE_DIRECTION_Y ? 0 : 1,
        .y_weight = params->direction == SPATE_DIRECTION_X ? 0 : 1,
        .euclidean = both && params->norm == SPATE_NORM_L2,
        .gain = (float)(unit * out.span),
        .binary = params->threshold > 0,
        .cut = unit > 0 ? (float)(params->threshold / (unit * 255)) : INFINITY,
        .out = out,
        .in_bytes = spate_pixel_sample_bytes(spate_format_describe(src->format)->pixel),
        .out_bytes = spate_pixel_sample_bytes(spate_format_describe(dst->format)->pixel),
    };
    plan.plain = plan.in_bytes == 1 && plan.out_bytes == 1 && both && !plan.euclidean &&
                 !plan.binary && plan.gain == 1;
    return plan;
}

spate_status spate_sobel(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_sobel_params *params, spate_error *error)
{
    spate_sobel_params checked;
    SPATE_TRY(spate_schema_import(&spate_sobel_schema, &checked, params, error));
    SPATE_TRY(spate_image_check_pair(context, src, dst, error));
    const spate_sobel_plan plan = make_plan(&checked, src, dst);

    spate_luma_io io;
    SPATE_TRY(spate_luma_begin(context, src, dst, &io, error));
    return context->backend.end(context, context->image.sobel(context, &io, &plan, error), error);
}
