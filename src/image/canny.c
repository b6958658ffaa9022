#include <spate/canny.h>

#include "image/image.h"
#include "image/options.h"

enum {
    BLUR_BITS = 8, /* of OpenCV's fixed-point weights */
};

static spate_canny_plan make_plan(const spate_canny_params *params, const spate_image *src,
                                  const spate_image *dst)
{
    const spate_scale in = spate_luma_scale(src), out = spate_luma_scale(dst);
    const bool deep = spate_format_describe(src->format)->depth > 8;
    const double contrast = (in.span << in.shift) / (deep ? 65535.0 : 255.0);
    return (spate_canny_plan){
        .narrows = deep,
        .low = (int)(contrast * spate_minf(params->low, params->high)),
        .high = (int)(contrast * spate_maxf(params->low, params->high)),
        .black = (uint32_t)out.black << out.shift,
        .white = (uint32_t)(out.black + out.span) << out.shift,
    };
}

static spate_status blur_luma(spate_context *context, spate_canny_plan *plan, double deviation,
                              spate_error *error)
{
    const int width = plan->luma.width, height = plan->luma.height;
    spate_line_planes planes;
    SPATE_TRY(spate_line_reserve(context, &planes, width, height, error));
    SPATE_TRY(context->image.line_load(context, &plan->luma, &planes, error));

    plan->luma = (spate_surface){(uint8_t *)planes.samples, 2 * (ptrdiff_t)width, width, height,
                                 SPATE_PIXEL_1X16};
    plan->narrows = false;
    const int radius = (int)lrint(6 * deviation + 1) / 2;
    return spate_line_blur(context, &planes, deviation, radius, BLUR_BITS, BLUR_BITS, error);
}

spate_status spate_canny(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_canny_params *params, spate_error *error)
{
    spate_canny_params checked;
    SPATE_TRY(spate_schema_import(&spate_canny_schema, &checked, params, error));
    SPATE_TRY(spate_image_check_pair(context, src, dst, error));
    spate_canny_plan plan = make_plan(&checked, src, dst);

    spate_luma_io io;
    SPATE_TRY(spate_luma_begin(context, src, dst, &io, error));
    plan.luma = io.src;
    spate_status status =
        checked.blur > 0 ? blur_luma(context, &plan, checked.blur, error) : SPATE_OK;
    if (status == SPATE_OK)
        status = context->image.canny(context, &io, &plan, error);
    return context->backend.end(context, status, error);
}
