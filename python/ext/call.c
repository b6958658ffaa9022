#include "call.h"

#include <ctype.h>
#include <time.h>

/* Taking the GIL from a busy thread costs its switch interval, 5 ms. */
#define POLL_SECONDS 0.1

/* Types cache their attributes by the name's address, so it must be interned. */
static PyObject *attribute_of(PyObject *object, const char *name)
{
    PyObject *key = PyUnicode_InternFromString(name);
    PyObject *value = key ? PyObject_GetAttr(object, key) : NULL;
    Py_XDECREF(key);
    return value;
}

PyObject *call_ask(py_call *self, const char *method, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *function = arguments ? attribute_of(self->host, method) : NULL;
    PyObject *answer = function ? PyObject_CallObject(function, arguments) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    return answer;
}

int call_begin(PyObject *host, void *data)
{
    py_call *self = data;
    self->host = host;
    self->context_handle = call_hold(self, attribute_of(host, "handle"));
    return self->context_handle &&
           (self->context = HANDLE_GET(spate_context, self->context_handle));
}

void call_end(py_call *self)
{
    Py_XDECREF(self->held);
}

bool list_add(PyObject *list, PyObject *item)
{
    const bool is_added = list && item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_added;
}

PyObject *call_hold(py_call *self, PyObject *object)
{
    if (object && !self->held)
        self->held = PyList_New(0);
    return list_add(self->held, object) ? object : NULL;
}

void *call_alloc(py_call *self, size_t count, size_t size)
{
    void *memory = calloc(count + !count, size);
    if (!memory)
        return PyErr_NoMemory();
    return call_hold(self, HANDLE_NEW(memory, memory, free, NULL)) ? memory : NULL;
}

PyObject *text_new(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace")
                : Py_NewRef(Py_None);
}

bool refuse_type(const char *name, const char *wanted, PyObject *given)
{
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(given));
    if (type)
        PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", name, wanted, type);
    Py_XDECREF(type);
    return false;
}

static PyObject *exception_for(py_call *self, spate_status status)
{
    switch (status) {
    case SPATE_ERROR_ARGUMENT:
    case SPATE_ERROR_LIMIT:
        return PyExc_ValueError;
    case SPATE_ERROR_MEMORY:
        return PyExc_MemoryError;
    case SPATE_ERROR_READ:
    case SPATE_ERROR_WRITE:
        return PyExc_OSError;
    case SPATE_ERROR_CONVERGENCE: {
        PyObject *package = call_hold(self, PyImport_ImportModule("spate"));
        return package ? call_hold(self, PyObject_GetAttrString(package, "ConvergenceError"))
                       : NULL;
    }
    default:
        return PyExc_RuntimeError;
    }
}

void spell_flags_as_keywords(char *message)
{
    char *to = message;
    for (const char *from = message; *from;) {
        const bool starts_word = to == message || to[-1] == ' ';
        if (!starts_word || strncmp(from, "--", 2) != 0 || !islower((unsigned char)from[2])) {
            *to++ = *from++;
            continue;
        }
        const bool is_audio = strncmp(from, "--audio-codec", strlen("--audio-codec")) == 0;
        for (from += 2; islower((unsigned char)*from) || *from == '-'; from++)
            *to++ = (char)(*from == '-' ? '_' : *from);
        to -= is_audio ? strlen("_codec") : 0;
        *to++ = '=';
        from += from[0] == ' ' && isdigit((unsigned char)from[1 + (from[1] == '-')]);
    }
    *to = 0;
}

bool call_check(py_call *self, spate_status status)
{
    if (PyErr_Occurred())
        return false;
    PyObject *type = status == SPATE_OK ? NULL : exception_for(self, status);
    if (type) {
        spell_flags_as_keywords(self->error.message);
        PyErr_Format(type, "%s", self->error.message);
    }
    return status == SPATE_OK;
}

bool call_resume(py_call *self, spate_status status)
{
    if (self->must_wait && self->context) {
        const bool is_fine = status == SPATE_OK;
        const spate_status waited =
            spate_context_wait(self->context, 0, is_fine ? &self->error : NULL);
        status = is_fine ? waited : status;
    }
    PyEval_RestoreThread(self->thread);
    return call_check(self, status);
}

int call_is_interrupted(void *data)
{
    py_call *self = data;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (self->next_poll == 0)
        self->next_poll = now + POLL_SECONDS;
    if (now < self->next_poll)
        return false;

    PyEval_RestoreThread(self->thread);
    const bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    self->thread = PyEval_SaveThread();
    if (!has_raised)
        self->next_poll = now + POLL_SECONDS;
    return has_raised;
}

spate_status call_poll(py_call *self)
{
    return call_is_interrupted(self) ? SPATE_ERROR_CANCELLED : SPATE_OK;
}

typedef struct handle {
    void *object;
    void (*destroy)(void *);
    PyObject *owner;
} handle;

static void handle_free(PyObject *capsule)
{
    handle *self = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    self->destroy(self->object);
    Py_XDECREF(self->owner);
    free(self);
}

PyObject *handle_new(const char *kind, void *object, void (*destroy)(void *), PyObject *owner)
{
    handle *self = malloc(sizeof(*self));
    PyObject *capsule = self ? PyCapsule_New(self, kind, handle_free) : PyErr_NoMemory();
    if (!capsule) {
        destroy(object);
        free(self);
        return NULL;
    }
    *self = (handle){object, destroy, Py_XNewRef(owner)};
    return capsule;
}

void *handle_get(const char *kind, PyObject *capsule)
{
    const handle *self = PyCapsule_GetPointer(capsule, kind);
    return self ? self->object : NULL;
}
