/* A structure's response to ground motion. */
#include "solve.h"

#include "array.h"
#include "keywords.h"
#include "solve/options.h"

typedef struct shaking {
    spate_csr mass, stiffness;
    spate_newmark_params params;
    ndarray influence, ground;
    double interval;
    ndarray motion; /* (derivatives, samples, rows) */
    spate_newmark *library;
} shaking;

static void shaking_clear(shaking *self)
{
    spate_newmark_destroy(self->library);
    spate_csr_clear(&self->mass);
    spate_csr_clear(&self->stiffness);
}

static spate_status respond(py_call *call, shaking *self)
{
    const double *ground = (const double *)self->ground.data;
    const int64_t *strides = self->motion.strides;
    SPATE_TRY(spate_newmark_create(&self->library, call->context, &self->mass, &self->stiffness,
                                   (const double *)self->influence.data, SPATE_TYPE_FLOAT64,
                                   self->interval, *ground, &self->params, &call->error));
    for (int64_t i = 0; i < self->ground.shape.at[0]; i++) {
        uint8_t *row = self->motion.data + i * strides[1];
        SPATE_TRY(call_poll(call));
        if (i)
            SPATE_TRY(spate_newmark_advance(self->library, ground[i], &call->error));
        SPATE_TRY(spate_newmark_read(self->library, row, row + strides[0], row + 2 * strides[0],
                                     &call->error));
    }
    return SPATE_OK;
}

static bool take_vector(py_call *call, ndarray *self, PyObject *given, const char *name,
                        int64_t length)
{
    return array_take_packed(call, self, given, name, "float64", SHAPE(length)) &&
           array_expect_memory(self, SPATE_MEMORY_HOST);
}

/* Gives the motion on the host, and the report. */
PyObject *newmark(PyObject *module, PyObject *arguments)
{
    CALL(call);
    __attribute__((cleanup(shaking_clear))) shaking self = {0};
    PyObject *mass = NULL, *stiffness = NULL, *influence = NULL, *ground = NULL, *keywords = NULL;
    if (!PyArg_ParseTuple(arguments, "O&OOOOdO", call_begin, &call, &mass, &stiffness, &influence,
                          &ground, &self.interval, &keywords) ||
        !keywords_read(&call, &spate_newmark_schema, &self.params, keywords) ||
        !read_entries(&call, &self.mass, mass) || !read_entries(&call, &self.stiffness, stiffness))
        return NULL;
    const Py_ssize_t samples = PyObject_Length(ground);
    if (samples < 1)
        return PyErr_Format(PyExc_ValueError, "ground has no sample");
    self.params.cancel = call_cancel(&call);
    if (!take_vector(&call, &self.ground, ground, "ground", samples) ||
        (influence != Py_None &&
         !take_vector(&call, &self.influence, influence, "influence", self.mass.rows)) ||
        !array_make_packed(&call, &self.motion, "float64", SHAPE(3, samples, self.mass.rows)) ||
        !CALL_RUN(&call, respond(&call, &self)))
        return NULL;
    const spate_newmark_report *made = spate_newmark_describe(self.library);
    return Py_BuildValue("Odd{sdsisisLsd}", self.motion.object, made->peak, made->peak_time,
                         "period", made->period, "modes", made->modes, "substeps", made->substeps,
                         "iterations", (long long)made->iterations, "residual", made->residual);
}
