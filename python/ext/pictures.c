/* The functions of libspate that have no descriptor. */
#include "core.h"

#include <pthread.h>

#include "keywords.h"
#include "operand.h"
#include "ops/composite/options.h"
#include "ops/j2k/options.h"
#include "ops/mandelbrot/options.h"
#include "ops/tensor/options.h"

/* An operand for each item of a tuple. */
static operand *take_pictures(py_call *call, PyObject *given, const char *name, reading how)
{
    const Py_ssize_t count = PyTuple_Size(given);
    operand *pictures = call_alloc(call, (size_t)count, sizeof(operand));
    for (Py_ssize_t i = 0; pictures && i < count; i++)
        if (!operand_take(call, &pictures[i], PyTuple_GetItem(given, i), name, how))
            return NULL;
    return pictures;
}

typedef struct batch {
    int count;
    spate_view *views;
    spate_tensor_item *items;
    spate_tensor_mapping *mappings;
} batch;

/* An item for each region of each picture, or for the whole of it if there are no regions. */
static bool list_items(py_call *call, batch *self, const operand *pictures, Py_ssize_t arrays,
                       PyObject *regions)
{
    const Py_ssize_t each = regions == Py_None ? 1 : PyTuple_Size(regions);
    double count = 0;
    for (Py_ssize_t i = 0; i < arrays; i++)
        count += (double)pictures[i].count * (double)each;
    if (each < 0 || count > INT_MAX)
        return RAISE(ValueError, "there are too many items for a tensor");
    const size_t size = (size_t)count;
    if (!(self->views = call_alloc(call, size, sizeof(*self->views))) ||
        !(self->items = call_alloc(call, size, sizeof(*self->items))) ||
        !(self->mappings = call_alloc(call, size, sizeof(*self->mappings))))
        return false;
    for (const operand *picture = pictures; picture < pictures + arrays; picture++) {
        for (int64_t i = 0; i < picture->count * each; i++, self->count++) {
            spate_view *view = &self->views[self->count];
            *view = operand_at(picture, i / each, 0);
            self->items[self->count] =
                (spate_tensor_item){&view->image, .pixel_aspect = view->pixel_aspect};
            if (regions == Py_None)
                continue;
            PyObject *region = PyTuple_GetItem(regions, i % each);
            int x = 0, y = 0, width = 0, height = 0;
            if (!PyArg_Parse(region, "(iiii)", &x, &y, &width, &height)) {
                PyErr_Clear();
                return RAISE(TypeError, "the region %R must be 4 ints: x, y, width and height",
                             region);
            }
            const spate_window part = spate_tensor_clip(x, y, width, height, &view->image);
            if (part.width <= 0 || part.height <= 0)
                return RAISE(ValueError, "the region %R has no pixel of the picture", region);
            self->items[self->count].region = part;
        }
    }
    return true;
}

PyObject *tensor(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *keywords = NULL, *regions = NULL, *out = NULL, *reports = NULL;
    spate_format format = 0;
    spate_tensor_params params;
    const operand *pictures = NULL;
    ndarray result;
    batch made = {0};
    if (!PyArg_ParseTuple(arguments, "O&O!OOOO&O", call_begin, &call, &PyTuple_Type, &given,
                          &keywords, &regions, &out, format_read, &format, &reports) ||
        (reports != Py_None && !PyList_Check(reports) &&
         !refuse_type("reports", "a list", reports)) ||
        !keywords_read(&call, &spate_tensor_schema, &params, keywords) ||
        (regions != Py_None && spate_tensor_crops(&params) &&
         !RAISE(ValueError, "crop options have no effect together with regions")) ||
        !array_take_out(&call, &result, out) ||
        !(pictures = take_pictures(&call, given, "src", (reading){format})) ||
        !list_items(&call, &made, pictures, PyTuple_Size(given), regions))
        return NULL;

    const int channels = spate_tensor_channels(&params);
    const spate_size size = params.size;
    if (!array_make_packed(&call, &result, spate_tensor_types[params.type],
                           params.layout == SPATE_TENSOR_NCHW
                               ? SHAPE(made.count, channels, size.height, size.width)
                               : SHAPE(made.count, size.height, size.width, channels)) ||
        (made.count &&
         !CALL_RUN(&call, spate_tensor(call.context, made.items, made.count, result.data,
                                       result.memory, &params, made.mappings, &call.error))))
        return NULL;
    for (int i = 0; reports != Py_None && i < made.count; i++) {
        const spate_tensor_mapping at = made.mappings[i];
        if (!list_add(reports,
                      Py_BuildValue("{sdsdsdsd}", "offset_x", at.offset_x, "offset_y", at.offset_y,
                                    "scale_x", at.scale_x, "scale_y", at.scale_y)))
            return NULL;
    }
    return array_finish(&call, &result);
}

PyObject *j2k_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    spate_j2k *encoder = NULL;
    return PyArg_ParseTuple(arguments, "O&", call_begin, &call) &&
                   call_check(&call, spate_j2k_create(&encoder, call.context, &call.error))
               ? HANDLE_NEW(spate_j2k, encoder, spate_j2k_destroy, call.context_handle)
               : NULL;
}

/* Gives bytes, or a list of them for a batch. */
PyObject *j2k(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL, *keywords = NULL, *list = NULL;
    spate_j2k *encoder = NULL;
    spate_format format = 0;
    int is_jp2 = 0;
    spate_j2k_params params;
    operand src;
    if (!PyArg_ParseTuple(arguments, "O&OOOO&p", call_begin, &call, &handle, &given, &keywords,
                          format_read, &format, &is_jp2) ||
        !(encoder = HANDLE_GET(spate_j2k, handle)) ||
        !keywords_read(&call, &spate_j2k_schema, &params, keywords) ||
        !operand_take(&call, &src, given, "src", (reading){format}) ||
        !(list = call_hold(&call, PyList_New(0))))
        return NULL;
    params.container = is_jp2 ? SPATE_J2K_JP2 : SPATE_J2K_CODESTREAM;
    params.no_alpha |= src.is_rgb16;
    for (int64_t item = 0; item < src.count; item++) {
        const spate_view view = operand_at(&src, item, 0);
        const uint8_t *data = NULL;
        size_t size = 0;
        if (PyErr_CheckSignals() < 0 ||
            !call_check(&call, spate_j2k_check_frame(&view, &params, &call.error)) ||
            !CALL_RUN(&call,
                      spate_j2k_encode(encoder, &view.image, &params, &data, &size, &call.error)) ||
            !list_add(list, PyBytes_FromStringAndSize((const char *)data, (Py_ssize_t)size)))
            return NULL;
    }
    return Py_NewRef(src.batch_axes ? list : PyList_GetItem(list, 0));
}

static spate_status draw_layers(py_call *call, const operand *pictures, spate_layer *layers,
                                spate_image *images, int count, const operand *result,
                                const spate_composite_params *params)
{
    for (int64_t item = 0; item < result->count; item++) {
        SPATE_TRY(call_poll(call));
        for (int i = 0; i < count; i++) {
            images[i] = operand_at(&pictures[i], item, 0).image;
            layers[i].image = &images[i];
        }
        const spate_image dst = operand_at(result, item, 0).image;
        SPATE_TRY(spate_composite(call->context, layers, count, &dst, params, &call->error));
    }
    return SPATE_OK;
}

/* The result has the lowest layer's size, and room for the colour and depth of every layer. */
PyObject *composite(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *placings = NULL, *keywords = NULL, *out = NULL;
    spate_format format = 0;
    spate_composite_params params;
    const operand *pictures = NULL;
    operand result;
    if (!PyArg_ParseTuple(arguments, "O&O!O!OOO&", call_begin, &call, &PyTuple_Type, &given,
                          &PyTuple_Type, &placings, &keywords, &out, format_read, &format) ||
        !keywords_read(&call, &spate_composite_schema, &params, keywords) ||
        !array_take_out(&call, &result.array, out) ||
        !(pictures = take_pictures(&call, given, "a layer", (reading){format, .is_hint = true})))
        return NULL;
    const int count = (int)PyTuple_Size(given);
    spate_layer *layers = call_alloc(&call, (size_t)count, sizeof(*layers));
    spate_image *images = layers ? call_alloc(&call, (size_t)count, sizeof(*images)) : NULL;
    if (!images)
        return NULL;
    if (count == 0 || PyTuple_Size(placings) != count)
        return PyErr_Format(PyExc_ValueError, "there is no layer");

    bool is_deep = false;
    for (int i = 0; i < count; i++) {
        if (!keywords_read(&call, &spate_layer_schema, &layers[i], PyTuple_GetItem(placings, i)) ||
            !operand_check_batch(&pictures[i], pictures))
            return NULL;
        is_deep |= pictures[i].array.type == SPATE_TYPE_UINT16;
    }
    const bool has_alpha =
        params.background == SPATE_BACKGROUND_TRANSPARENT || pictures->channels == 4;
    spate_view view = {SPATE_PICTURE, .width = pictures->view.width, pictures->view.height};
    view.image.format =
        is_deep ? SPATE_FORMAT_RGBA64
                : format_ordered_like(has_alpha ? SPATE_FORMAT_RGBA : SPATE_FORMAT_RGB, format);
    return operand_make_out(&call, &result, &view, is_deep && !has_alpha, pictures) &&
                   CALL_RUN(&call,
                            draw_layers(&call, pictures, layers, images, count, &result, &params))
               ? array_finish(&call, &result.array)
               : NULL;
}

typedef struct drawing {
    py_call *call;
    spate_mandelbrot *set;
    spate_mandelbrot_params params;
    spate_size size;
    operand result;
    int counts;
    spate_mandelbrot_report report;
    spate_status status;
} drawing;

static void *draw(void *data)
{
    drawing *self = data;
    const ndarray *counts = &self->result.array;
    spate_error *error = &self->call->error;
    self->status =
        self->counts
            ? spate_mandelbrot_count(self->set, (uint32_t *)counts->data, counts->memory,
                                     self->size.width, self->size.height, &self->params, error)
            : spate_mandelbrot_draw(self->set, &self->result.view.image, &self->params, error);
    self->report = *spate_mandelbrot_describe(self->set);
    return NULL;
}

/* Only another thread can cancel a drawing, and only this one may run Python's signal handlers. */
static spate_status draw_and_watch(drawing *self)
{
    SPATE_TRY(spate_mandelbrot_create(&self->set, self->call->context, &self->call->error));
    pthread_t thread;
    if (pthread_create(&thread, NULL, draw, self) != 0) {
        self->status = SPATE_FAIL(&self->call->error, SPATE_ERROR_MEMORY, "cannot start a thread");
    } else {
        struct timespec until;
        do {
            spate_mandelbrot_cancel(self->set, call_is_interrupted(self->call));
            clock_gettime(CLOCK_REALTIME, &until);
            const long later = until.tv_nsec + 50000000;
            until = (struct timespec){until.tv_sec + later / 1000000000, later % 1000000000};
        } while (pthread_timedjoin_np(thread, NULL, &until) != 0);
    }
    spate_mandelbrot_destroy(self->set);
    return self->status;
}

/* Counts are at most 1e9, so they can be int32, which every library has. */
static bool make_drawn(drawing *self)
{
    const spate_size size = self->size;
    if (self->counts)
        return check_size(self->call, size.width, size.height, "the result") &&
               array_make_packed(self->call, &self->result.array, "int32",
                                 SHAPE(size.height, size.width));
    const spate_view view = {SPATE_PICTURE, .image = {SPATE_FORMAT_RGB, size.width, size.height}};
    return operand_make_out(self->call, &self->result, &view, false, &(operand){.count = 1});
}

PyObject *mandelbrot(PyObject *module, PyObject *arguments)
{
    CALL(call);
    drawing self = {&call};
    PyObject *keywords = NULL, *out = NULL;
    if (!PyArg_ParseTuple(arguments, "O&(ii)OOp", call_begin, &call, &self.size.width,
                          &self.size.height, &keywords, &out, &self.counts) ||
        !keywords_read(&call, &spate_mandelbrot_schema, &self.params, keywords) ||
        !array_take_out(&call, &self.result.array, out) || !make_drawn(&self) ||
        !CALL_RUN(&call, draw_and_watch(&self)))
        return NULL;
    const spate_option *precision = spate_schema_find(&spate_mandelbrot_schema, "precision");
    return Py_BuildValue("N{sssi}", array_finish(&call, &self.result.array), "precision",
                         precision->choices[self.report.precision], "iterations",
                         self.report.iterations);
}

PyObject *mandelbrot_move(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *keywords = NULL;
    double right = 0, up = 0, magnification = 0;
    spate_mandelbrot_params params;
    spate_mandelbrot_place place = {0};
    if (!PyArg_ParseTuple(arguments, "Oddd", &keywords, &right, &up, &magnification) ||
        !keywords_read(&call, &spate_mandelbrot_schema, &params, keywords) ||
        !CALL_RUN(&call,
                  spate_mandelbrot_move(&place, &params, right, up, magnification, &call.error)))
        return NULL;
    PyObject *moved = Py_BuildValue("sss", place.re, place.im, place.span);
    spate_mandelbrot_place_clear(&place);
    return moved;
}
