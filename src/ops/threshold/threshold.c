#include "ops/threshold/threshold.h"

#include <locale.h>
#include <stdlib.h>

#include "ops/filters/channels.h"
#include "ops/filters/grey.h"
#include "ops/filters/stages.h"
#include "ops/histogram/histogram.h"
#include "ops/run.h"
#include "pixel/image.h"

static const char *const weights[] = {"mean", "gaussian", NULL};

static const spate_option options[] = {
    {"level", "A number, in 8-bit levels for a picture; otsu; or adaptive, the mean around a pixel",
     SPATE_TEXT(spate_threshold_params, level), .unit = "NUMBER|otsu|adaptive"},
    {"invert", "Mark what is not above the level", SPATE_SWITCH(spate_threshold_params, invert)},
    {"size", "The odd side of the square whose mean is taken",
     SPATE_INT(spate_threshold_params, size, 3, 255), .when = "level=adaptive"},
    {"offset", "Taken off that mean", SPATE_NUMBER(spate_threshold_params, offset, -1e30, 1e30),
     .when = "level=adaptive"},
    {"weights", "Of the samples in that mean",
     SPATE_CHOICE(spate_threshold_params, weights, weights), .when = "level=adaptive"},
    {0},
};

static bool level_is(const spate_threshold_params *params, const char *name)
{
    return strcmp(params->level ? params->level : spate_threshold_defaults().level, name) == 0;
}

/* NaN unless it is a number. Its point is a full stop in any locale. */
static double given_level(const spate_threshold_params *params)
{
    const locale_t plain = params->level ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return NAN;
    char *end = NULL;
    const double level = strtod_l(params->level, &end, plain);
    freelocale(plain);
    return end != params->level && !*end && isfinite(level) ? level : NAN;
}

static spate_status check_options(const void *data, spate_error *error)
{
    const spate_threshold_params *params = data, defaults = spate_threshold_defaults();
    if (level_is(params, "adaptive")) {
        SPATE_REQUIRE(params->size % 2, error, "size is %d, and must be odd", params->size);
        SPATE_REQUIRE(params->offset != SPATE_AUTO, error, "offset must be a number");
        return SPATE_OK;
    }
    SPATE_REQUIRE(level_is(params, "otsu") || !isnan(given_level(params)), error,
                  "level is '%s', not a number, otsu or adaptive", params->level);
    for (const spate_option *option = options; option->name; option++)
        SPATE_REQUIRE(!option->when ||
                          spate_option_get(option, params) == spate_option_get(option, &defaults),
                      error, "%s has no effect unless level is adaptive", option->name);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(threshold, weights, options, check_options);

/* `grey` is the picture, or the array as one; or NULL, if the array's span must be measured. */
static spate_status find_otsu(const spate_call *call, spate_threshold_plan *plan,
                              const spate_image *grey, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(histogram, "cuda");
    const spate_threshold_kernels *kernels = call->kernels;
    spate_context *context = call->context;
    const int width = call->out.width, height = call->out.height;
    SPATE_TRY(spate_buffer_reserve(context, &context->between, sizeof(*plan->otsu), error));
    plan->otsu = context->between.data;
    plan->is_measured = !grey;
    plan->bins = grey ? 1 << spate_format_describe(grey->format)->depth : SPATE_OTSU_BINS;

    if (grey) {
        const spate_histogram_kernels *histogram = NULL;
        const spate_surface surface = spate_surface_of(grey);
        const spate_histogram_plan whole =
            spate_whole_histogram(grey, plan->bins, plan->otsu->counts);
        plan->shift = whole.shift;
        SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&histogram, error));
        SPATE_TRY(histogram->count(context, &surface, &whole, error));
    } else {
        const spate_plane state =
            spate_bytes_written(plan->otsu, sizeof(*plan->otsu), context->kernel_memory);
        SPATE_TRY(context->backend.fill(context, &state, 1, 0, error));
        SPATE_TRY(kernels->measure(context, plan, width, height, error));
        SPATE_TRY(kernels->count(context, plan, width, height, error));
    }
    if (plan->has_alpha)
        SPATE_TRY(kernels->uncount_hidden(context, plan, spate_divide_up(width, SPATE_HIDDEN_RUN),
                                          height, error));
    return kernels->choose_bin(context, plan, error);
}

static spate_smoothing smoothing_of(const spate_threshold_params *params)
{
    spate_smoothing smoothing = params->weights == SPATE_THRESHOLD_GAUSSIAN
                                    ? spate_gaussian_of_size(params->size)
                                    : (spate_smoothing){.radius = params->size / 2};
    smoothing.border = SPATE_BORDER_REPEAT;
    return smoothing;
}

/* Grey with alpha goes through the box as any such picture does. `means` may overlap the first of
 * the two frames. */
static spate_status box_by_alpha(const spate_call *call, const spate_surface *src,
                                 spate_image *frames, spate_image *means, spate_error *error)
{
    SPATE_TRY(spate_grey_of(call->context, src, &frames[0], error));
    const spate_filter_layers layers =
        spate_layers_of(&frames[0], &frames[1], call->in[0].is_interlaced);
    SPATE_TRY(spate_convolve(call->context, &layers, smoothing_of(call->params), error));
    const spate_surface blurred = spate_surface_of(&frames[1]);
    return spate_grey_of(call->context, &blurred, means, error);
}

/* They are rounded to whole levels, as OpenCV's are. */
static spate_status find_picture_means(const spate_call *call, spate_threshold_plan *plan,
                                       const spate_image *src, spate_error *error)
{
    spate_context *context = call->context;
    const spate_surface surface = spate_surface_of(src);
    const spate_smoothing smoothing = smoothing_of(call->params);
    const bool is_deep = spate_pixel_sample_bytes(surface.pixel) == 2;
    const bool is_box = smoothing.sigma == 0;
    const bool keeps_alpha = plan->has_alpha && is_box && smoothing.radius <= SPATE_EXACT_BOX;
    const spate_image grey = {is_deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8, src->width,
                              src->height};
    const spate_image with_alpha = {is_deep ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGBA, src->width,
                                    src->height};
    spate_image frames[2];
    SPATE_TRY(spate_frames_reserve(context, keeps_alpha ? &with_alpha : &grey, 2, frames, error));
    spate_image means = grey;
    spate_image_lay_out(&means, frames[!keeps_alpha].data[0]);
    plan->means = (spate_array){is_deep ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8, src->width,
                                src->height, .data = means.data[0], means.stride[0]};
    if (keeps_alpha)
        return box_by_alpha(call, &surface, frames, &means, error);

    SPATE_TRY(spate_grey_of(context, &surface, &frames[0], error));
    const bool is_interlaced = call->in[0].is_interlaced;
    const spate_filter_layers layers = spate_layers_of(&frames[0], &means, is_interlaced);
    if (is_box && !plan->has_alpha)
        return spate_convolve(context, &layers, smoothing, error);
    const spate_filter_layers given = spate_layers_of(src, src, is_interlaced);
    for (int field = 0; field < layers.count; field++) {
        spate_channels luma = spate_channels_of_layer(&layers, &layers.at[field], 0, 1);
        luma.fills_holes = true;
        if (plan->has_alpha)
            luma.alpha = spate_channels_of_layer(&given, &given.at[field], given.alpha, 1).src[0];
        SPATE_TRY(spate_channels_smooth(context, &luma, smoothing, error));
    }
    return SPATE_OK;
}

static spate_status find_array_means(const spate_call *call, spate_threshold_plan *plan,
                                     spate_error *error)
{
    spate_context *context = call->context;
    const spate_type own = plan->src.type;
    const spate_type type = own == SPATE_TYPE_INT32 ? SPATE_TYPE_FLOAT64
                            : own == SPATE_TYPE_INT16 || own == SPATE_TYPE_FLOAT16
                                ? SPATE_TYPE_FLOAT32
                                : own;
    plan->means = spate_array_tight(type, plan->src.width, plan->src.height, NULL);
    SPATE_TRY(spate_buffer_reserve(context, &context->between,
                                   (size_t)plan->means.stride * (size_t)plan->means.height, error));
    plan->means.data = context->between.data;
    spate_channels channels = spate_channels_of_array(&plan->src, &plan->means, plan->nodata);
    channels.fills_holes = true;
    return spate_channels_smooth(context, &channels, smoothing_of(call->params), error);
}

static void plan_picture(const spate_call *call, spate_threshold_plan *plan)
{
    const spate_threshold_params *params = call->params;
    const spate_image *src = &call->in[0].image, *dst = &call->out.image;
    const spate_scale in = spate_luma_scale(src), out = spate_luma_scale(dst);
    plan->has_alpha = spate_format_describe(src->format)->alpha;
    plan->zero = in.black << in.shift;
    plan->unit = (in.span << in.shift) / 255.0;
    plan->black = plan->below = (uint32_t)out.black << out.shift;
    plan->above = (uint32_t)(out.black + out.span) << out.shift;

    /* A level that was reported gives the same sample again, though it has been rounded. */
    double level = plan->zero + plan->reported * plan->unit + 1e-9;
    if (level_is(params, "adaptive")) {
        level = -params->offset * plan->unit;
        /* OpenCV rounds the offset the other way for its inverse. */
        if (params->invert && plan->unit == 1)
            level = ceil(level);
    }
    const double reach = spate_format_describe(src->format)->depth > 8 ? 0x10000 : 0x100;
    plan->whole_level = spate_round_within(floor(level), -reach, reach);
}

static void plan_array(const spate_call *call, spate_threshold_plan *plan)
{
    const spate_threshold_params *params = call->params;
    plan->src = call->in[0].array;
    plan->dst = call->out.array;
    plan->nodata = call->in[0].notes.nodata;
    plan->above = 1;
    plan->unit = 1;
    plan->level = level_is(params, "adaptive") ? -params->offset
                  : level_is(params, "otsu")   ? 0
                                               : plan->reported;
    /* So that a sample of 0.1 is not above a level of 0.1. */
    if (plan->src.type == SPATE_TYPE_FLOAT32)
        plan->nodata = (float)plan->nodata, plan->level = (float)plan->level;
}

static spate_threshold_plan make_plan(const spate_call *call)
{
    const spate_threshold_params *params = call->params;
    spate_threshold_plan plan = {.report = call->report, .reported = given_level(params)};
    (call->in[0].kind == SPATE_PICTURE ? plan_picture : plan_array)(call, &plan);
    if (params->invert) {
        const uint32_t marked = plan.above;
        plan.above = plan.below, plan.below = marked;
    }
    return plan;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_threshold_kernels *kernels = call->kernels;
    const spate_threshold_params *params = call->params;
    const spate_view *in = &call->in[0];
    const bool is_picture = in->kind == SPATE_PICTURE;
    spate_threshold_plan plan = make_plan(call);
    spate_image image = in->image;
    if (is_picture)
        SPATE_TRY(spate_luma_io_open(&plan.io, call->context, &image, &call->out.image, error));

    const bool has_image = is_picture || spate_array_as_image(&in->array, plan.nodata, &image);
    if (level_is(params, "otsu"))
        SPATE_TRY(find_otsu(call, &plan, has_image ? &image : NULL, error));
    else if (level_is(params, "adaptive"))
        SPATE_TRY(has_image ? find_picture_means(call, &plan, &image, error)
                            : find_array_means(call, &plan, error));
    if (plan.otsu || plan.report)
        SPATE_TRY(kernels->settle(call->context, &plan, 1, 1, error));
    return is_picture ? kernels->mark_picture(call->context, &plan, error)
                      : kernels->mark_array(call->context, &plan, in->width, in->height, error);
}

static int reach(const spate_call *call)
{
    const spate_threshold_params *params = call->params;
    if (!level_is(params, "adaptive"))
        return level_is(params, "otsu") ? -1 : 0;
    const bool has_alpha = spate_format_describe(call->in[0].image.format)->alpha;
    return params->weights == SPATE_THRESHOLD_MEAN && !has_alpha ? params->size / 2 : -1;
}

static spate_node stage_mean(spate_graph *graph, const spate_call *call, spate_node luma)
{
    spate_graph_picture grey = {call->in[0].image, {luma}};
    const bool is_deep = spate_format_describe(grey.image.format)->depth > 8;
    grey.image.format = is_deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
    return spate_stage_convolve(graph, &grey, smoothing_of(call->params)).channels[0];
}

static bool stage(spate_graph *graph, const spate_call *call, const spate_graph_picture *in,
                  spate_graph_picture *out)
{
    const spate_threshold_plan plan = make_plan(call);
    spate_node value = spate_graph_read_luma(graph, in);
    if (level_is(call->params, "adaptive")) {
        value = spate_graph_share(graph, value, SPATE_BORDER_REPEAT);
        value = SPATE_UINT_NODE(graph, "$0 - $1", value, stage_mean(graph, call, value));
    }
    const spate_node level = spate_graph_uint(graph, (uint32_t)plan.whole_level);
    const spate_node above = spate_graph_uint(graph, plan.above),
                     below = spate_graph_uint(graph, plan.below);
    spate_node grey =
        SPATE_UINT_NODE(graph, "(int)$0 > (int)$1 ? $2 : $3", value, level, above, below);
    if (plan.has_alpha)
        grey = SPATE_UINT_NODE(graph, "$0 ? $1 : $2", in->channels[3], grey,
                               spate_graph_uint(graph, plan.black));
    spate_graph_write_grey(graph, grey, in, out);
    return true;
}

static spate_status check(const spate_view *src, const void *data, spate_error *error)
{
    const spate_threshold_params *params = data;
    const double level = given_level(params);
    if (src->kind != SPATE_PICTURE)
        return SPATE_OK;
    SPATE_REQUIRE(!(level < 0 || level > 255), error,
                  "level is %g, outside its range of 0 to 255 for a picture of any depth", level);
    SPATE_REQUIRE(fabs(params->offset) <= 255, error,
                  "offset is %g, outside its range of -255 to 255 for a picture of any depth",
                  params->offset);
    return SPATE_OK;
}

static unsigned more_traits(const void *params)
{
    return level_is(params, "otsu") ? 0 : SPATE_HAS_THRESHOLDS;
}

static const spate_report_field report_fields[] = {
    {"level", SPATE_FIELD_NUMBER, offsetof(spate_threshold_report, level)},
    {0},
};

const spate_op spate_threshold_op = {
    .name = "threshold",
    .title = "Threshold",
    .summary = "A mask of what is above a number, Otsu's level or the mean around it",
    .examples = "  spate threshold grains.tif mask.png --level otsu\n"
                "  spate threshold pages/ text/ --level adaptive --size 31 --offset 10\n"
                "  spate threshold ndvi.npy green.npy --level 0.4",
    .schema = &spate_threshold_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_BIT(SPATE_TYPE_FLOAT32)},
    .traits = SPATE_READS_LUMA | SPATE_MAKES_EDGES | SPATE_SKIPS_TRANSPARENT,
    .kernels = SPATE_KERNEL_TABLES(threshold, "cuda"),
    .run = run,
    .more_traits = more_traits,
    .check = check,
    .reach = reach,
    .stage = stage,
    .report_size = sizeof(spate_threshold_report),
    .report_fields = report_fields,
};

spate_status spate_threshold(spate_context *context, const spate_image *src, const spate_image *dst,
                             const spate_threshold_params *params, spate_threshold_report *report,
                             spate_error *error)
{
    return spate_op_filter(&spate_threshold_op, context, NULL, src, dst, params, report, error);
}

spate_status spate_threshold_array(spate_context *context, const spate_array *src,
                                   const spate_array *dst, const spate_threshold_params *params,
                                   spate_threshold_report *report, spate_error *error)
{
    return spate_op_filter_array(&spate_threshold_op, context, src, dst, params, report, error);
}
