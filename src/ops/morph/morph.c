#include <spate/morph.h>

#include "ops/filters/channels.h"
#include "ops/filters/stages.h"
#include "ops/run.h"

static const char *const modes[] = {"erode",    "dilate",  "open", "close",
                                    "gradient", "top-hat", NULL};
static const char *const shapes[] = {"square", "disc", NULL};

static const spate_option options[] = {
    {"mode", "What is taken within the shape", SPATE_CHOICE(spate_morph_params, mode, modes)},
    {"size", "The odd width of the shape, in pixels",
     SPATE_INT(spate_morph_params, size, 1, 2 * SPATE_MAX_SHAPE_RADIUS + 1)},
    {"shape", "Of each pixel's neighbourhood", SPATE_CHOICE(spate_morph_params, shape, shapes)},
    {0},
};

static spate_status check_options(const void *params, spate_error *error)
{
    const int size = ((const spate_morph_params *)params)->size;
    SPATE_REQUIRE(size % 2, error, "size is %d, and must be odd", size);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(morph, shape, options, check_options);

/* Every mode is one extreme, or two that differ. */
static bool starts_with_max(spate_morph_mode mode)
{
    return mode == SPATE_MORPH_DILATE || mode == SPATE_MORPH_CLOSE || mode == SPATE_MORPH_GRADIENT;
}

static spate_extreme first_extreme(const spate_call *call)
{
    const spate_morph_params *params = call->params;
    const bool is_interlaced = call->in[0].is_interlaced;
    return (spate_extreme){
        spate_shape_of(params->size / 2, params->shape == SPATE_MORPH_DISC, is_interlaced),
        starts_with_max(params->mode),
        is_interlaced,
        .keeps_alpha = params->mode >= SPATE_MORPH_GRADIENT,
        .hides = true,
        .clears = true,
    };
}

static spate_status morph_picture(const spate_call *call, const spate_image *src,
                                  const spate_image *dst, spate_error *error)
{
    spate_context *context = call->context;
    const spate_morph_mode mode = ((const spate_morph_params *)call->params)->mode;
    const bool subtracts = mode >= SPATE_MORPH_GRADIENT;
    spate_extreme extreme = first_extreme(call);
    const int results = subtracts ? 2 : mode >= SPATE_MORPH_OPEN;
    spate_image frames[2 + SPATE_MAX_EXTREME_SPARES];
    SPATE_TRY(spate_frames_reserve(context, src, results + spate_extreme_spares(&extreme.shape),
                                   frames, error));
    const spate_image *first = results ? &frames[0] : dst, *second = subtracts ? &frames[1] : dst;

    SPATE_TRY(spate_take_extreme(context, &extreme, src, first, frames + results, error));
    if (!results)
        return SPATE_OK;
    extreme.is_max = !extreme.is_max;
    const bool is_gradient = mode == SPATE_MORPH_GRADIENT;
    SPATE_TRY(spate_take_extreme(context, &extreme, is_gradient ? src : first, second,
                                 frames + results, error));
    return subtracts ? spate_subtract(context, is_gradient ? first : src, second, dst, error)
                     : SPATE_OK;
}

static spate_status morph_array(const spate_call *call, const spate_shape *shape,
                                spate_error *error)
{
    spate_context *context = call->context;
    const spate_morph_mode mode = ((const spate_morph_params *)call->params)->mode;
    const spate_array *src = &call->in[0].array, *dst = &call->out.array;
    spate_channels channels = spate_channels_of_array(src, dst, call->in[0].notes.nodata);
    if (mode < SPATE_MORPH_OPEN)
        return spate_channels_extreme(context, &channels, shape, starts_with_max(mode), error);

    spate_array first = spate_array_tight(src->type, src->width, src->height, NULL);
    SPATE_TRY(spate_buffer_reserve(context, &context->between,
                                   (size_t)first.stride * (size_t)first.height, error));
    first.data = context->between.data;
    channels.dst[0] = first;
    SPATE_TRY(spate_channels_extreme(context, &channels, shape, starts_with_max(mode), error));

    channels.dst[0] = *dst;
    if (mode == SPATE_MORPH_GRADIENT)
        channels.other = first;
    else
        channels.src[0] = first;
    if (mode == SPATE_MORPH_TOP_HAT)
        channels.other = *src;
    return spate_channels_extreme(context, &channels, shape, !starts_with_max(mode), error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_view *in = &call->in[0], *out = &call->out;
    if (in->kind == SPATE_PICTURE)
        return morph_picture(call, &in->image, &out->image, error);
    spate_image src, dst;
    if (spate_array_as_image(&in->array, in->notes.nodata, &src) &&
        spate_array_as_image(&out->array, NAN, &dst))
        return morph_picture(call, &src, &dst, error);
    const spate_extreme extreme = first_extreme(call);
    return morph_array(call, &extreme.shape, error);
}

static int reach(const spate_call *call)
{
    const spate_morph_params *params = call->params;
    const bool is_twice = params->mode >= SPATE_MORPH_OPEN && params->mode != SPATE_MORPH_GRADIENT;
    return params->size / 2 << is_twice;
}

static bool stage(spate_graph *graph, const spate_call *call, const spate_graph_picture *in,
                  spate_graph_picture *out)
{
    const spate_morph_mode mode = ((const spate_morph_params *)call->params)->mode;
    const bool is_gradient = mode == SPATE_MORPH_GRADIENT;
    spate_extreme extreme = first_extreme(call);
    const spate_graph_picture first = *out = spate_stage_extreme(graph, in, &extreme);
    extreme.is_max = !extreme.is_max;
    if (mode >= SPATE_MORPH_OPEN)
        *out = spate_stage_extreme(graph, is_gradient ? in : &first, &extreme);
    if (mode >= SPATE_MORPH_GRADIENT)
        *out = spate_stage_subtract(graph, is_gradient ? &first : in, out);
    return true;
}

const spate_op spate_morph_op = {
    .name = "morph",
    .title = "Morphology",
    .summary = "Erodes, dilates, opens or closes, or takes the gradient or the top-hat",
    .examples = "  spate morph mask.png clean.png --mode open --size 7\n"
                "  spate morph cells/ spots/ --mode top-hat --size 31 --shape disc",
    .schema = &spate_morph_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES},
    .traits = SPATE_KEEPS_FORMAT | SPATE_READS_NEIGHBOURS,
    .kernels = SPATE_KERNEL_TABLES(extreme, "cuda"),
    .run = run,
    .reach = reach,
    .stage = stage,
};

spate_status spate_morph(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_morph_params *params, spate_error *error)
{
    return spate_op_filter(&spate_morph_op, context, NULL, src, dst, params, NULL, error);
}

spate_status spate_morph_array(spate_context *context, const spate_array *src,
                               const spate_array *dst, const spate_morph_params *params,
                               spate_error *error)
{
    return spate_op_filter_array(&spate_morph_op, context, src, dst, params, NULL, error);
}
