/* Heat in a plate, and bubbles by front tracking. */
#include "solve.h"

#include "keywords.h"
#include "operand.h"
#include "solve/ftm/frontend.h"
#include "solve/heat/options.h"

/* What a simulation shows: its field as float64, or an RGB picture if the size is not 0x0. */
static bool make_shown(py_call *call, operand *result, PyObject *out, spate_size grid,
                       spate_size size)
{
    const spate_view view =
        size.width || size.height
            ? spate_view_of_image(&(spate_image){SPATE_FORMAT_RGB, size.width, size.height})
            : spate_view_of_array(&(spate_array){SPATE_TYPE_FLOAT64, grid.width, grid.height},
                                  SPATE_ARRAY);
    return array_take_out(call, &result->array, out) &&
           operand_make_out(call, result, &view, false, &(operand){.count = 1});
}

typedef struct plate {
    spate_plate *library;
    spate_size grid;
    long long steps;
} plate;

static void plate_free(plate *self)
{
    spate_plate_destroy(self->library);
    free(self);
}

static spate_status start_plate(py_call *call, plate *self, const spate_plate_params *params,
                                const spate_array *temperature, const spate_array *conductivity)
{
    SPATE_TRY(spate_plate_create(&self->library, call->context, self->grid.width, self->grid.height,
                                 params, &call->error));
    return spate_plate_set(self->library, temperature, conductivity, &call->error);
}

PyObject *plate_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given[2], *keywords = NULL;
    spate_plate_params params;
    spate_array temperature, conductivity;
    if (!PyArg_ParseTuple(arguments, "O&OOO", call_begin, &call, given, given + 1, &keywords) ||
        !keywords_read(&call, &spate_plate_schema, &params, keywords) ||
        !array_take_grid(&call, &temperature, given[0], "temperature") ||
        (given[1] != Py_None && !array_take_grid(&call, &conductivity, given[1], "conductivity")))
        return NULL;
    plate *self = malloc(sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    *self = (plate){NULL, {temperature.width, temperature.height}};
    PyObject *handle = call_hold(&call, HANDLE_NEW(plate, self, plate_free, call.context_handle));
    return handle && CALL_RUN(&call, start_plate(&call, self, &params, &temperature,
                                                 given[1] == Py_None ? NULL : &conductivity))
               ? Py_BuildValue("Od", handle, params.time_step)
               : NULL;
}

static spate_status step_plate(py_call *call, plate *self, long long steps)
{
    for (long long i = 0; i < steps; i++, self->steps++) {
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_plate_step(self->library, &call->error));
    }
    return SPATE_OK;
}

/* Gives the number of steps so far. */
PyObject *plate_step(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    plate *self = NULL;
    long long steps = 0;
    return PyArg_ParseTuple(arguments, "O&OL", call_begin, &call, &handle, &steps) &&
                   (self = HANDLE_GET(plate, handle)) &&
                   CALL_RUN(&call, step_plate(&call, self, steps))
               ? PyLong_FromLongLong(self->steps)
               : NULL;
}

PyObject *plate_show(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *out = NULL;
    const plate *self = NULL;
    spate_size size;
    operand result;
    if (!PyArg_ParseTuple(arguments, "O&O(ii)O", call_begin, &call, &handle, &size.width,
                          &size.height, &out) ||
        !(self = HANDLE_GET(plate, handle)) || !make_shown(&call, &result, out, self->grid, size))
        return NULL;
    return CALL_RUN(&call, result.view.kind == SPATE_PICTURE
                               ? spate_plate_draw(self->library, &result.view.image, &call.error)
                               : spate_plate_read(self->library, &result.view.array, &call.error))
               ? array_finish(&call, &result.array)
               : NULL;
}

typedef struct ftm {
    spate_ftm *library;
    spate_ftm_params *params;
    double max_drift;
} ftm;

static void ftm_free(ftm *self)
{
    spate_ftm_destroy(self->library);
    spate_ftm_case_free(self->params);
    free(self);
}

static spate_status start_ftm(py_call *call, ftm *self, const spate_ftm_setup_params *setup)
{
    SPATE_TRY(spate_ftm_load_case(&self->params, setup, &call->error));
    return spate_ftm_create(&self->library, call->context, self->params, &call->error);
}

PyObject *ftm_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *keywords = NULL;
    spate_ftm_setup_params setup;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &keywords) ||
        !keywords_read(&call, &spate_ftm_setup_schema, &setup, keywords))
        return NULL;
    ftm *self = malloc(sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    *self = (ftm){.max_drift = setup.max_drift};
    PyObject *handle = call_hold(&call, HANDLE_NEW(ftm, self, ftm_free, call.context_handle));
    if (!handle || !CALL_RUN(&call, start_ftm(&call, self, &setup)))
        return NULL;
    const spate_ftm_params *params = self->params;
    spate_size size;
    spate_ftm_usual_size(params, &size.width, &size.height);
    return Py_BuildValue("O(dd)d(ii)", handle, params->width, params->height, params->end_time,
                         size.width, size.height);
}

static spate_status step_ftm(py_call *call, const ftm *self, long long steps, double until)
{
    const spate_ftm_report *report = spate_ftm_describe(self->library);
    for (long long i = 0; i < steps && report->time < fmin(until, self->params->end_time); i++) {
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_ftm_step(self->library, &call->error));
        SPATE_TRY(spate_ftm_check_drift(self->library, self->max_drift, &call->error));
    }
    return SPATE_OK;
}

PyObject *ftm_step(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const ftm *self = NULL;
    long long steps = 0;
    double until = 0;
    return PyArg_ParseTuple(arguments, "O&OLd", call_begin, &call, &handle, &steps, &until) &&
                   (self = HANDLE_GET(ftm, handle)) &&
                   CALL_RUN(&call, step_ftm(&call, self, steps, until))
               ? Py_NewRef(Py_None)
               : NULL;
}

PyObject *ftm_show(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *keywords = NULL, *out = NULL;
    const ftm *self = NULL;
    spate_size size;
    spate_ftm_view_params view;
    operand result;
    if (!PyArg_ParseTuple(arguments, "O&O(ii)OO", call_begin, &call, &handle, &size.width,
                          &size.height, &keywords, &out) ||
        !(self = HANDLE_GET(ftm, handle)) ||
        !keywords_read(&call, &spate_ftm_view_schema, &view, keywords) ||
        !make_shown(&call, &result, out, (spate_size){self->params->columns, self->params->rows},
                    size))
        return NULL;
    return CALL_RUN(
               &call,
               result.view.kind == SPATE_PICTURE
                   ? spate_ftm_draw(self->library, &result.view.image, &view, &call.error)
                   : spate_ftm_read(self->library, view.field, &result.view.array, &call.error))
               ? array_finish(&call, &result.array)
               : NULL;
}

/* Gives every marker, and where each bubble's begin. */
PyObject *ftm_front(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const ftm *self = NULL;
    ndarray points = {0}, starts = {0};
    return PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &handle) &&
                   (self = HANDLE_GET(ftm, handle)) &&
                   array_make_packed(&call, &points, "float64",
                                     SHAPE(spate_ftm_describe(self->library)->markers, 2)) &&
                   array_make_packed(&call, &starts, "int32",
                                     SHAPE((int64_t)self->params->bubble_count + 1)) &&
                   array_expect_memory(&points, SPATE_MEMORY_HOST) &&
                   CALL_RUN(&call, spate_ftm_read_front(self->library, (double *)points.data,
                                                        (int *)starts.data, &call.error))
               ? Py_BuildValue("OO", points.object, starts.object)
               : NULL;
}

PyObject *ftm_figures(PyObject *module, PyObject *arguments)
{
    PyObject *handle = NULL;
    const ftm *self = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !(self = HANDLE_GET(ftm, handle)))
        return NULL;
    const spate_ftm_figures figures = spate_ftm_figures_of(self->library);
    PyObject *dict = PyDict_New();
    for (const spate_ftm_figure *each = figures.each;
         dict && each < figures.each + SPATE_FTM_FIGURES; each++)
        if (!dict_add(dict, each->name,
                      (each->is_count ? PyLong_FromDouble : PyFloat_FromDouble)(each->value)))
            Py_CLEAR(dict);
    return dict;
}

/* Gives a dict for each sample. */
PyObject *ftm_series(PyObject *module, PyObject *arguments)
{
    PyObject *handle = NULL;
    const ftm *self = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !(self = HANDLE_GET(ftm, handle)))
        return NULL;
    PyObject *list = PyList_New(0);
    const spate_ftm_sample *at = NULL;
    for (int64_t i = 0; list && (at = spate_ftm_sample_at(self->library, i)); i++)
        if (!list_add(list,
                      Py_BuildValue("{sdsdsdsdsdsdsdsdsd}", "time", at->time, "area", at->area,
                                    "circularity", at->circularity, "centroid_x", at->centroid_x,
                                    "centroid_y", at->centroid_y, "rise_velocity",
                                    at->rise_velocity, "deformation", at->deformation, "max_speed",
                                    at->max_speed, "pressure_jump", at->pressure_jump)))
            Py_CLEAR(list);
    return list;
}

PyObject *ftm_checkpoint(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const ftm *self = NULL;
    const char *path = NULL;
    int resumes = 0;
    return PyArg_ParseTuple(arguments, "O&Oyp", call_begin, &call, &handle, &path, &resumes) &&
                   (self = HANDLE_GET(ftm, handle)) &&
                   CALL_RUN(&call, (resumes ? spate_ftm_resume : spate_ftm_save)(self->library,
                                                                                 path, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}

PyObject *ftm_write_case(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const ftm *self = NULL;
    const char *path = NULL;
    return PyArg_ParseTuple(arguments, "Oy", &handle, &path) && (self = HANDLE_GET(ftm, handle)) &&
                   CALL_RUN(&call, spate_ftm_case_write(self->params, path, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}
