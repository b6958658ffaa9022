/* Works out how each layer is blended. One that the kernels cannot read as it is, because of its
 * size, format or colours, is first resampled into scratch memory. */
#include "ops/composite/composite.h"

#include "ops/composite/options.h"
#include "pixel/image.h"
#include "pixel/resample.h"

typedef struct composition {
    spate_context *context;
    const spate_composite_kernels *kernels;
    spate_composite_params params;
    const spate_image *dst;
    const spate_layer *layers;
    int count;
    bool is_opaque; /* at every step, whether or not dst has alpha */
} composition;

typedef struct placed_layer {
    spate_layer options;
    spate_image image;
    spate_window place, visible;
    bool is_opaque;        /* its image has no alpha that counts */
    spate_image resampled; /* it has no format if there is no need */
    spate_window held;     /* by that: the visible part, in whole pairs of rows if it has fields */
} placed_layer;

/* Reading the layers */

/* The caller's structs may be of an older version, and so smaller. */
static spate_status import_layer(const composition *self, int index, spate_layer *layer,
                                 spate_error *error)
{
    const size_t offset = (size_t)index * self->layers->struct_size;
    return spate_schema_import(&spate_layer_schema, layer, (const char *)self->layers + offset,
                               error);
}

static spate_status check_layer(const composition *self, int index, spate_layer *layer,
                                spate_error *error)
{
    SPATE_TRY(import_layer(self, index, layer, error));
    SPATE_REQUIRE(!layer->reserved, error, "reserved is not 0");
    SPATE_TRY(spate_image_check(layer->image, "its image", error));
    SPATE_REQUIRE(!spate_images_overlap(layer->image, self->dst), error,
                  "its image and dst overlap in memory");
    return SPATE_OK;
}

static placed_layer place_layer(const composition *self, int index)
{
    placed_layer layer = {0};
    import_layer(self, index, &layer.options, NULL);
    layer.image = spate_image_in_usual_gamut(layer.options.image);
    layer.place = spate_layer_place(&layer.options, layer.image.width, layer.image.height);

    const spate_window at = layer.place;
    const int left = spate_max(at.x, 0), top = spate_max(at.y, 0);
    const int width = spate_min(at.x + at.width, self->dst->width) - left;
    const int height = spate_min(at.y + at.height, self->dst->height) - top;
    if (width > 0 && height > 0 && layer.options.alpha > 0)
        layer.visible = (spate_window){left, top, width, height};

    layer.is_opaque = !spate_format_describe(layer.image.format)->alpha;
    if (layer.options.blend == SPATE_OPERATOR_SOURCE &&
        !spate_format_describe(self->dst->format)->alpha)
        layer.is_opaque = true, layer.options.alpha = 1;
    return layer;
}

/* Choosing how each is blended */

static bool is_scaled(const placed_layer *layer)
{
    return layer->place.width != layer->image.width || layer->place.height != layer->image.height;
}

/* Whether a layer at this place covers only whole samples of dst's chroma, and in step with them.
 */
static bool is_on_grid(const spate_image *dst, spate_window at)
{
    const spate_format_info *format = spate_format_describe(dst->format);
    const int right = at.x + at.width, bottom = at.y + at.height;
    return !((at.x | (right < dst->width ? right : 0)) & format->halved_x) &&
           !((at.y | (bottom < dst->height ? bottom : 0)) & format->halved_y);
}

static bool have_same_levels(const spate_image *a, const spate_image *b)
{
    const spate_format_info *first = spate_format_describe(a->format);
    return first->yuv == spate_format_describe(b->format)->yuv &&
           spate_luma_scale(a).span == spate_luma_scale(b).span &&
           (!first->yuv || spate_image_matrix(a) == spate_image_matrix(b));
}

static bool have_same_samples(const spate_image *a, const spate_image *b)
{
    return a->format == b->format && have_same_levels(a, b) &&
           (!spate_format_describe(a->format)->halved_x || a->chroma_site == b->chroma_site);
}

/* The rows after which the fields of every plane are in step again. */
static int field_period(const spate_image *image)
{
    return 2 << spate_format_describe(image->format)->halved_y;
}

/* Whether blending it as it is would put some of one field in the other. */
static bool mixes_fields(const placed_layer *layer, const spate_image *dst)
{
    const int period = field_period(dst);
    return layer->options.is_interlaced &&
           (layer->place.y % period ||
            (period > 2 && (layer->place.x % 2 || !have_same_samples(&layer->image, dst))));
}

/* The kernels make 4:2:0 chroma from neighbouring rows, which would be of both fields. So a layer
 * must bring whole samples of its own. */
static spate_status check_fields(const placed_layer *layer, const spate_image *dst,
                                 spate_error *error)
{
    const spate_window at = layer->visible;
    const int bottom = at.y + at.height;
    if (!layer->options.is_interlaced || at.width == 0)
        return SPATE_OK;
    if (field_period(dst) > 2) {
        SPATE_REQUIRE(!spate_format_describe(layer->image.format)->alpha, error,
                      "it is interlaced and has alpha, which would mix the fields of a 4:2:0 "
                      "output; deinterlace it first, or use a 4:2:2 output");
        SPATE_REQUIRE(is_on_grid(dst, at) && at.y % 4 == 0 &&
                          (bottom % 4 == 0 || bottom == dst->height),
                      error,
                      "it is interlaced, so in a 4:2:0 output xpos and width must be even, and "
                      "ypos and height multiples of 4; or deinterlace it first");
    }
    if (layer->resampled.format) {
        SPATE_TRY(spate_image_check_fields(&layer->image, "its image", error));
        SPATE_REQUIRE(layer->place.height > 1, error, "it is interlaced, and one row is too few");
    }
    return SPATE_OK;
}

/* The matrix of a packed layer is not followed by any clipping, so its colours must be in gamut. */
static bool can_read_packed(const spate_image *image, const spate_image *dst)
{
    const spate_format_info *from = spate_format_describe(image->format);
    const spate_format_info *to = spate_format_describe(dst->format);
    const bool is_full_rgb = !from->yuv && spate_luma_scale(image).black == 0;
    return spate_pixel_samples(from->pixel) == 4 && (from->depth == 8 || to->depth > 8) &&
           (is_full_rgb || (from->yuv && have_same_levels(image, dst)));
}

static spate_image description_of(const spate_image *like, int width, int height)
{
    return (spate_image){like->format,
                         width,
                         height,
                         .range = like->range,
                         .matrix = spate_image_matrix(like),
                         .chroma_site = like->chroma_site,
                         .transfer = like->transfer,
                         .primaries = like->primaries};
}

static void choose_resampling(placed_layer *layer, const spate_image *dst)
{
    const spate_image *image = &layer->image;
    const spate_format_info *to = spate_format_describe(dst->format);
    const bool has_same_light = image->transfer == dst->transfer &&
                                spate_image_primaries(image) == spate_image_primaries(dst);
    if (!is_scaled(layer) && has_same_light && !mixes_fields(layer, dst) &&
        (have_same_samples(image, dst) || can_read_packed(image, dst)))
        return;
    const spate_window part = layer->visible;
    const int period = layer->options.is_interlaced ? field_period(dst) : 1;
    const int above = part.y % period;
    layer->held = (spate_window){part.x, part.y - above, part.width,
                                 spate_divide_up(above + part.height, period) * period};
    layer->resampled = description_of(dst, part.width, layer->held.height);
    const bool has_alpha = spate_format_describe(image->format)->alpha;
    if (to->alpha || (!has_alpha && is_on_grid(dst, part)))
        return;
    layer->resampled.format = to->depth > 8 ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGBA;
    layer->resampled.range = SPATE_RANGE_FULL;
}

/* Checks every layer, and finds the lowest that another does not wholly hide. */
static spate_status survey_layers(composition *self, int *lowest, spate_error *error)
{
    for (int i = 0; i < self->count; i++) {
        spate_layer options;
        spate_error reason;
        if (check_layer(self, i, &options, &reason) != SPATE_OK)
            return SPATE_FAIL(error, reason.status, "layer %d: %.200s", i, reason.message);
        placed_layer layer = place_layer(self, i);
        choose_resampling(&layer, self->dst);
        if (check_fields(&layer, self->dst, &reason) != SPATE_OK)
            return SPATE_FAIL(error, reason.status, "layer %d: %.200s", i, reason.message);
        const bool is_solid = layer.is_opaque && layer.options.alpha == 1;
        if (is_solid && layer.visible.width == self->dst->width &&
            layer.visible.height == self->dst->height)
            *lowest = i, self->is_opaque = true;
        if (options.blend == SPATE_OPERATOR_SOURCE && !is_solid)
            self->is_opaque = false;
    }
    return SPATE_OK;
}

/* The row of the plan's matrix that gives this channel. */
static int matrix_row(const spate_color_view *dst, int channel)
{
    int row = 0;
    for (int other = 0; other < 3; other++)
        row += dst->is_rgb ? dst->positions[other] < dst->positions[channel] : other < channel;
    return row;
}

static void set_matrix(spate_layer_plan *plan, const spate_color_view *from,
                       const spate_color_view *to)
{
    const float per_sample = to->sample_bytes > from->sample_bytes ? 1.0f / 257 : 1;
    const spate_rgb at_zero = spate_color_decode(from, rgb_of(0, 0, 0));
    const float offsets[] = {to->offset.r, to->offset.g, to->offset.b};
    for (int c = 0; c < 3; c++) {
        const spate_rgb k = to->matrix[c];
        const spate_rgb weights = rgb_add(
            rgb_add(rgb_scale(from->matrix[0], k.r), k.g, from->matrix[1]), k.b, from->matrix[2]);
        /* Full-range chroma would otherwise reach half a level past the top, and round up. */
        const float scale = c > 0 && !to->is_rgb ? per_sample * (1 - 1e-5f) : per_sample;
        plan->matrix[matrix_row(to, c)] =
            (spate_rgba){rgb_scale(weights, scale),
                         rintf(rgb_dot_onto(offsets[c], k, at_zero)) + SPATE_LEVEL_BIAS};
    }
}

static spate_layer_kind kind_of(const placed_layer *layer, const spate_image *dst,
                                const spate_color_view *to)
{
    const bool replaces = layer->is_opaque || layer->options.blend == SPATE_OPERATOR_SOURCE;
    if (!replaces || !have_same_samples(&layer->image, dst))
        return SPATE_LAYER_PACKED;
    if (!is_on_grid(dst, layer->place))
        return SPATE_LAYER_SHIFTED;
    return layer->options.alpha == 1 ? SPATE_LAYER_COPIED
           : to->has_alpha           ? SPATE_LAYER_PACKED
                                     : SPATE_LAYER_FADED;
}

static spate_layer_plan plan_layer(const placed_layer *layer, const spate_image *dst,
                                   const spate_color_view *to)
{
    const spate_color_view from = spate_color_reader(&layer->image);
    const spate_window part = layer->visible;
    const float alpha = layer->options.alpha;
    spate_layer_plan plan = {
        .kind = kind_of(layer, dst, to),
        .blend = layer->options.blend,
        .x = layer->place.x,
        .y = layer->place.y,
        .left = part.x,
        .top = part.y,
        .right = part.x + part.width,
        .bottom = part.y + part.height,
        .width = from.width,
        .sample_bytes = from.sample_bytes,
        .is_opaque = layer->is_opaque,
        .opacity = alpha,
        .per_alpha = alpha / (to->sample_bytes == 1 ? 255 : 65535),
        .matrix = {{{1, 0, 0}, SPATE_LEVEL_BIAS},
                   {{0, 1, 0}, SPATE_LEVEL_BIAS},
                   {{0, 0, 1}, SPATE_LEVEL_BIAS}},
        .after = 0.25f,
        .has_same_samples = have_same_samples(&layer->image, dst),
    };
    memcpy(plan.channels, from.channels, sizeof(plan.channels));
    memcpy(plan.positions, from.positions, sizeof(plan.positions));
    if (plan.kind == SPATE_LAYER_PACKED) {
        set_matrix(&plan, &from, to);
        plan.before = to->before, plan.after = to->after;
    }
    return plan;
}

/* The background */

/* The checker has `compositor`'s two levels in any range. */
static spate_rgb background_at(const composition *self, bool is_light)
{
    const spate_scale scale = spate_luma_scale(self->dst);
    const int shift = spate_format_describe(self->dst->format)->depth - 8;
    const float checker =
        (float)(((is_light ? 160 : 80) << shift) - scale.black) / (float)scale.span;
    const float grey = self->params.background == SPATE_BACKGROUND_CHECKER
                           ? checker
                           : (float)(self->params.background == SPATE_BACKGROUND_WHITE);
    return self->params.background_color >= 0 ? rgb_from_hex(self->params.background_color)
                                              : rgb_of(grey, grey, grey);
}

static void plan_background(spate_composite_plan *plan, const composition *self)
{
    const bool is_clear = self->params.background == SPATE_BACKGROUND_TRANSPARENT;
    for (int row = 0; row < 2; row++) {
        spate_image pattern = description_of(self->dst, SPATE_CHECKER_PERIOD, 1);
        for (int plane = 0; plane < 3; plane++)
            pattern.data[plane] = plan->background[row][plane];
        const spate_color_view view = spate_color_writer(&pattern);
        for (int shade = 0; shade < 2; shade++) {
            const spate_rgb color = spate_color_convert(&view, background_at(self, shade != row));
            const float levels[] = {color.r, color.g, color.b,
                                    is_clear && view.has_alpha ? 0 : view.top};
            for (int c = 0; c < 4 && view.channels[c].data; c++) {
                const int count = SPATE_CHECKER_SIDE >> (c ? view.halved_x : 0);
                const uint16_t level =
                    (uint16_t)(spate_color_level(levels[c], view.top) << view.shift);
                for (int x = shade * count; x < (shade + 1) * count; x++)
                    memcpy(spate_channel_at(&view.channels[c], x, 0), &level,
                           (size_t)view.sample_bytes);
            }
        }
    }
}

/* Passes */

/* The layers that one launch blends. */
typedef struct pass {
    placed_layer layers[SPATE_LAYERS_IN_A_PASS];
    int count;
    spate_image dst;
} pass;

static spate_status reserve_resampled(spate_context *context, pass *work, spate_error *error)
{
    size_t offsets[SPATE_LAYERS_IN_A_PASS] = {0}, size = 0;
    for (int i = 0; i < work->count; i++) {
        spate_image *image = &work->layers[i].resampled;
        offsets[i] = size;
        size += image->format ? spate_image_lay_out(image, NULL) : 0;
    }
    /* With room to spare, so that a layer that grows does not allocate for every frame. */
    if (size > context->between.size)
        SPATE_TRY(spate_buffer_reserve(context, &context->between, size + size / 2, error));
    for (int i = 0; i < work->count; i++) {
        spate_image *image = &work->layers[i].resampled;
        image->memory = context->kernel_memory;
        if (image->format)
            spate_image_lay_out(image, (uint8_t *)context->between.data + offsets[i]);
    }
    return SPATE_OK;
}

static spate_status resample(const composition *self, const placed_layer *layer, spate_error *error)
{
    const spate_image *image = &layer->image, *result = &layer->resampled;
    const spate_format_info *format = spate_format_describe(image->format);
    const spate_window at = {layer->place.x - layer->held.x, layer->place.y - layer->held.y,
                             layer->place.width, layer->place.height};
    const spate_recolor recolor =
        spate_recolor_between(image, result, spate_convert_defaults().peak, SPATE_NO_COLOR);
    const bool has_fields = layer->options.is_interlaced;
    const int rows = has_fields ? field_period(image) : 1 << format->halved_y;
    if (!is_scaled(layer) && !(at.x & format->halved_x) && at.y % rows == 0 &&
        result->height - at.y <= image->height && (!has_fields || result->height % rows == 0)) {
        const spate_image part =
            spate_image_part(image, -at.x, -at.y, result->width, result->height);
        return spate_recolor_image(self->context, &part, result, &recolor, has_fields, error);
    }
    spate_geometry geometry = spate_geometry_of((spate_window){0, 0, image->width, image->height},
                                                at, SPATE_RESIZE_STRETCH, 1);
    /* A layer may shrink to nothing as it moves, and that must not stop a stream. */
    geometry.filter = spate_geometry_check(&geometry, NULL) == SPATE_OK ? self->params.filter
                                                                        : SPATE_FILTER_NEAREST;
    return spate_resample(self->context, image, result, &geometry, &recolor, has_fields, error);
}

static spate_status blend(const composition *self, pass *work, spate_error *error)
{
    spate_composite_plan plan = {.dst = spate_color_writer(&work->dst), .count = work->count};
    /* Alpha that stays at its highest can be left alone, like padding. */
    plan.dst.has_alpha &= !self->is_opaque || plan.dst.sample_bytes > 1;
    plan_background(&plan, self);
    for (int i = 0; i < work->count; i++) {
        placed_layer *layer = &work->layers[i];
        if (layer->resampled.format) {
            SPATE_TRY(resample(self, layer, error));
            layer->image = layer->resampled, layer->place = layer->held;
        }
        plan.layers[i] = plan_layer(layer, &work->dst, &plan.dst);
    }
    return self->kernels->run(self->context, &plan, error);
}

static spate_status run_pass(const composition *self, pass *work, spate_error *error)
{
    spate_context *context = self->context;
    SPATE_TRY(reserve_resampled(context, work, error));
    spate_bindings bindings;
    bindings.count = 0;
    for (int i = 0; i < work->count; i++)
        spate_bind_image(&bindings, &work->layers[i].image, SPATE_MAX_PLANES, SPATE_READ);
    spate_bind_image(&bindings, &work->dst, SPATE_MAX_PLANES, SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    return context->backend.end(context, blend(self, work, error), error);
}

/* Blends a full pass into memory that kernels can reach, which is the next one's lowest layer. */
static spate_status flatten(const composition *self, pass *work, spate_error *error)
{
    spate_context *context = self->context;
    spate_image canvas = *self->dst;
    if (canvas.memory != context->kernel_memory) {
        void *data = NULL;
        SPATE_TRY(spate_history_state(context, NULL, 0, spate_image_lay_out(&canvas, NULL), &data,
                                      &(bool){false}, error));
        spate_image_lay_out(&canvas, data);
        canvas.memory = context->kernel_memory;
    }
    work->dst = canvas;
    SPATE_TRY(run_pass(self, work, error));

    const spate_window whole = {0, 0, canvas.width, canvas.height};
    work->layers[0] = (placed_layer){spate_layer_defaults(), canvas, whole, whole};
    work->layers[0].options.blend = SPATE_OPERATOR_SOURCE;
    work->count = 1;
    return SPATE_OK;
}

spate_status spate_composite(spate_context *context, const spate_layer *layers, int count,
                             const spate_image *dst, const spate_composite_params *params,
                             spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(composite, "cuda");
    composition self = {context, .layers = layers, .count = count};
    SPATE_TRY(spate_schema_import(&spate_composite_schema, &self.params, params, error));
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(count >= 0, error, "count is %d, which is negative", count);
    SPATE_REQUIRE(layers || count == 0, error, "layers is NULL");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    const spate_image target = spate_image_in_usual_gamut(dst);
    self.dst = dst = &target;
    self.is_opaque = self.params.background != SPATE_BACKGROUND_TRANSPARENT;
    int lowest = 0;
    SPATE_TRY(survey_layers(&self, &lowest, error));
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&self.kernels, error));

    pass work;
    work.count = 0;
    for (int i = lowest; i < count; i++) {
        placed_layer layer = place_layer(&self, i);
        if (layer.visible.width == 0)
            continue;
        if (work.count == SPATE_LAYERS_IN_A_PASS)
            SPATE_TRY(flatten(&self, &work, error));
        choose_resampling(&layer, dst);
        work.layers[work.count++] = layer;
    }
    work.dst = *dst;
    return run_pass(&self, &work, error);
}
