#include "ops/filters/channels.h"

#include "core/context.h"

typedef struct job {
    spate_context *context;
    const spate_channels_kernels *kernels;
    int width, height;
    spate_channels_plan plan;
} job;

spate_channels spate_channels_of_array(const spate_array *src, const spate_array *dst,
                                       double nodata)
{
    /* As the samples have it. */
    if (src->type == SPATE_TYPE_FLOAT32)
        nodata = (float)nodata;
    return (spate_channels){{*src}, {*dst}, 1, .nodata = nodata, .hole = nodata};
}

static spate_array channel_of(const spate_filter_layers *layers, const spate_filter_layer *layer,
                              const uint8_t *data, ptrdiff_t stride, int channel)
{
    return (spate_array){
        .type = layers->bytes == 1 ? SPATE_TYPE_UINT8 : SPATE_TYPE_UINT16,
        .width = layer->width,
        .height = layer->height,
        .data =
            (uint8_t *)data + (ptrdiff_t)(channel * layers->spacing + layer->first) * layers->bytes,
        .stride = stride,
        .step = layer->channels * layers->spacing,
    };
}

spate_channels spate_channels_of_layer(const spate_filter_layers *layers,
                                       const spate_filter_layer *layer, int first, int count)
{
    spate_channels channels = {
        .count = count,
        .nodata = NAN,
        .shift = layers->shift,
        .scale_x = layer->scale_x,
        .scale_y = layer->scale_y,
        .repeats_last = spate_layer_repeats_last(layers, layer),
    };
    channels.hole =
        (double)(layers->blank >> 8 * layers->bytes * first & ((1u << 8 * layers->bytes) - 1));
    for (int i = 0; i < count; i++) {
        channels.src[i] = channel_of(layers, layer, layer->src, layer->src_stride, first + i);
        channels.dst[i] = channel_of(layers, layer, layer->dst, layer->dst_stride, first + i);
    }
    if (layers->alpha >= 0 && first != layers->alpha)
        channels.alpha = channel_of(layers, layer, layer->src, layer->src_stride, layers->alpha);
    return channels;
}

bool spate_array_as_image(const spate_array *array, double nodata, spate_image *image)
{
    *image = (spate_image){
        array->type == SPATE_TYPE_UINT8 ? SPATE_FORMAT_GRAY8 : SPATE_FORMAT_GRAY16,
        array->width,
        array->height,
        array->memory,
        {array->data},
        {array->stride},
    };
    return (array->type == SPATE_TYPE_UINT8 || array->type == SPATE_TYPE_UINT16) &&
           array->step <= 1 && isnan(nodata);
}

static bool may_have_holes(const spate_channels *channels)
{
    const spate_type type = channels->src[0].type;
    return channels->alpha.data || !isnan(channels->nodata) || type == SPATE_TYPE_FLOAT16 ||
           type == SPATE_TYPE_FLOAT32 || type == SPATE_TYPE_FLOAT64;
}

static bool needs_doubles(const spate_channels *channels)
{
    return channels->src[0].type == SPATE_TYPE_FLOAT64 || channels->src[0].type == SPATE_TYPE_INT32;
}

/* Finds the kernels and `count` planes, and fills the first ones. */
static spate_status begin(job *self, int count, spate_error *error)
{
    static const spate_kernel_tables floats = SPATE_KERNEL_TABLES(channels_float, "cuda");
    static const spate_kernel_tables doubles = SPATE_KERNEL_TABLES(channels_double, "cuda");
    spate_channels_plan *plan = &self->plan;
    const spate_array *src = &plan->channels.src[0];
    const bool is_double = needs_doubles(&plan->channels);
    SPATE_TRY(spate_kernels_find(self->context, is_double ? &doubles : &floats,
                                 (const void **)&self->kernels, error));

    self->width = src->width;
    self->height = src->height;
    const int columns = src->width + 2 * plan->radius_x, rows = src->height + 2 * plan->radius_y;
    plan->pitch = (int)spate_align((size_t)columns, SPATE_CHANNEL_LANES) + SPATE_CHANNEL_LANES;
    if ((int64_t)plan->pitch * rows > INT32_MAX)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "with its borders it is past the limit of 2^31 samples");
    const size_t size = (is_double ? 8 : 4) * (size_t)plan->pitch * (size_t)rows;
    SPATE_TRY(spate_buffer_divide(self->context, &self->context->scratch, count,
                                  (size_t[]){size, size, size, size}, plan->planes, error));
    return self->kernels->pad(self->context, plan, plan->pitch, rows, error);
}

static spate_status run(const job *self, spate_each_fn *kernel, spate_error *error)
{
    return kernel(self->context, &self->plan, self->width, self->height, error);
}

static int set_weights(spate_channels_plan *plan, const spate_smoothing *smoothing, int scale)
{
    double weights[SPATE_MAX_RADIUS + 1];
    const int radius = spate_smoothing_weights(smoothing, scale, weights);
    for (int i = 0; i <= radius; i++) {
        /* A box sums integers exactly, and divides once. */
        const double weight = smoothing->sigma == 0 ? 1 : weights[i];
        if (needs_doubles(&plan->channels))
            plan->smooth.weights.doubles[i] = weight;
        else
            plan->smooth.weights.floats[i] = (float)weight;
    }
    return radius;
}

spate_status spate_channels_smooth(spate_context *context, const spate_channels *channels,
                                   spate_smoothing smoothing, spate_error *error)
{
    job self = {context, .plan = {*channels, .border = smoothing.border, .sense = 1}};
    spate_channels_plan *plan = &self.plan;
    plan->weighs = may_have_holes(channels);
    plan->radius_y = set_weights(plan, &smoothing, channels->scale_y);
    plan->radius_x = set_weights(plan, &smoothing, channels->scale_x);
    plan->smooth.total =
        smoothing.sigma == 0 ? (2 * plan->radius_x + 1) * (2 * plan->radius_y + 1) : 1;
    SPATE_TRY(begin(&self, plan->weighs ? 4 : 2, error));
    SPATE_TRY(self.kernels->smooth_across(context, plan, self.width,
                                          self.height + 2 * plan->radius_y, error));
    set_weights(plan, &smoothing, channels->scale_y);
    return run(&self, self.kernels->smooth_down, error);
}

/* Any row of the shape is two overlapping spans of a power of two. */
spate_status spate_channels_extreme(spate_context *context, const spate_channels *channels,
                                    const spate_shape *shape, bool is_max, spate_error *error)
{
    job self = {context,
                .plan = {*channels, shape->radius, shape->heights[0], .border = SPATE_BORDER_REPEAT,
                         .absent = -INFINITY, .sense = is_max ? 1 : -1}};
    spate_channels_plan *plan = &self.plan;
    for (int dx = 0; dx <= shape->radius; dx++)
        memset(plan->extreme.widths, dx, (size_t)shape->heights[dx] + 1);
    SPATE_TRY(begin(&self, 3, error));

    const int narrowest = 2 * plan->extreme.widths[plan->radius_y] + 1;
    for (int span = 1;; span *= 2) {
        plan->extreme.span = span;
        plan->extreme.is_first = span <= narrowest;
        plan->extreme.is_last = 2 * span > 2 * shape->radius + 1;
        if (2 * span > narrowest)
            SPATE_TRY(run(&self, self.kernels->gather_extreme, error));
        if (plan->extreme.is_last)
            return SPATE_OK;
        SPATE_TRY(self.kernels->double_span(context, plan, self.width + 2 * shape->radius - span,
                                            self.height + 2 * plan->radius_y, error));
        void *doubled = plan->planes[1];
        plan->planes[1] = plan->planes[0];
        plan->planes[0] = doubled;
    }
}

spate_status spate_channels_median(spate_context *context, const spate_channels *channels,
                                   int radius_x, int radius_y, spate_error *error)
{
    job self = {context, .plan = {*channels, radius_x, radius_y, .border = SPATE_BORDER_REPEAT,
                                  .absent = NAN, .sense = 1}};
    const bool is_small = radius_x == radius_y && (radius_x == 1 || radius_x == 2);
    SPATE_TRY(begin(&self, is_small ? 1 : 2, error));
    if (is_small)
        return run(&self, radius_x == 1 ? self.kernels->median_3 : self.kernels->median_5, error);

    const int side = spate_max(2 * spate_max(radius_x, radius_y), 16);
    self.plan.median.side = side;
    self.plan.median.room =
        512 * spate_divide_up((side + 2 * radius_x) * (side + 2 * radius_y), 512);
    SPATE_TRY(run(&self, self.kernels->median_by_ranks, error));
    return run(&self, self.kernels->store, error);
}

spate_status spate_channels_bilateral(spate_context *context, const spate_channels *channels,
                                      double sigma, double level_sigma, spate_error *error)
{
    const int radius = spate_max((int)lrint(1.5 * sigma), 1);
    job self = {context, .plan = {*channels, radius >> channels->scale_x,
                                  radius >> channels->scale_y, .sense = 1}};
    spate_channels_plan *plan = &self.plan;
    plan->weighs = may_have_holes(channels);
    plan->bilateral.radius = radius;
    plan->bilateral.per_distance = (float)fmax(-0.5 * M_LOG2E / (sigma * sigma), -1e3);
    plan->bilateral.per_level = (float)fmin(sqrt(0.5 * M_LOG2E) / level_sigma, 1e38);
    SPATE_TRY(begin(&self, channels->count + plan->weighs, error));
    return run(&self, self.kernels->bilateral, error);
}
