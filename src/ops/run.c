#include "ops/run.h"

#include "pixel/binding.h"
#include "pixel/color.h"
#include "pixel/image.h"

/* A call with its own copy of all that binding changes. */
typedef struct invocation {
    spate_call call;
    unsigned traits;
    spate_any_params params;
    spate_image stills[SPATE_MAX_STILLS];
    int still_count;
    spate_array grid; /* of an array option, of which there is at most one */
} invocation;

/* The format that loses least of `wanted`: colour counts most, then alpha, then depth. */
static spate_format nearest_format(uint32_t accepts, spate_format wanted)
{
    const spate_format_info *from = spate_format_describe(wanted);
    spate_format best = wanted;
    int lowest = INT32_MAX;
    for (spate_format each = SPATE_FORMAT_GRAY8; spate_format_describe(each); each++) {
        const spate_format_info *to = spate_format_describe(each);
        const int cost = 8 * (wanted > SPATE_FORMAT_GRAY16 && each <= SPATE_FORMAT_GRAY16) +
                         4 * (from->alpha && !to->alpha) + 2 * (to->depth < from->depth) +
                         (each != wanted);
        if (accepts & SPATE_BIT(each) && cost < lowest)
            best = each, lowest = cost;
    }
    return best;
}

static spate_format output_format(const spate_view *first, unsigned traits)
{
    if (first->kind != SPATE_PICTURE)
        return SPATE_FORMAT_RGBA;
    const spate_format_info *format = spate_format_describe(first->image.format);
    const bool is_grey = first->image.format <= SPATE_FORMAT_GRAY16;
    if ((traits & SPATE_MAKES_ALPHA && !format->alpha) || (traits & SPATE_MAKES_COLOR && is_grey))
        return format->depth > 8 ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGBA;
    return first->image.format;
}

/* What the port holds in a call whose first input is `first`. */
static spate_port port_for(const spate_port *port, const spate_view *first)
{
    const bool takes_array = port->types && first->kind == SPATE_ARRAY;
    return takes_array ? (spate_port){port->name, SPATE_ARRAY, port->types} : *port;
}

spate_view spate_op_output(const spate_op *op, const spate_view *first, const void *params)
{
    const spate_port port = port_for(&op->output, first);
    const unsigned traits = spate_op_traits(op, params);
    spate_view out = {port.kind, .width = first->width, .height = first->height,
                      .pixel_aspect = first->pixel_aspect};
    if (port.kind == SPATE_PICTURE) {
        out.image.format = nearest_format(port.accepts, output_format(first, traits));
    } else {
        const bool keeps_type = first->kind == SPATE_ARRAY && !(traits & SPATE_MAKES_GREY);
        out.array.type = keeps_type ? first->array.type : SPATE_TYPE_FLOAT32;
        if (!(port.accepts & SPATE_BIT(out.array.type)))
            out.array.type = (spate_type)__builtin_ctz(port.accepts);
    }
    /* Never empty, so that a call is made and check() can say what is wrong. */
    if (op->shape) {
        op->shape(&out, first, params);
        out.width = spate_max(out.width, 1), out.height = spate_max(out.height, 1);
    }
    if (op->colors && port.kind == SPATE_PICTURE)
        op->colors(&out.image, &first->image, params);
    return port.kind == SPATE_PICTURE ? out : spate_view_of_array(&out.array, port.kind);
}

static int rounded_side(double length, int unit)
{
    return unit * (int)fmin(fmax(round(length / unit), 1), 2.0 * SPATE_MAX_SIDE);
}

spate_size spate_size_like(spate_size wanted, spate_size picture, double aspect,
                           const spate_view *out)
{
    const int unit =
        1 + (out->kind == SPATE_PICTURE && spate_format_describe(out->image.format)->halved_x);
    const double shape = aspect * picture.width / picture.height;
    if (!wanted.width && !wanted.height)
        return picture;
    return (spate_size){wanted.width ? wanted.width : rounded_side(wanted.height * shape, unit),
                        wanted.height ? wanted.height : rounded_side(wanted.width / shape, unit)};
}

static spate_status check_port(const spate_op *op, const spate_port *port, const spate_view *view,
                               spate_error *error)
{
    SPATE_REQUIRE(view->kind != SPATE_NOTHING, error, "%s is NULL", port->name);
    const bool is_picture = port->kind == SPATE_PICTURE;
    SPATE_REQUIRE((view->kind == SPATE_PICTURE) == is_picture, error, "%s must be %s", port->name,
                  is_picture ? "a picture" : "an array");
    SPATE_TRY(is_picture ? spate_image_check(&view->image, port->name, error)
                         : spate_array_check(&view->array, port->name, error));
    SPATE_REQUIRE(port->accepts & SPATE_BIT(view->format_or_type), error,
                  "%s is %s, which %s does not take", port->name,
                  is_picture ? spate_format_describe(view->image.format)->name
                             : spate_type_name(view->array.type),
                  op->name);
    return SPATE_OK;
}

static int plane_count(const spate_view *view)
{
    return view->kind == SPATE_PICTURE ? spate_format_describe(view->image.format)->planes
                                       : view->kind != SPATE_NOTHING;
}

static spate_plane plane_of(const spate_view *view, int index)
{
    return view->kind == SPATE_PICTURE ? spate_image_plane(&view->image, index)
                                       : spate_array_plane(&view->array);
}

static spate_status check_beside_output(const spate_op *op, const spate_view *in, const char *name,
                                        const spate_view *out, spate_error *error)
{
    SPATE_REQUIRE(op->shape || (in->width == out->width && in->height == out->height), error,
                  "%s is %dx%d but %s is %dx%d", name, in->width, in->height,
                  name == op->inputs[0].name ? op->output.name : "the first input", out->width,
                  out->height);
    for (int i = 0; i < plane_count(in); i++)
        for (int j = 0; j < plane_count(out); j++)
            SPATE_REQUIRE(!spate_planes_overlap(plane_of(in, i), plane_of(out, j)), error,
                          "%s and %s overlap in memory", name, op->output.name);
    return SPATE_OK;
}

static spate_status check_output(const spate_op *op, const invocation *self, spate_error *error)
{
    const spate_view *first = &self->call.in[0], *out = &self->call.out;
    if (self->traits & SPATE_KEEPS_FORMAT && first->kind == SPATE_ARRAY) {
        SPATE_REQUIRE(first->array.type == out->array.type, error, "src is %s but dst is %s",
                      spate_type_name(first->array.type), spate_type_name(out->array.type));
    } else if (self->traits & SPATE_KEEPS_FORMAT) {
        SPATE_TRY(spate_image_check_same_format(&first->image, &out->image, error));
        SPATE_REQUIRE(spate_luma_scale(&first->image).span == spate_luma_scale(&out->image).span,
                      error, "src and dst differ in range");
        SPATE_REQUIRE(!op->shape || !spate_format_describe(out->image.format)->yuv ||
                          spate_image_matrix(&first->image) == spate_image_matrix(&out->image),
                      error, "src and dst differ in matrix, whose default goes by the height");
    }
    if (!op->shape || self->traits & SPATE_TAKES_ANY_SIZE)
        return SPATE_OK;
    const spate_view wanted = spate_op_output(op, first, &self->params);
    SPATE_REQUIRE(out->width == wanted.width && out->height == wanted.height, error,
                  "%s is %dx%d, and must be %dx%d", op->output.name, out->width, out->height,
                  wanted.width, wanted.height);
    return SPATE_OK;
}

static spate_status check_views(const spate_op *op, const invocation *self, spate_error *error)
{
    const spate_call *call = &self->call;
    const spate_view *first = &call->in[0];
    const bool takes_windows = self->traits & SPATE_READS_WINDOWS;
    SPATE_REQUIRE(takes_windows || (spate_view_is_first(first) && spate_view_is_last(first)), error,
                  "the array comes in windows, and %s needs it whole", op->name);
    const bool has_output = spate_view_is_last(first);
    const spate_port output = port_for(&op->output, first);
    if (has_output)
        SPATE_TRY(check_port(op, &output, &call->out, error));
    for (int i = 0; i < spate_op_inputs(op); i++) {
        const spate_port input = port_for(&op->inputs[i], first);
        SPATE_TRY(check_port(op, &input, &call->in[i], error));
        SPATE_TRY(check_beside_output(op, &call->in[i], op->inputs[i].name, &call->out, error));
        SPATE_REQUIRE(first->kind != SPATE_PICTURE || call->in[i].kind != SPATE_PICTURE ||
                          call->in[i].image.transfer == first->image.transfer,
                      error, "%s and the first input are not both SDR, both PQ or both HLG",
                      op->inputs[i].name);
    }
    if (op->check)
        SPATE_TRY(op->check(first, &self->params, error));
    return has_output ? check_output(op, self, error) : SPATE_OK;
}

/* Points each image or array option that is in use at a copy of its description. */
static spate_status take_stills(const spate_op *op, invocation *self, spate_error *error)
{
    for (const spate_option *option = op->schema->options; option->name; option++) {
        const spate_array **array = spate_option_array(option, &self->params);
        if (option->type == SPATE_OPTION_ARRAY && *array) {
            SPATE_TRY(spate_array_check(*array, option->name, error));
            self->grid = **array;
            *array = &self->grid;
        }
        const spate_image **image = spate_option_image(option, &self->params);
        if (option->type != SPATE_OPTION_IMAGE || !*image)
            continue;
        if (!spate_option_applies(op->schema, option, &self->params)) {
            *image = NULL;
            continue;
        }
        const spate_view still = spate_view_of_image(*image);
        SPATE_TRY(spate_image_check(*image, option->name, error));
        if (option->fit != SPATE_FIT_ANY)
            SPATE_TRY(check_beside_output(op, &still, option->name, &self->call.out, error));
        self->stills[self->still_count] = **image;
        *image = &self->stills[self->still_count++];
    }
    return SPATE_OK;
}

static void bind_view(spate_bindings *bindings, spate_view *view, int planes, spate_access access)
{
    if (view->kind == SPATE_PICTURE) {
        spate_bind_image(bindings, &view->image, planes, access);
    } else if (view->kind != SPATE_NOTHING) {
        spate_bind_array(bindings, &view->array, access);
        spate_bind_bytes(bindings, &view->notes.statistics, sizeof(spate_statistics),
                         view->notes.statistics_memory, SPATE_READ);
    }
}

static spate_status begin(const spate_op *op, invocation *self, spate_error *error)
{
    spate_call *call = &self->call;
    spate_bindings bindings;
    bindings.count = 0;
    for (int i = 0; i < spate_op_inputs(op); i++)
        bind_view(&bindings, &call->in[i], self->traits & SPATE_READS_LUMA ? 1 : SPATE_MAX_PLANES,
                  SPATE_READ);
    for (int i = 0; i < self->still_count; i++)
        spate_bind_image(&bindings, &self->stills[i], SPATE_MAX_PLANES, SPATE_READ);
    spate_bind_array(&bindings, &self->grid, SPATE_READ);
    bind_view(&bindings, &call->out, SPATE_MAX_PLANES, SPATE_WRITE);
    spate_bind_bytes(&bindings, &call->report, op->report_size, call->report_memory, SPATE_WRITE);
    return spate_bindings_begin(&bindings, call->context, error);
}

/* In interlaced 4:2:0 the rows of chroma alternate between the fields too, if there is an even
 * number of them. */
static bool needs_fields(const spate_call *call)
{
    if (!call->in[0].is_interlaced || call->out.height % 4)
        return false;
    bool halves_rows = spate_format_describe(call->out.image.format)->halved_y;
    for (int i = 0; i < SPATE_MAX_INPUTS && call->in[i].kind == SPATE_PICTURE; i++) {
        if (call->in[i].height != call->out.height)
            return false;
        halves_rows |= spate_format_describe(call->in[i].image.format)->halved_y;
    }
    return halves_rows;
}

static spate_status run_fields(const spate_op *op, invocation *self, spate_error *error)
{
    const invocation frame = *self;
    for (int field = 0; field < 2; field++) {
        for (int i = 0; i < spate_op_inputs(op); i++)
            self->call.in[i].image = spate_image_field(&frame.call.in[i].image, field);
        for (int i = 0; i < self->still_count; i++)
            self->stills[i] = spate_image_field(&frame.stills[i], field);
        self->call.out.image = spate_image_field(&frame.call.out.image, field);
        self->call.field = field + 1;
        SPATE_TRY(op->run(&self->call, error));
    }
    return SPATE_OK;
}

/* Copies a window to its place in the history's array. After the last, the view is of the whole. */
static spate_status gather(const spate_call *call, spate_view *view, spate_error *error)
{
    spate_context *context = call->context;
    spate_array_notes *notes = &view->notes;
    spate_array whole =
        spate_array_tight(view->array.type, notes->whole_width, notes->whole_height, NULL);
    SPATE_TRY(spate_check_size(whole.width, whole.height, "the whole array", error));
    const size_t size = (size_t)whole.stride * (size_t)whole.height;
    const uint64_t signature = (uint64_t)whole.width << 44 | (uint64_t)whole.height << 24 |
                               (uint64_t)notes->bands << 8 | whole.type;
    bool has_past = false;
    SPATE_TRY(spate_history_state(context, call->history, signature,
                                  size * (size_t)spate_max(notes->bands, 1), &whole.data, &has_past,
                                  error));
    SPATE_REQUIRE(has_past || spate_view_is_first(view), error, "the first window is missing");
    whole.data = (uint8_t *)whole.data + size * (size_t)notes->band;
    whole.memory = context->kernel_memory;

    spate_plane planes[2] = {spate_array_plane(&view->array)};
    planes[1] = (spate_plane){(uint8_t *)spate_array_row(&whole, notes->y) +
                                  spate_type_size(whole.type) * notes->x,
                              whole.stride,
                              planes[0].row_bytes,
                              view->height,
                              whole.memory,
                              SPATE_WRITE};
    SPATE_TRY(context->backend.begin(context, planes, 2, error));
    if (spate_view_is_last(view))
        view->array = whole, notes->x = notes->y = 0;
    return context->backend.end(
        context, context->backend.copy(context, &planes[0], &planes[1], error), error);
}

spate_status spate_op_run(const spate_op *op, const spate_call *call, spate_error *error)
{
    invocation self = {*call};
    spate_context *context = call->context;
    SPATE_TRY(spate_schema_import(op->schema, &self.params, call->params, error));
    SPATE_REQUIRE(context, error, "context is NULL");
    self.call.params = &self.params;
    self.traits = spate_op_traits(op, &self.params);
    spate_view *first = &self.call.in[0];
    if (op->inputs[0].types && !(spate_view_is_first(first) && spate_view_is_last(first))) {
        SPATE_TRY(gather(call, first, error));
        if (!spate_view_is_last(first))
            return SPATE_OK;
    }
    SPATE_TRY(check_views(op, &self, error));
    SPATE_TRY(take_stills(op, &self, error));
    SPATE_TRY(spate_kernels_find(context, &op->kernels, &self.call.kernels, error));

    SPATE_TRY(begin(op, &self, error));
    const spate_status status = self.traits & SPATE_READS_FIELDS && needs_fields(&self.call)
                                    ? run_fields(op, &self, error)
                                    : op->run(&self.call, error);
    return context->backend.end(context, status, error);
}

spate_status spate_op_check(const spate_op *op, const spate_call *call, spate_error *error)
{
    invocation self = {*call, spate_op_traits(op, call->params)};
    memcpy(&self.params, call->params, op->schema->size);
    return check_views(op, &self, error);
}

spate_status spate_op_filter(const spate_op *op, spate_context *context, spate_history *history,
                             const spate_image *src, const spate_image *dst, const void *params,
                             void *report, spate_error *error)
{
    const spate_call call = {
        context, history, params, {spate_view_of_image(src)}, spate_view_of_image(dst), report,
    };
    return spate_op_run(op, &call, error);
}

spate_status spate_op_filter_array(const spate_op *op, spate_context *context,
                                   const spate_array *src, const spate_array *dst,
                                   const void *params, void *report, spate_error *error)
{
    const spate_call call = {
        context,
        NULL,
        params,
        {spate_view_of_array(src, SPATE_ARRAY)},
        spate_view_of_array(dst, SPATE_ARRAY),
        report,
    };
    SPATE_REQUIRE(src, error, "%s is NULL", op->inputs[0].name);
    return spate_op_run(op, &call, error);
}

static spate_status run_point(const spate_call *call, const void *plan, int field,
                              spate_error *error)
{
    const spate_image *dst = &call->out.image;
    spate_image part = field ? spate_image_field(dst, field - 1) : *dst;
    spate_color_io io = {.dst = spate_color_writer(&part), .field = field};
    for (int i = 0; i < SPATE_MAX_INPUTS && call->in[i].kind == SPATE_PICTURE; i++) {
        part = field ? spate_image_field(&call->in[i].image, field - 1) : call->in[i].image;
        io.src[i] = spate_color_reader(&part);
    }
    return ((const spate_point_kernels *)call->kernels)->run(call->context, &io, plan, error);
}

spate_status spate_op_run_point(const spate_call *call, const void *plan, spate_error *error)
{
    if (!needs_fields(call))
        return run_point(call, plan, 0, error);
    SPATE_TRY(run_point(call, plan, 1, error));
    return run_point(call, plan, 2, error);
}
