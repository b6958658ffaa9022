#include <spate/blur.h>

#include "ops/blur/median.h"
#include "ops/filters/channels.h"
#include "ops/filters/stages.h"
#include "ops/run.h"

enum {
    USUAL_SIGMA = 2,
    MAX_SIGMA = SPATE_MAX_RADIUS / 4,
    MAX_BILATERAL_SIGMA = 10, /* whose time grows as the square */
};

static const spate_option options[] = {
    {"sigma",
     "The deviation in pixels of the Gaussian, bilateral filter or unsharp mask, up to 64; auto is "
     "2",
     SPATE_NUMBER(spate_blur_params, sigma, 0, MAX_SIGMA)},
    {"box", "Take the mean of a square with this odd side",
     SPATE_INT(spate_blur_params, box, 0, 255)},
    {"median", "Take the median of a square with this odd side",
     SPATE_INT(spate_blur_params, median, 0, 255)},
    {"bilateral", "Keep edges, by smoothing only differences of about this many 8-bit levels",
     SPATE_FLOAT(spate_blur_params, bilateral, 0, 1e9)},
    {"unsharp", "Sharpen, by adding this much of the detail that the Gaussian removes",
     SPATE_FLOAT(spate_blur_params, unsharp, 0, 100)},
    {0},
};

static spate_status check_options(const void *data, spate_error *error)
{
    const spate_blur_params *params = data;
    const char *chosen = NULL;
    for (const spate_option *option = options + 1; option->name; option++) {
        if (spate_option_get(option, params) == 0)
            continue;
        SPATE_REQUIRE(!chosen, error, "%s and %s are different filters; give only one", chosen,
                      option->name);
        chosen = option->name;
    }
    const int side = params->box + params->median;
    SPATE_REQUIRE(!side || side % 2, error, "%s is %d, and must be odd", chosen, side);
    if (params->sigma == SPATE_AUTO)
        return SPATE_OK;
    SPATE_REQUIRE(!side, error, "sigma and %s are different filters; give only one", chosen);
    SPATE_REQUIRE(params->bilateral == 0 || params->sigma <= MAX_BILATERAL_SIGMA, error,
                  "sigma is %g, and with bilateral must be at most %d", params->sigma,
                  MAX_BILATERAL_SIGMA);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(blur, unsharp, options, check_options);

static double sigma_of(const spate_blur_params *params)
{
    return params->sigma == SPATE_AUTO ? USUAL_SIGMA : params->sigma;
}

static spate_smoothing smoothing_of(const spate_blur_params *params, int bytes)
{
    const int side = params->box + params->median;
    return side ? (spate_smoothing){.radius = side / 2} : spate_gaussian(sigma_of(params), bytes);
}

/* A window of one sample leaves it as it is, whatever the filter. */
static bool takes_median(const spate_blur_params *params)
{
    return params->median > 1;
}

static bool is_bilateral(const spate_blur_params *params)
{
    return params->bilateral > 0 && params->sigma > 0;
}

static spate_status large_deep_median(spate_context *context, const spate_filter_layers *layers,
                                      int radius, spate_error *error)
{
    for (const spate_filter_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        for (int channel = 0; channel < layer->channels; channel++) {
            spate_channels one = spate_channels_of_layer(layers, layer, channel, 1);
            one.fills_holes = true;
            SPATE_TRY(spate_channels_median(context, &one,
                                            spate_median_radius(radius, layer->scale_x),
                                            spate_median_radius(radius, layer->scale_y), error));
        }
    return SPATE_OK;
}

static spate_status median(const spate_call *call, const spate_image *src, const spate_image *dst,
                           int radius, spate_error *error)
{
    const spate_median_kernels *kernels = call->kernels;
    spate_context *context = call->context;
    spate_filter_layers layers = spate_layers_of(src, dst, call->in[0].is_interlaced);
    if (radius <= SPATE_NETWORK_RADIUS)
        return kernels->by_network(context, &layers, radius, error);

    spate_median_fn *filter = layers.bytes == 1 ? kernels->by_histogram : large_deep_median;
    if (layers.alpha < 0)
        return filter(context, &layers, radius, error);
    /* Only when every channel is done is it known which pixels are transparent. */
    spate_image filtered;
    SPATE_TRY(spate_frames_reserve(context, src, 1, &filtered, error));
    layers = spate_layers_of(src, &filtered, call->in[0].is_interlaced);
    SPATE_TRY(filter(context, &layers, radius, error));
    return spate_take_extreme(context, &(spate_extreme){.clears = true}, &filtered, dst, NULL,
                              error);
}

/* Red, green and blue are filtered together, and so are U and V; luma is filtered alone. */
static spate_status bilateral(const spate_call *call, const spate_image *src,
                              const spate_image *dst, double level_sigma, spate_error *error)
{
    spate_context *context = call->context;
    const spate_format_info *format = spate_format_describe(src->format);
    const spate_filter_layers layers = spate_layers_of(src, dst, call->in[0].is_interlaced);
    const double sigma = sigma_of(call->params);
    if (spate_pixel_samples(format->pixel) == 4) {
        const spate_plane from = spate_image_plane(src, 0), to = spate_image_plane(dst, 0);
        SPATE_TRY(context->backend.copy(context, &from, &to, error)); /* for alpha */
    }
    for (const spate_filter_layer *layer = layers.at; layer < layers.at + layers.count; layer++) {
        int first = layer->channels == 4 && format->extra == 0,
            count = spate_min(layer->channels, 3);
        if (format->yuv && count == 3) {
            const spate_channels luma = spate_channels_of_layer(&layers, layer, first++, 1);
            SPATE_TRY(spate_channels_bilateral(context, &luma, sigma, level_sigma, error));
            count--;
        }
        spate_channels group = spate_channels_of_layer(&layers, layer, first, count);
        if (layer->is_chroma && count == 1) {
            const spate_channels other = spate_channels_of_layer(&layers, ++layer, 0, 1);
            group.src[1] = other.src[0], group.dst[1] = other.dst[0], group.count = 2;
        }
        SPATE_TRY(spate_channels_bilateral(context, &group, sigma, level_sigma, error));
    }
    return SPATE_OK;
}

static spate_status blur_picture(const spate_call *call, const spate_image *src,
                                 const spate_image *dst, spate_error *error)
{
    const spate_blur_params *params = call->params;
    const spate_scale scale = spate_luma_scale(src);
    if (takes_median(params))
        return median(call, src, dst, params->median / 2, error);
    if (is_bilateral(params))
        return bilateral(call, src, dst, params->bilateral * (scale.span << scale.shift) / 255.0,
                         error);

    spate_image blurred = *dst;
    if (params->unsharp > 0)
        SPATE_TRY(spate_frames_reserve(call->context, src, 1, &blurred, error));
    const spate_filter_layers layers = spate_layers_of(src, &blurred, call->in[0].is_interlaced);
    SPATE_TRY(spate_convolve(call->context, &layers, smoothing_of(params, layers.bytes), error));
    return params->unsharp > 0
               ? spate_sharpen(call->context, src, &blurred, dst, params->unsharp, error)
               : SPATE_OK;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_blur_params *params = call->params;
    const spate_view *in = &call->in[0], *out = &call->out;
    if (in->kind == SPATE_PICTURE)
        return blur_picture(call, &in->image, &out->image, error);
    spate_image src, dst;
    if (!is_bilateral(params) && spate_array_as_image(&in->array, in->notes.nodata, &src) &&
        spate_array_as_image(&out->array, NAN, &dst))
        return blur_picture(call, &src, &dst, error);

    spate_channels channels = spate_channels_of_array(&in->array, &out->array, in->notes.nodata);
    if (takes_median(params))
        return spate_channels_median(call->context, &channels, params->median / 2,
                                     params->median / 2, error);
    if (is_bilateral(params))
        return spate_channels_bilateral(call->context, &channels, sigma_of(params),
                                        params->bilateral, error);
    if (params->unsharp > 0)
        channels.other = in->array, channels.amount = params->unsharp;
    return spate_channels_smooth(call->context, &channels,
                                 smoothing_of(params, (int)spate_type_size(in->array.type)), error);
}

static spate_smoothing smoothing_for(const spate_call *call)
{
    const spate_format_info *format = spate_format_describe(call->out.image.format);
    return smoothing_of(call->params, spate_pixel_sample_bytes(format->pixel));
}

/* The bilateral filter is too slow to be worth repeating at the edges of tiles. */
static int reach(const spate_call *call)
{
    return is_bilateral(call->params) ? -1 : smoothing_for(call).radius;
}

static bool stage(spate_graph *graph, const spate_call *call, const spate_graph_picture *in,
                  spate_graph_picture *out)
{
    const spate_blur_params *params = call->params;
    if (takes_median(params)) {
        *out = spate_stage_median(graph, in);
        return params->median == 3 && !spate_format_describe(in->image.format)->alpha;
    }
    *out = spate_stage_convolve(graph, in, smoothing_for(call));
    if (params->unsharp > 0)
        *out = spate_stage_sharpen(graph, in, out, params->unsharp);
    return true;
}

static spate_status check(const spate_view *src, const void *params, spate_error *error)
{
    const int side = ((const spate_blur_params *)params)->median;
    const int most = 2 * SPATE_MAX_RANKED_RADIUS + 1;
    const bool is_picture = src->kind == SPATE_PICTURE;
    SPATE_REQUIRE(side <= most ||
                      (is_picture && spate_format_describe(src->image.format)->depth == 8),
                  error, "median is %d, and must be at most %d for %s", side, most,
                  is_picture ? "a picture of more than 8 bits" : "an array");
    return SPATE_OK;
}

static unsigned more_traits(const void *data)
{
    const spate_blur_params *params = data;
    return params->bilateral > 0 || params->median > 5 ? SPATE_IS_HEAVY : 0;
}

const spate_op spate_blur_op = {
    .name = "blur",
    .title = "Blur",
    .summary = "Gaussian, box, median and bilateral filters, and the unsharp mask",
    .examples = "  spate blur photo.jpg soft.jpg --sigma 1.7\n"
                "  spate blur scans/ clean/ --median 5\n"
                "  spate blur clip.mp4 smooth.mp4 --bilateral 25\n"
                "  spate blur heights.npy sharp.npy --unsharp 0.8 --sigma 3",
    .schema = &spate_blur_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES},
    .traits = SPATE_KEEPS_FORMAT | SPATE_READS_NEIGHBOURS,
    .kernels = SPATE_KERNEL_TABLES(median, "cuda"),
    .run = run,
    .more_traits = more_traits,
    .check = check,
    .reach = reach,
    .stage = stage,
};

spate_status spate_blur(spate_context *context, const spate_image *src, const spate_image *dst,
                        const spate_blur_params *params, spate_error *error)
{
    return spate_op_filter(&spate_blur_op, context, NULL, src, dst, params, NULL, error);
}

spate_status spate_blur_array(spate_context *context, const spate_array *src,
                              const spate_array *dst, const spate_blur_params *params,
                              spate_error *error)
{
    return spate_op_filter_array(&spate_blur_op, context, src, dst, params, NULL, error);
}
