/* Runs any operation that has a descriptor, or a chain of them, on a batch. */
#include "core.h"

#include <spate/convert.h>
#include <spate/fuse.h>

#include "keywords.h"
#include "operand.h"
#include "ops/kernel/options.h"
#include "ops/run.h"

/* The array of an image or array option. */
typedef struct still {
    const spate_option *option;
    operand given;
    spate_view current; /* at which the option points */
} still;

typedef struct step {
    const spate_op *op;
    spate_any_params params;
    still stills[SPATE_MAX_STILLS + 1];
    int still_count;
    bool takes_only_grids;
} step;

typedef struct job {
    py_call *call;
    step *steps;
    int step_count;
    spate_history *history;
    spate_fusion *fusion;
    operand in[SPATE_MAX_INPUTS], out;
    spate_format format; /* as the caller named it, or 0 */
    double time;
    uint8_t *reports; /* one for each channel of each item, or NULL */
} job;

static bool read_kernel(py_call *call, step *self, const spate_kernel *kernel, PyObject *keywords)
{
    self->op = spate_private_kernel_op(kernel);
    self->takes_only_grids = !spate_private_kernel_ends(kernel).takes_pictures;
    if (!keywords_read(call, self->op->schema, &self->params, keywords))
        return false;
    ((spate_kernel_params *)&self->params)->kernel = kernel;
    return true;
}

/* From an operation's name or a kernel's handle, and its options. */
static bool read_step(py_call *call, step *self, PyObject *described)
{
    PyObject *which = NULL, *keywords = NULL;
    self->still_count = 0;
    self->takes_only_grids = false;
    if (!PyArg_Parse(described, "(OO)", &which, &keywords))
        return false;
    if (PyCapsule_IsValid(which, "spate_kernel"))
        return read_kernel(call, self, HANDLE_GET(spate_kernel, which), keywords);
    const char *name = PyUnicode_AsUTF8AndSize(which, NULL);
    if (!name)
        return false;
    const spate_op *const *op = spate_private_ops();
    while (*op && strcmp((*op)->name, name) != 0)
        op++;
    self->op = *op;
    return *op ? keywords_read(call, (*op)->schema, &self->params, keywords)
               : RAISE(ValueError, "there is no operation %s", name);
}

/* Points as (height, width, 2) become the library's rows of pairs. */
static bool take_points(py_call *call, still *self, PyObject *given)
{
    ndarray *points = &self->given.array;
    if (!array_take(call, points, given, self->option->name))
        return false;
    const int64_t *sides = points->shape.at;
    if (points->shape.axes != 3)
        return RAISE(ValueError, "%s must have the shape (height, width, 2)", points->name);
    if (!array_expect(points, "float32", SHAPE(sides[0], sides[1], 2)) ||
        !check_size(call, sides[1], sides[0], points->name) || !array_pack(call, points))
        return false;
    const spate_array rows = {points->type,   2 * (int)sides[1], (int)sides[0],
                              points->memory, points->data,      points->strides[0]};
    self->given.view = spate_view_of_array(&rows, SPATE_ARRAY);
    self->given.batch_axes = 0;
    return true;
}

static spate_status fill_frames(py_call *call, const operand *from, const operand *to)
{
    spate_convert_params params = spate_convert_defaults();
    params.size = (spate_size){to->view.width, to->view.height};
    params.mode = SPATE_RESIZE_FILL;
    for (int64_t i = 0; i < from->count; i++) {
        const spate_view src = operand_at(from, i, 0), dst = operand_at(to, i, 0);
        SPATE_TRY(spate_convert(call->context, &src.image, &dst.image, &params, &call->error));
    }
    return SPATE_OK;
}

static bool cover(py_call *call, operand *picture, const spate_view *frame)
{
    const operand given = *picture;
    const spate_view view = {SPATE_PICTURE,
                             .image = {given.view.image.format, frame->width, frame->height}};
    picture->array.object = NULL;
    return operand_make_out(call, picture, &view, false, &given) &&
           CALL_RUN(call, fill_frames(call, &given, picture));
}

/* Replaces the Python objects that keywords_read() left in the options. */
static bool take_stills(job *self, step *each, const spate_view *frame)
{
    for (const spate_option *option = each->op->schema->options; option->name; option++) {
        void **field = spate_option_field(option, &each->params);
        if (!spate_option_is_file(option) || !*field)
            continue;
        still *taken = &each->stills[each->still_count++];
        operand *given = &taken->given;
        taken->option = option;
        if (option->type == SPATE_OPTION_ARRAY
                ? !take_points(self->call, taken, *field)
                : !operand_take(self->call, given, *field, option->name,
                                (reading){self->format, .is_hint = true}) ||
                      !operand_check_batch(given, self->in))
            return false;
        if (option->fit == SPATE_FIT_COVER &&
            (given->view.width != frame->width || given->view.height != frame->height) &&
            !cover(self->call, given, frame))
            return false;
        taken->current = given->view;
        *field = &taken->current.image;
    }
    return true;
}

static bool take_inputs(job *self, PyObject *inputs)
{
    const spate_op *op = self->steps->op;
    const int count = spate_op_inputs(op);
    if (PyTuple_Size(inputs) != count)
        return RAISE(TypeError, "%s takes %d array%s, and options by keyword, but was given %zd",
                     op->name, count, count == 1 ? "" : "s", PyTuple_Size(inputs));
    /* What has no input takes its size and format from out. */
    if (count == 0)
        return self->out.array.object ? operand_take(self->call, self->in, self->out.array.object,
                                                     "out", (reading){self->format})
                                      : RAISE(TypeError, "%s needs out", op->name);
    for (int i = 0; i < count; i++) {
        const spate_port *port = &op->inputs[i];
        const bool is_grid = port->kind != SPATE_PICTURE;
        const reading how = {self->format, .is_grid_only = is_grid || self->steps->takes_only_grids,
                             .types = is_grid        ? port->accepts
                                      : self->fusion ? 0
                                                     : port->types};
        operand *in = &self->in[i];
        if (!operand_take(self->call, in, PyTuple_GetItem(inputs, i), port->name, how) ||
            !operand_check_batch(in, self->in))
            return false;
        /* The result has the first input's format, which must not lose what another has. */
        if (in->view.kind == SPATE_PICTURE && self->in->view.kind == SPATE_PICTURE &&
            (in->view.image.format != self->in->view.image.format ||
             in->is_rgb16 != self->in->is_rgb16))
            return RAISE(ValueError, "%s and %s must have the same type and channels",
                         op->inputs->name, port->name);
    }
    return true;
}

/* Turns a step's input into its result. Edges have one channel, alpha is there only if it was given
 * or made, and channels stay in their order. */
static void find_result(const step *each, spate_view *view, bool *is_rgb16)
{
    const spate_view in = *view;
    const unsigned traits = spate_op_traits(each->op, &each->params);
    *view = spate_op_output(each->op, &in, &each->params);
    spate_image *image = &view->image;
    if (view->kind == SPATE_PICTURE && in.kind == SPATE_PICTURE && !(traits & SPATE_SETS_FORMAT)) {
        const bool is_deep = spate_format_describe(image->format)->depth > 8;
        if (traits & SPATE_MAKES_GREY) {
            image->format = is_deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
        } else if (image->format != in.image.format) {
            *is_rgb16 = is_deep;
            if (!is_deep && !(traits & SPATE_MAKES_ALPHA))
                image->format = SPATE_FORMAT_RGB;
            image->format = format_ordered_like(image->format, in.image.format);
        }
    }
    *is_rgb16 &= view->kind == SPATE_PICTURE && image->format == SPATE_FORMAT_RGBA64 &&
                 !(traits & (SPATE_MAKES_ALPHA | SPATE_SETS_FORMAT));

    /* An array carries no matrix, so unless one is asked for it gets the one that it is read in. */
    const spate_option *matrix = spate_schema_find(each->op->schema, "matrix");
    if (each->op->colors && view->kind == SPATE_PICTURE &&
        spate_format_describe(image->format)->yuv &&
        !(matrix && spate_option_get(matrix, &each->params)))
        image->matrix = SPATE_MATRIX_DEFAULT;
}

static bool make_result(job *self)
{
    py_call *call = self->call;
    /* A fused chain takes its pixels as square, as it would an array's. */
    spate_view view = self->fusion ? spate_view_of_image(&self->in->view.image) : self->in->view;
    bool is_rgb16 = self->in->is_rgb16;
    for (step *each = self->steps; each < self->steps + self->step_count; each++) {
        const spate_op *op = each->op;
        if (!take_stills(self, each, &view) ||
            (op->check && !call_check(call, op->check(&view, &each->params, &call->error))))
            return false;
        if (spate_op_inputs(op))
            find_result(each, &view, &is_rgb16);
        if (!check_size(call, view.width, view.height, "the result"))
            return false;
    }
    return operand_make_out(call, &self->out, &view, is_rgb16, self->in);
}

/* A grid's channels are taken one by one. */
static int passes_of(const job *self)
{
    return self->in->view.kind == SPATE_PICTURE ? 1 : spate_max(self->in->channels, 1);
}

static spate_status run_item(job *self, int64_t item, int channel, void *report)
{
    spate_step chain[SPATE_MAX_STEPS];
    for (int i = 0; i < self->step_count; i++) {
        step *each = &self->steps[i];
        for (still *taken = each->stills; taken < each->stills + each->still_count; taken++)
            taken->current = operand_at(&taken->given, item, 0);
        chain[i] = (spate_step){each->op->name, &each->params};
    }
    const spate_op *op = self->steps->op;
    spate_call work = {self->call->context,
                       self->history,
                       &self->steps->params,
                       .out = operand_at(&self->out, item, channel),
                       report,
                       .time = self->time};
    for (int i = 0; i < spate_op_inputs(op); i++)
        work.in[i] = operand_at(&self->in[i], item, channel);
    return self->fusion ? spate_fuse(self->fusion, chain, self->step_count, &work.in->image,
                                     &work.out.image, self->time, &self->call->error)
                        : spate_op_run(op, &work, &self->call->error);
}

static spate_status run_items(job *self)
{
    const int passes = passes_of(self);
    const size_t size = self->steps->op->report_size;
    for (int64_t i = 0; i < self->in->count * passes; i++) {
        if (i)
            SPATE_TRY(call_poll(self->call));
        SPATE_TRY(run_item(self, i / passes, (int)(i % passes),
                           self->reports ? self->reports + (size_t)i * size : NULL));
    }
    return SPATE_OK;
}

static PyObject *figure_of(const spate_report_field *field, const uint8_t *report)
{
    const void *value = report + field->offset;
    if (field->type == SPATE_FIELD_SHARE)
        return PyFloat_FromDouble(*(const float *)value);
    if (field->type == SPATE_FIELD_NUMBER)
        return PyFloat_FromDouble(*(const double *)value);
    if (field->type == SPATE_FIELD_COLOR)
        return text_new(spate_option_print_color((spate_color_text){0}, *(const int *)value));
    PyObject *counts = PyList_New(0);
    for (int i = 0; counts && i < field->length; i++)
        if (!list_add(counts, PyLong_FromUnsignedLong(((const uint32_t *)value)[i])))
            Py_CLEAR(counts);
    return counts;
}

static bool give_reports(const job *self, PyObject *list)
{
    const spate_op *op = self->steps->op;
    for (int64_t i = 0; self->reports && i < self->in->count * passes_of(self); i++) {
        const uint8_t *report = self->reports + (size_t)i * op->report_size;
        const char *warning = op->warning ? op->warning(report, &self->steps->params) : NULL;
        if (warning && PyErr_WarnEx(PyExc_UserWarning, warning, 2) != 0)
            return false;
        if (list == Py_None)
            continue;
        PyObject *figures = PyDict_New();
        if (!list_add(list, figures))
            return false;
        for (const spate_report_field *field = op->report_fields; field && field->name; field++)
            if (!dict_add(figures, field->name, figure_of(field, report)))
                return false;
    }
    return true;
}

/* Reading a report waits for the GPU, so a warning alone gets one only if the call waits anyway. */
static bool reserve_reports(job *self, PyObject *list)
{
    const spate_op *op = self->steps->op;
    if (list != Py_None && !PyList_Check(list))
        return refuse_type("reports", "a list", list);
    if (list != Py_None && !op->report_size)
        return RAISE(TypeError, "%s reports nothing", op->name);
    if (self->fusion || (list == Py_None && !(op->warning && self->call->must_wait)))
        return true;
    self->call->must_wait = true;
    const size_t count = (size_t)self->in->count * (size_t)passes_of(self);
    return (self->reports = call_alloc(self->call, count, op->report_size));
}

/* `state` is None, or the handle of a history or a fusion. */
static bool take_steps(job *self, PyObject *steps, PyObject *state)
{
    if (PyCapsule_IsValid(state, "spate_fusion"))
        self->fusion = HANDLE_GET(spate_fusion, state);
    else if (state != Py_None && !(self->history = HANDLE_GET(spate_history, state)))
        return false;
    const Py_ssize_t count = PyTuple_Size(steps);
    if (count < 1 || count > (self->fusion ? SPATE_MAX_STEPS : 1))
        return RAISE(ValueError, "a chain has 1 to %d steps, not %zd", SPATE_MAX_STEPS, count);
    self->step_count = (int)count;
    if (count > 1 && !(self->steps = call_alloc(self->call, (size_t)count, sizeof(step))))
        return false;
    for (int i = 0; i < count; i++)
        if (!read_step(self->call, &self->steps[i], PyTuple_GetItem(steps, i)))
            return false;
    return true;
}

PyObject *run(PyObject *module, PyObject *arguments)
{
    CALL(call);
    step only;
    job self = {&call, &only};
    PyObject *steps = NULL, *state = NULL, *inputs = NULL, *out = NULL, *reports = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!OO!OO&dO", call_begin, &call, &PyTuple_Type, &steps,
                          &state, &PyTuple_Type, &inputs, &out, format_read, &self.format,
                          &self.time, &reports) ||
        !take_steps(&self, steps, state) || !array_take_out(&call, &self.out.array, out) ||
        !take_inputs(&self, inputs) || !make_result(&self) || !reserve_reports(&self, reports) ||
        !CALL_RUN(&call, run_items(&self)) || !give_reports(&self, reports))
        return NULL;
    const bool has_format = self.out.view.kind == SPATE_PICTURE && !self.out.is_rgb16;
    return Py_BuildValue("Nz", array_finish(&call, &self.out.array),
                         has_format ? spate_format_describe(self.out.view.image.format)->name
                                    : NULL);
}
