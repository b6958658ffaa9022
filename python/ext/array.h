/* Arrays of NumPy, CuPy and PyTorch, read through the buffer protocol or DLPack. The arrays' own
 * libraries allocate and repack them. Everything here lasts as long as the call. */
#ifndef SPATE_PYTHON_ARRAY_H
#define SPATE_PYTHON_ARRAY_H

#include "call.h"

#include <spate/array.h>

#define MAX_AXES 16

typedef struct shape {
    int axes;
    int64_t at[MAX_AXES];
} shape;

#define SHAPE(...) ((shape){SPATE_COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef struct ndarray {
    PyObject *object;
    PyObject *target; /* if this only stands in for out=, which gets a copy at the end */
    const char *name;
    uint8_t *data;
    spate_memory memory;
    char dtype[16];  /* as NumPy names it */
    spate_type type; /* or 0 for one that the library lacks */
    int64_t item_size;
    shape shape;
    int64_t strides[MAX_AXES]; /* in bytes; that of an axis of length 1 is as if it were packed */
    bool is_native;            /* aligned, and in the machine's byte order */
    bool is_read_only;
} ndarray;

bool array_take(py_call *call, ndarray *self, PyObject *given, const char *name);

/* Take out= before the inputs, so that those that lie in it are noticed. For None, `object` is
 * left as NULL. */
bool array_take_out(py_call *call, ndarray *self, PyObject *given);

/* The bytes to an item, counted in row-major order over the first `axes`. */
static inline ptrdiff_t array_offset(const ndarray *self, int axes, int64_t item)
{
    ptrdiff_t offset = 0;
    for (int i = axes - 1; i >= 0; item /= self->shape.at[i--])
        offset += item % self->shape.at[i] * self->strides[i];
    return offset;
}

/* Whether the axes from `first` on are native, in row-major order and have no padding. */
bool array_is_packed(const ndarray *self, int first);

/* Replaces it with a packed copy on its device, unless it is packed. */
bool array_pack(py_call *call, ndarray *self);

/* Replaces uint16 RGB, which is no format of the library's, with opaque RGBA. */
bool array_add_alpha(py_call *call, ndarray *self);

bool array_expect(const ndarray *self, const char *dtype, shape wanted);
bool array_expect_memory(const ndarray *self, spate_memory memory);

/* array_take(), array_expect() and array_pack(). */
bool array_take_packed(py_call *call, ndarray *self, PyObject *given, const char *name,
                       const char *dtype, shape wanted);

/* Makes the result, or checks the array that array_take_out() gave. */
bool array_make_out(py_call *call, ndarray *self, const char *dtype, shape wanted);

/* Has the work write a packed array of this shape instead. */
bool array_stage(py_call *call, ndarray *self, shape staged);

/* array_make_out(), and array_stage() unless the result can be written as it is. */
bool array_make_packed(py_call *call, ndarray *self, const char *dtype, shape wanted);

/* Returns a new reference to the result. */
PyObject *array_finish(py_call *call, const ndarray *self);

/* Whether the last two axes, whose size is checked, can be a spate_array as they lie. */
bool array_is_grid(const ndarray *self);

/* A 2-D array as the library's, which is packed first if it has to be. */
bool array_take_grid(py_call *call, spate_array *grid, PyObject *given, const char *name);
spate_array array_as_grid(const ndarray *self);

/* Refuses what is empty or past the limits, before any of it is allocated. */
bool check_size(py_call *call, int64_t width, int64_t height, const char *name);

#endif
