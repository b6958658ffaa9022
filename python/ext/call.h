/* What every function of the extensions shares: references, the GIL, errors and handles.
 *
 * A function that returns false or NULL has raised an exception. */
#ifndef SPATE_PYTHON_CALL_H
#define SPATE_PYTHON_CALL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <spate/convergence.h>
#include <stdlib.h>

#include "core/error.h"

typedef struct py_call {
    PyObject *host; /* the Call of _contexts.py, which deals with the arrays' libraries; or NULL */
    PyObject *context_handle;
    spate_context *context;
    PyObject *held; /* a list of what must last as long as the call */
    bool must_wait; /* since some array is not ordered on the context's stream */
    /* The memory of out=, and whether an input lies in it. */
    uintptr_t out_start, out_end;
    bool reads_out;
    PyThreadState *thread; /* while the GIL is released */
    double next_poll;
    spate_error error;
} py_call;

void call_end(py_call *self);
#define CALL(name) __attribute__((cleanup(call_end))) py_call name = {0}

/* A converter for PyArg_ParseTuple()'s "O&". */
int call_begin(PyObject *host, void *data);

/* Calls a method of the host, with a tuple of arguments as Py_BuildValue() takes them. */
PyObject *call_ask(py_call *self, const char *method, const char *format, ...);

/* Takes a new reference, or NULL, and lends it until the call ends. */
PyObject *call_hold(py_call *self, PyObject *object);

/* Zeroed memory that lasts until the call ends. */
void *call_alloc(py_call *self, size_t count, size_t size);

#define RAISE(type, ...) (PyErr_Format(PyExc_##type, __VA_ARGS__), false)

/* Raises TypeError: "NAME must be WANTED, not TYPE". */
bool refuse_type(const char *name, const char *wanted, PyObject *given);

/* The readers' advice names the command's flags: "--sample-format" becomes "sample_format=". */
void spell_flags_as_keywords(char *message);

/* Raises the exception that suits the call's error, unless the status is SPATE_OK. */
bool call_check(py_call *self, spate_status status);

/* Evaluates a spate_status without the GIL, waits for the GPU if it must, and checks the result. */
#define CALL_RUN(self, work) ((self)->thread = PyEval_SaveThread(), call_resume(self, work))
bool call_resume(py_call *self, spate_status status);

/* Within CALL_RUN(): runs Python's signal handlers now and then, and says whether one raised. */
int call_is_interrupted(void *data);
spate_status call_poll(py_call *self);

static inline spate_cancel call_cancel(py_call *self)
{
    return (spate_cancel){call_is_interrupted, self};
}

/* A capsule that owns an object of the library, and keeps its owner alive for it. `kind` is a
 * literal. If this fails, the object is destroyed. */
#define HANDLE_NEW(kind, object, destroy, owner) \
    handle_new(#kind, object, (void (*)(void *))(destroy), owner)
PyObject *handle_new(const char *kind, void *object, void (*destroy)(void *), PyObject *owner);

#define HANDLE_GET(kind, handle) ((kind *)handle_get(#kind, handle))
void *handle_get(const char *kind, PyObject *capsule);

/* Appends a new reference, or NULL, and drops it. */
bool list_add(PyObject *list, PyObject *item);

/* Text that may hold a file's name, or None for NULL. */
PyObject *text_new(const char *text);

#define METHOD(name)              \
    {                             \
#name, name, METH_VARARGS \
    }

#define DEFINE_MODULE(name, ...)                                                                   \
    PyMODINIT_FUNC PyInit_##name(void);                                                            \
    PyMODINIT_FUNC PyInit_##name(void)                                                             \
    {                                                                                              \
        static PyMethodDef methods[] = {__VA_ARGS__, {0}};                                         \
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "spate." #name, .m_methods = methods}; \
        return PyModuleDef_Init(&module);                                                          \
    }

#endif
