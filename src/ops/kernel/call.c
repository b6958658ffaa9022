/* One call: gives kernel() its arrays, runs it, and takes its output and results. */
#include "core/program.h"
#include "ops/kernel/kernel.h"
#include "ops/kernel/samples.h"
#include "ops/run.h"
#include "pixel/image.h"

_Static_assert(SPATE_KERNEL_MAX_RESULTS == C_MAX_PARAMETERS, "a report has every parameter");

typedef struct job {
    const spate_call *call;
    const spate_samples_kernels *kernels;
    const spate_kernel *kernel;
    spate_kernel_arguments arguments;
    spate_loop loop;
    bool reads_directly, writes_directly; /* the call's own memory */
} job;

static spate_plane plane_of(const job *self, const c_parameter *array)
{
    const int *sides = self->arguments.sides[array->slot];
    const size_t row = (size_t)sides[1] * (size_t)sides[2] * (size_t)array->symbol->type.size;
    return (spate_plane){self->loop.arrays[array->slot],     (ptrdiff_t)row, row, sides[0],
                         self->call->context->kernel_memory, SPATE_WRITE};
}

/* The view's own memory if it is laid out as the array is, and otherwise NULL. */
static void *memory_of(const job *self, const spate_view *view, const c_parameter *array)
{
    static const spate_format formats[] = {
        [1] = SPATE_FORMAT_GRAY8, [3] = SPATE_FORMAT_RGB, [4] = SPATE_FORMAT_RGBA};
    const spate_type type = spate_kernel_type_of(array);
    const bool is_picture = view->kind == SPATE_PICTURE;
    const bool is_alike =
        is_picture ? type == SPATE_TYPE_UINT8 && view->image.range != SPATE_RANGE_LIMITED &&
                         view->image.format == formats[spate_kernel_channels(array)]
                   : view->array.type == type && view->array.step <= 1 && isnan(view->notes.nodata);
    const spate_plane own =
        is_picture ? spate_image_plane(&view->image, 0) : spate_array_plane(&view->array);
    return is_alike && own.stride == plane_of(self, array).stride &&
                   (uintptr_t)own.data % SPATE_LOOP_ALIGNMENT == 0
               ? own.data
               : NULL;
}

static spate_status reserve(job *self, spate_error *error)
{
    const c_source *source = &self->kernel->source;
    spate_context *context = self->call->context;
    void *in = memory_of(self, &self->call->in[0], source->in);
    void *out = memory_of(self, &self->call->out, source->out);
    size_t sizes[SPATE_LOOP_ARRAYS + 1] = {[SPATE_LOOP_ARRAYS] = sizeof(uint64_t) *
                                                                 SPATE_LOOP_REDUCTIONS *
                                                                 SPATE_KERNEL_REDUCING_BLOCKS};
    for (int i = 0; i < source->parameter_count; i++) {
        const c_parameter *each = &source->parameters[i];
        if (each->role != C_ARRAY)
            continue;
        const spate_plane plane = plane_of(self, each);
        self->loop.columns[each->slot] = self->arguments.sides[each->slot][1];
        if (!(each == source->in && in) && !(each == source->out && out))
            sizes[each->slot] = plane.row_bytes * (size_t)plane.rows;
    }
    void *parts[SPATE_LOOP_ARRAYS + 1];
    SPATE_TRY(spate_buffer_divide(context, &context->between, SPATE_LOOP_ARRAYS + 1, sizes, parts,
                                  error));
    memcpy(self->loop.arrays, parts, sizeof(self->loop.arrays));
    self->loop.partials = parts[SPATE_LOOP_ARRAYS];
    if ((self->reads_directly = in))
        self->loop.arrays[source->in->slot] = in;
    if ((self->writes_directly = out))
        self->loop.arrays[source->out->slot] = out;
    return SPATE_OK;
}

static spate_array array_of(const job *self, const c_parameter *array)
{
    const int *sides = self->arguments.sides[array->slot];
    return spate_array_tight(spate_kernel_type_of(array), sides[1] * sides[2], sides[0],
                             self->loop.arrays[array->slot]);
}

static spate_samples_plan samples_of(const job *self, const c_parameter *array)
{
    const spate_plane plane = plane_of(self, array);
    return (spate_samples_plan){.data = plane.data,
                                .stride = plane.stride,
                                .channels = spate_kernel_channels(array),
                                .has_bytes = array->symbol->type.size == 1};
}

/* In interlaced 4:2:0 the rows of chroma alternate between the fields too. */
static int field_count(const job *self, const spate_image *image)
{
    return 1 + (self->call->in[0].is_interlaced && image->height % 4 == 0 &&
                spate_format_describe(image->format)->halved_y);
}

static spate_status read_input(const job *self, spate_error *error)
{
    spate_context *context = self->call->context;
    const spate_view *src = &self->call->in[0];
    const c_parameter *in = self->kernel->source.in;
    if (src->kind == SPATE_ARRAY) {
        const double nodata = src->notes.nodata;
        const spate_samples_copy plan = {src->array, array_of(self, in),
                                         src->array.type == SPATE_TYPE_FLOAT32 ? (float)nodata
                                                                               : nodata};
        return self->kernels->copy(context, &plan, src->width, src->height, error);
    }
    const int fields = field_count(self, &src->image);
    for (int field = 0; field < fields; field++) {
        const spate_image part = fields > 1 ? spate_image_field(&src->image, field) : src->image;
        spate_samples_plan plan = samples_of(self, in);
        plan.src = spate_color_reader(&part);
        plan.data += field * plan.stride;
        plan.stride *= fields;
        SPATE_TRY(self->kernels->unpack(context, &plan, part.width, part.height, error));
    }
    return SPATE_OK;
}

static spate_status refuse_nan(const job *self, spate_error *error)
{
    const spate_plane plane = plane_of(self, self->kernel->source.out);
    const size_t total = plane.row_bytes * (size_t)plane.rows;
    float part[16384];
    for (size_t done = 0; done < total; done += sizeof(part)) {
        const size_t size = total - done < sizeof(part) ? total - done : sizeof(part);
        SPATE_TRY(self->kernels->fetch(self->call->context, part,
                                       (const uint8_t *)plane.data + done, size, error));
        for (size_t i = 0; i < size / sizeof(*part); i++)
            SPATE_REQUIRE(
                !isnan(part[i]), error,
                "kernel() gives NaN, which would become data; " SPATE_KERNEL_RASTER_ADVICE);
    }
    return SPATE_OK;
}

static spate_status write_output(const job *self, spate_error *error)
{
    spate_context *context = self->call->context;
    const spate_view *dst = &self->call->out;
    const c_parameter *out = self->kernel->source.out;
    if (dst->kind == SPATE_ARRAY)
        return self->kernels->copy(context,
                                   &(spate_samples_copy){array_of(self, out), dst->array, NAN},
                                   dst->width, dst->height, error);
    spate_samples_plan plan = samples_of(self, out);
    if (((const spate_kernel_params *)self->call->params)->refuses_nan && !plan.has_bytes)
        SPATE_TRY(refuse_nan(self, error));
    if (plan.channels == 3 && !self->kernel->op.shape)
        plan.src = spate_color_reader(&self->call->in[0].image);
    const int fields = field_count(self, &dst->image);
    for (int field = 0; field < fields; field++) {
        const spate_image part = fields > 1 ? spate_image_field(&dst->image, field) : dst->image;
        const spate_color_io io = {.dst = spate_color_writer(&part),
                                   .field = fields > 1 ? field + 1 : 0};
        SPATE_TRY(self->kernels->pack(context, &io, &plan, error));
    }
    return SPATE_OK;
}

static spate_status give_results(const job *self, spate_error *error)
{
    const c_source *source = &self->kernel->source;
    spate_kernel_results *results = ((const spate_kernel_params *)self->call->params)->results;
    int count = 0;
    for (int i = 0; results && i < source->parameter_count; i++)
        if (source->parameters[i].role == C_RESULT) {
            results->at[count].name = source->parameters[i].name;
            results->at[count++].value = self->arguments.values[i];
        }
    if (results)
        results->count = count;
    if (!self->call->report)
        return SPATE_OK;
    spate_samples_reporting plan = {.report = self->call->report};
    memcpy(plan.values.at, self->arguments.values, sizeof(plan.values.at));
    return self->kernels->report(self->call->context, &plan, C_MAX_PARAMETERS, 1, error);
}

static spate_status run(job *self, spate_error *error)
{
    const c_source *source = &self->kernel->source;
    spate_context *context = self->call->context;
    void *arrays[C_MAX_PARAMETERS] = {0};
    for (int i = 0; i < source->parameter_count; i++) {
        const c_parameter *each = &source->parameters[i];
        if (each->role == C_TIME)
            self->arguments.values[i] = self->call->time;
        if (each->role != C_ARRAY)
            continue;
        const spate_plane plane = plane_of(self, each);
        arrays[i] = plane.data;
        if (each != source->in && !each->is_filled)
            SPATE_TRY(context->backend.fill(context, &plane, 1, 0, error));
    }
    spate_host host = {self->arguments.values, arrays, context->params.threads};
    if (spate_has_programs(context))
        return spate_kernel_launch(self->call, &host, self->loop, error);
    self->kernel->native.entry(&host);
    return SPATE_OK;
}

spate_status spate_kernel_call(const spate_call *call, spate_error *error)
{
    const spate_kernel_params *params = call->params;
    const spate_size size = spate_kernel_input_size(params, &call->in[0]);
    job self = {call, call->kernels, params->kernel};
    SPATE_TRY(spate_kernel_evaluate(self.kernel, params->values, size, &self.arguments, error));
    SPATE_TRY(reserve(&self, error));
    if (!self.reads_directly)
        SPATE_TRY(read_input(&self, error));
    SPATE_TRY(run(&self, error));
    if (!self.writes_directly)
        SPATE_TRY(write_output(&self, error));
    return give_results(&self, error);
}
