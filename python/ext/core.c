/* spate._core: contexts, and the descriptions from which the package makes its functions. */
#include "core.h"

#include <dlfcn.h>
#include <omp.h>
#include <spate/fuse.h>

#include "core/op.h"
#include "encoding.h"
#include "geo/options.h"
#include "keywords.h"
#include "ops/colormap/options.h"
#include "ops/composite/options.h"
#include "ops/j2k/options.h"
#include "ops/kernel/options.h"
#include "ops/mandelbrot/options.h"
#include "ops/tensor/options.h"
#include "signal/options.h"
#include "solve/ftm/options.h"
#include "solve/heat/options.h"
#include "solve/options.h"

static PyObject *about(PyObject *module, PyObject *arguments)
{
    Dl_info library = {0};
    dladdr(spate_version(), &library); /* the string lies in libspate */
    return Py_BuildValue("sN", spate_version(), PyUnicode_DecodeFSDefault(library.dli_fname));
}

static PyObject *describe_op(const spate_op *op)
{
    PyObject *inputs = PyList_New(0);
    for (int i = 0; inputs && i < spate_op_inputs(op); i++)
        if (!list_add(inputs, Py_BuildValue("szNN", op->inputs[i].name, op->inputs[i].help,
                                            PyBool_FromLong(op->inputs[i].kind == SPATE_PICTURE),
                                            PyBool_FromLong(op->inputs[i].types))))
            Py_CLEAR(inputs);
    PyObject *figures = PyList_New(0);
    for (const spate_report_field *field = op->report_fields; figures && field && field->name;
         field++)
        if (!list_add(figures, text_new(field->name)))
            Py_CLEAR(figures);
    return Py_BuildValue("szsNNNN", op->name, op->element, op->summary, inputs,
                         PyBool_FromLong(op->output.kind == SPATE_PICTURE),
                         keywords_describe(op->schema), figures);
}

static PyObject *operations(PyObject *module, PyObject *arguments)
{
    PyObject *list = PyList_New(0);
    for (const spate_op *const *op = spate_private_ops(); list && *op; op++)
        if (!list_add(list, describe_op(*op)))
            Py_CLEAR(list);
    return list;
}

/* Those of the functions that have no descriptor. None of them needs its area's library. */
static const spate_schema *const own_schemas[] = {
    &spate_blend_schema,     &spate_composite_schema, &spate_convergence_schema,
    &spate_encoding_schema,  &spate_ftm_setup_schema, &spate_ftm_view_schema,
    &spate_geotiff_schema,   &spate_layer_schema,     &spate_mandelbrot_schema,
    &spate_ndvi_schema,      &spate_plate_schema,     &spate_poisson_schema,
    &spate_recording_schema, &spate_settings_schema,  &spate_spectrum_schema,
    &spate_tensor_schema,    &spate_j2k_schema,       &spate_chain_schema,
    &spate_newmark_schema,   &spate_palette_schema,
};

static PyObject *schemas(PyObject *module, PyObject *arguments)
{
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < SPATE_COUNT(own_schemas); i++)
        if (!dict_add(dict, own_schemas[i]->name, keywords_describe(own_schemas[i])))
            Py_CLEAR(dict);
    return dict;
}

/* So that an object refuses its options when it is made, and not at its first call. */
static PyObject *check_options(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *name = NULL;
    PyObject *keywords = NULL;
    if (!PyArg_ParseTuple(arguments, "sO", &name, &keywords))
        return NULL;
    const spate_schema *schema = NULL;
    for (const spate_op *const *op = spate_private_ops(); *op; op++)
        schema = strcmp((*op)->name, name) == 0 ? (*op)->schema : schema;
    for (size_t i = 0; !schema && i < SPATE_COUNT(own_schemas); i++)
        schema = strcmp(own_schemas[i]->name, name) == 0 ? own_schemas[i] : NULL;
    if (!schema)
        return PyErr_Format(PyExc_ValueError, "there is no operation %s", name);
    spate_any_params params;
    return keywords_read(&call, schema, &params, keywords) ? Py_NewRef(Py_None) : NULL;
}

/* Work on the caller's stream is only queued. The handle keeps the stream's owner alive. */
static PyObject *context_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *settings = NULL, *stream_owner = NULL;
    unsigned long long stream = 0;
    spate_context_params params;
    if (!PyArg_ParseTuple(arguments, "OKO", &settings, &stream, &stream_owner) ||
        !keywords_read(&call, &spate_settings_schema, &params, settings) ||
        !call_check(&call, spate_settings_resolve(&params, &call.error)))
        return NULL;
    params.cuda_stream = (void *)(uintptr_t)stream;
    params.queue_depth = stream != 0;
    spate_context *context = NULL;
    if (!CALL_RUN(&call, spate_context_create(&context, &params, &call.error)))
        return NULL;
    const bool is_cuda = spate_context_backend(context) == SPATE_BACKEND_CUDA;
    PyObject *description = text_new(spate_context_describe(context));
    return Py_BuildValue("NiN",
                         HANDLE_NEW(spate_context, context, spate_context_destroy, stream_owner),
                         is_cuda ? spate_max(params.cuda_device_id, 0) : -1, description);
}

static PyObject *history_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    spate_history *history = NULL;
    return PyArg_ParseTuple(arguments, "O&", call_begin, &call) &&
                   call_check(&call, spate_history_create(call.context, &history, &call.error))
               ? HANDLE_NEW(spate_history, history, spate_history_destroy, call.context_handle)
               : NULL;
}

static PyObject *fusion_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    spate_fusion *fusion = NULL;
    return PyArg_ParseTuple(arguments, "O&", call_begin, &call) &&
                   call_check(&call, spate_fusion_create(call.context, &fusion, &call.error))
               ? HANDLE_NEW(spate_fusion, fusion, spate_fusion_destroy, call.context_handle)
               : NULL;
}

/* The pass in which the last call ran each step. */
static PyObject *fusion_passes(PyObject *module, PyObject *arguments)
{
    PyObject *handle = NULL;
    const spate_fusion *fusion = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !(fusion = HANDLE_GET(spate_fusion, handle)))
        return NULL;
    PyObject *list = PyList_New(0);
    for (int step = 0; list && spate_fusion_pass(fusion, step) >= 0; step++)
        if (!list_add(list, PyLong_FromLong(spate_fusion_pass(fusion, step))))
            Py_CLEAR(list);
    return list;
}

/* Gives a handle and the translation, if the file takes these values. */
static PyObject *kernel_open(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const spate_schema *schema = spate_private_kernel_op(NULL)->schema;
    const char *path = NULL;
    PyObject *keywords = NULL;
    spate_kernel_params params;
    spate_kernel *kernel = NULL;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &keywords) ||
        !keywords_read(&call, schema, &params, keywords) ||
        !CALL_RUN(&call, spate_kernel_open(&kernel, path, &call.error)))
        return NULL;
    params.kernel = kernel;
    PyObject *handle = call_hold(&call, HANDLE_NEW(spate_kernel, kernel, spate_kernel_close, NULL));
    return handle && call_check(&call, schema->check(&params, &call.error))
               ? Py_BuildValue("ON", handle, text_new(spate_kernel_cuda(kernel)))
               : NULL;
}

/* After a fork, OpenMP would wait for ever for this thread's workers, which the child lacks. */
static PyObject *stop_workers(PyObject *module, PyObject *arguments)
{
    omp_pause_resource_all(omp_pause_soft);
    return Py_NewRef(Py_None);
}

DEFINE_MODULE(_core, METHOD(about), METHOD(operations), METHOD(schemas), METHOD(context_new),
              METHOD(history_new), METHOD(fusion_new), METHOD(fusion_passes), METHOD(kernel_open),
              METHOD(stop_workers), METHOD(run), METHOD(check_options), METHOD(tensor),
              METHOD(j2k_new), METHOD(j2k), METHOD(composite), METHOD(mandelbrot),
              METHOD(mandelbrot_move), METHOD(palette_make), METHOD(palette_paint))
