#include "ops/canny/canny.h"

#include <spate/canny.h>

#include "ops/filters/convolve.h"
#include "ops/filters/grey.h"
#include "ops/run.h"

static const spate_option options[] = {
    {"low", "An edge goes on while its gradient exceeds this",
     SPATE_FLOAT(spate_canny_params, low, 0, 2040)},
    {"high", "An edge starts where its gradient exceeds this",
     SPATE_FLOAT(spate_canny_params, high, 0, 2040)},
    {"blur", "The deviation in pixels of a Gaussian blur that comes first",
     SPATE_FLOAT(spate_canny_params, blur, 0, 10)},
    {0},
};

SPATE_DEFINE_SCHEMA(canny, blur, options);

static spate_canny_plan make_plan(const spate_canny_params *params, const spate_image *src,
                                  const spate_image *dst)
{
    const spate_scale in = spate_luma_scale(src), out = spate_luma_scale(dst);
    const bool deep = spate_format_describe(src->format)->depth > 8;
    const double contrast = (in.span << in.shift) / (deep ? 65535.0 : 255.0);
    return (spate_canny_plan){
        .low = (int)(contrast * spate_minf(params->low, params->high)),
        .high = (int)(contrast * spate_maxf(params->low, params->high)),
        .black = (uint32_t)out.black << out.shift,
        .white = (uint32_t)(out.black + out.span) << out.shift,
    };
}

static spate_status blur_luma(spate_context *context, spate_canny_plan *plan, double deviation,
                              spate_error *error)
{
    const spate_image like = {SPATE_FORMAT_GRAY8, plan->luma.width, plan->luma.height};
    spate_image frames[2];
    SPATE_TRY(spate_frames_reserve(context, &like, 2, frames, error));
    SPATE_TRY(spate_grey_of(context, &plan->luma, &frames[0], error));
    plan->luma = spate_surface_of(&frames[1]);
    const spate_filter_layers layers = spate_layers_of(&frames[0], &frames[1], false);
    return spate_convolve(context, &layers, spate_gaussian(deviation, 1), error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_canny_kernels *kernels = call->kernels;
    const spate_canny_params *params = call->params;
    const spate_image *src = &call->in[0].image, *dst = &call->out.image;
    spate_canny_plan plan = make_plan(params, src, dst);
    spate_luma_io io;
    SPATE_TRY(spate_luma_io_open(&io, call->context, src, dst, error));
    plan.luma = io.src;
    if (params->blur > 0)
        SPATE_TRY(blur_luma(call->context, &plan, params->blur, error));
    return kernels->filter(call->context, &io, &plan, error);
}

/* A user who sets the threshold may intend it for a dark picture. */
static unsigned more_traits(const void *params)
{
    return ((const spate_canny_params *)params)->high == spate_canny_defaults().high
               ? SPATE_NEEDS_CONTRAST
               : 0;
}

const spate_op spate_canny_op = {
    .name = "canny",
    .title = "Canny edges",
    .summary = "Thin, connected edges, exactly as OpenCV finds them",
    .examples = "  spate canny photo.jpg edges.png --low 50 --high 150\n"
                "  spate canny photos/ edges/ --blur 1.4",
    .schema = &spate_canny_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_READS_LUMA | SPATE_READS_8_BITS | SPATE_HAS_THRESHOLDS | SPATE_MAKES_EDGES,
    .kernels = SPATE_KERNEL_TABLES(canny, "cuda"),
    .run = run,
    .more_traits = more_traits,
};

spate_status spate_canny(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_canny_params *params, spate_error *error)
{
    return spate_op_filter(&spate_canny_op, context, NULL, src, dst, params, NULL, error);
}
