/* Heat along a chain of particles. */
#include "solve.h"

#include "array.h"
#include "keywords.h"
#include "solve/heat/options.h"

typedef struct chain {
    spate_chain *library;
    int particles;
} chain;

static void chain_free(chain *self)
{
    spate_chain_destroy(self->library);
    free(self);
}

PyObject *chain_new(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *keywords = NULL;
    spate_chain_params params;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &keywords) ||
        !keywords_read(&call, &spate_chain_schema, &params, keywords))
        return NULL;
    chain *self = malloc(sizeof(*self));
    if (!self)
        return PyErr_NoMemory();
    *self = (chain){NULL, params.particles};
    PyObject *handle = call_hold(&call, HANDLE_NEW(chain, self, chain_free, call.context_handle));
    return handle && CALL_RUN(&call, spate_chain_create(&self->library, call.context, &params,
                                                        &call.error))
               ? Py_NewRef(handle)
               : NULL;
}

static spate_status run_chain(py_call *call, spate_chain *library, double until)
{
    const spate_chain_report *made = spate_chain_describe(library);
    while (made->steps < made->total_steps && (double)made->steps * made->time_step < until) {
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_chain_advance(library, &call->error));
    }
    return SPATE_OK;
}

PyObject *chain_run(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const chain *self = NULL;
    double until = 0;
    return PyArg_ParseTuple(arguments, "O&Od", call_begin, &call, &handle, &until) &&
                   (self = HANDLE_GET(chain, handle)) &&
                   CALL_RUN(&call, run_chain(&call, self->library, until))
               ? Py_NewRef(Py_None)
               : NULL;
}

/* Gives the figures of the command's JSON, and then the rest of the report. */
PyObject *chain_report(PyObject *module, PyObject *arguments)
{
    PyObject *handle = NULL;
    const chain *self = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !(self = HANDLE_GET(chain, handle)))
        return NULL;
    const spate_chain_report *made = spate_chain_describe(self->library);
    return Py_BuildValue("{sdsdsdsdsdsdsdsLsisN}Lid", "flux", made->flux.mean, "flux_error",
                         made->flux.error, "conductivity", made->conductivity.mean,
                         "conductivity_error", made->conductivity.error, "first_energy",
                         made->first_energy, "final_energy", made->energy, "time_step",
                         made->time_step, "steps", (long long)made->steps, "replicas",
                         made->replicas, "steady", PyBool_FromLong(!made->is_unsteady),
                         (long long)made->total_steps, made->is_coarse, made->needed_warm_up);
}

/* Gives temperatures and fluxes as (2, particles, mean and error). */
PyObject *chain_profile(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const chain *self = NULL;
    ndarray result = {0};
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &handle) ||
        !(self = HANDLE_GET(chain, handle)) ||
        !array_make_packed(&call, &result, "float64", SHAPE(2, self->particles, 2)) ||
        !array_expect_memory(&result, SPATE_MEMORY_HOST))
        return NULL;
    spate_estimate *estimates = (spate_estimate *)result.data;
    return CALL_RUN(&call, spate_chain_read(self->library, estimates, estimates + self->particles,
                                            &call.error))
               ? array_finish(&call, &result)
               : NULL;
}

PyObject *chain_checkpoint(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    const chain *self = NULL;
    const char *path = NULL;
    int resumes = 0;
    return PyArg_ParseTuple(arguments, "O&Oyp", call_begin, &call, &handle, &path, &resumes) &&
                   (self = HANDLE_GET(chain, handle)) &&
                   CALL_RUN(&call, (resumes ? spate_chain_resume
                                            : spate_chain_save)(self->library, path, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}
