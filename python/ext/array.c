#include "array.h"

#include "dlpack.h"
#include "pixel/array.h"

static bool set_type(ndarray *self, int code, int bits)
{
    static const char *const kinds[] = {
        [DLPACK_INT] = "int",       [DLPACK_UINT] = "uint",       [DLPACK_FLOAT] = "float",
        [DLPACK_BFLOAT] = "bfloat", [DLPACK_COMPLEX] = "complex", [DLPACK_BOOL] = "bool",
    };
    static const char *const sizes[] = {
        [1] = "8", [2] = "16", [4] = "32", [8] = "64", [16] = "128",
    };
    self->item_size = bits / 8;
    if ((size_t)code >= SPATE_COUNT(kinds) || !kinds[code] || bits % 8 ||
        (size_t)self->item_size >= SPATE_COUNT(sizes) || !sizes[self->item_size])
        return RAISE(TypeError, "%s does not hold numbers of a type that Spate knows", self->name);
    stpcpy(stpcpy(self->dtype, kinds[code]), code == DLPACK_BOOL ? "" : sizes[self->item_size]);
    self->type = spate_type_named(self->dtype);
    return true;
}

static bool set_axes(ndarray *self, int axes)
{
    self->shape.axes = axes;
    return (unsigned)axes <= MAX_AXES - 2 ||
           RAISE(ValueError, "%s has %d axes, past the limit of %d", self->name, axes,
                 MAX_AXES - 2);
}

/* Of a format as the struct module writes it, with no byte order. */
static int code_of(const char *format)
{
    if (format[0] == 'Z')
        return DLPACK_COMPLEX;
    if (strlen(format) != 1)
        return -1;
    return strchr("bhilqn", *format)   ? DLPACK_INT
           : strchr("BHILQN", *format) ? DLPACK_UINT
           : strchr("efdg", *format)   ? DLPACK_FLOAT
           : *format == '?'            ? DLPACK_BOOL
                                       : -1;
}

static bool read_buffer(py_call *call, ndarray *self, PyObject *source)
{
    PyObject *lease = call_hold(call, PyMemoryView_FromObject(source));
    Py_buffer buffer;
    if (!lease || PyObject_GetBuffer(lease, &buffer, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return set_type(self, -1, 0);
    }
    const char *format = buffer.format + strspn(buffer.format, "@=<>!");
    const bool is_read = set_axes(self, buffer.ndim) &&
                         set_type(self, code_of(format), 8 * (int)Py_MIN(buffer.itemsize, 32));
    for (int i = 0; is_read && i < buffer.ndim; i++)
        self->shape.at[i] = buffer.shape[i], self->strides[i] = buffer.strides[i];
    self->data = buffer.buf;
    self->is_native = !strchr(">!", buffer.format[0]);
    self->is_read_only = buffer.readonly;
    PyBuffer_Release(&buffer);
    return is_read;
}

/* The tensor is only borrowed. The capsule, which the call holds, then frees it. */
static bool read_capsule(ndarray *self, PyObject *capsule)
{
    const dlpack_tensor *tensor = NULL;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const dlpack_versioned *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (versioned->major != 1)
            return RAISE(BufferError, "%s is of DLPack %u, not 1", self->name, versioned->major);
        tensor = &versioned->tensor;
        self->is_read_only = versioned->flags & DLPACK_READ_ONLY;
    } else if (!(tensor = PyCapsule_GetPointer(capsule, "dltensor"))) {
        return false;
    }
    if (tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_CUDA_MANAGED)
        self->memory = SPATE_MEMORY_DEVICE;
    else if (tensor->device_type != DLPACK_CPU && tensor->device_type != DLPACK_CUDA_HOST)
        return RAISE(TypeError, "%s is on neither the CPU nor a CUDA device", self->name);
    if (!set_axes(self, tensor->axes) ||
        !set_type(self, tensor->lanes == 1 ? tensor->code : -1, tensor->bits))
        return false;

    /* Unsigned, so that a negative stride that was divided as unsigned comes out right too. */
    uint64_t packed = 1;
    for (int i = tensor->axes - 1; i >= 0; packed *= (uint64_t)tensor->shape[i--]) {
        const uint64_t stride = tensor->strides ? (uint64_t)tensor->strides[i] : packed;
        self->shape.at[i] = tensor->shape[i];
        self->strides[i] = (int64_t)(stride * (uint64_t)self->item_size);
    }
    self->data = (uint8_t *)((uintptr_t)tensor->data + tensor->byte_offset);
    self->is_native = true;
    return true;
}

/* Takes what the methods of Call return: an array, its export, and whether it is on our stream. */
static bool read_answer(py_call *call, ndarray *self, const char *name, PyObject *answer)
{
    *self = (ndarray){.name = name};
    PyObject *exported = NULL;
    int is_ordered = 0;
    if (!call_hold(call, answer) ||
        !PyArg_ParseTuple(answer, "OOp", &self->object, &exported, &is_ordered) ||
        !(PyCapsule_CheckExact(exported) ? read_capsule(self, exported)
                                         : read_buffer(call, self, exported)))
        return false;
    call->must_wait |= !is_ordered;

    uint64_t offsets = (uintptr_t)self->data, packed = (uint64_t)self->item_size;
    for (int i = self->shape.axes - 1; i >= 0; packed *= (uint64_t)self->shape.at[i--]) {
        if (self->shape.at[i] <= 1)
            self->strides[i] = (int64_t)packed;
        offsets |= (uint64_t)self->strides[i];
    }
    self->is_native &= offsets % (uint64_t)self->item_size == 0;
    return true;
}

static void find_extent(const ndarray *self, uintptr_t *start, uintptr_t *end)
{
    *start = (uintptr_t)self->data;
    *end = *start + (uintptr_t)self->item_size;
    for (int i = 0; i < self->shape.axes; i++)
        *(self->strides[i] < 0 ? start : end) +=
            (uintptr_t)self->strides[i] * (uintptr_t)(self->shape.at[i] - 1);
}

bool array_take(py_call *call, ndarray *self, PyObject *given, const char *name)
{
    if (!read_answer(call, self, name, call_ask(call, "take", "Os", given, name)))
        return false;
    uintptr_t start = 0, end = 0;
    find_extent(self, &start, &end);
    call->reads_out |= start < call->out_end && call->out_start < end;
    return true;
}

bool array_take_out(py_call *call, ndarray *self, PyObject *given)
{
    self->object = NULL;
    if (given == Py_None)
        return true;
    if (!array_take(call, self, given, "out"))
        return false;
    find_extent(self, &call->out_start, &call->out_end);
    return !self->is_read_only || RAISE(ValueError, "out is read-only");
}

bool array_is_packed(const ndarray *self, int first)
{
    uint64_t packed = (uint64_t)self->item_size;
    for (int i = self->shape.axes - 1; i >= first; packed *= (uint64_t)self->shape.at[i--])
        if ((uint64_t)self->strides[i] != packed)
            return false;
    return self->is_native;
}

static bool replace(py_call *call, ndarray *self, const char *method)
{
    return read_answer(call, self, self->name, call_ask(call, method, "(O)", self->object));
}

bool array_pack(py_call *call, ndarray *self)
{
    return array_is_packed(self, 0) || replace(call, self, "pack");
}

bool array_add_alpha(py_call *call, ndarray *self)
{
    return replace(call, self, "add_alpha");
}

static PyObject *tuple_of(const shape *sides)
{
    PyObject *tuple = PyTuple_New(sides->axes);
    for (int i = 0; tuple && i < sides->axes; i++) {
        PyObject *side = PyLong_FromLongLong(sides->at[i]);
        if (!side || PyTuple_SetItem(tuple, i, side) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

bool array_expect(const ndarray *self, const char *dtype, shape wanted)
{
    if (strcmp(self->dtype, dtype) != 0)
        return RAISE(TypeError, "%s is %s, and must be %s", self->name, self->dtype, dtype);
    if (self->shape.axes == wanted.axes &&
        memcmp(self->shape.at, wanted.at, sizeof(int64_t) * (size_t)wanted.axes) == 0)
        return true;
    PyObject *has = tuple_of(&self->shape), *needs = has ? tuple_of(&wanted) : NULL;
    if (needs)
        PyErr_Format(PyExc_ValueError, "%s has the shape %R, and must have %R", self->name, has,
                     needs);
    Py_XDECREF(has);
    Py_XDECREF(needs);
    return false;
}

bool array_expect_memory(const ndarray *self, spate_memory memory)
{
    return self->memory == memory || RAISE(ValueError, "%s must be on the %s", self->name,
                                           memory == SPATE_MEMORY_HOST ? "CPU" : "GPU");
}

bool array_take_packed(py_call *call, ndarray *self, PyObject *given, const char *name,
                       const char *dtype, shape wanted)
{
    return array_take(call, self, given, name) && array_expect(self, dtype, wanted) &&
           array_pack(call, self);
}

/* It is checked, since a library that is asked for one array may give another. */
static bool allocate(py_call *call, ndarray *self, const char *dtype, shape wanted, PyObject *like)
{
    PyObject *answer = call_ask(call, "empty", "NsO", tuple_of(&wanted), dtype, like);
    return read_answer(call, self, "the result", answer) && array_expect(self, dtype, wanted);
}

bool array_make_out(py_call *call, ndarray *self, const char *dtype, shape wanted)
{
    return self->object ? array_expect(self, dtype, wanted)
                        : allocate(call, self, dtype, wanted, Py_None);
}

bool array_stage(py_call *call, ndarray *self, shape staged)
{
    const ndarray given = *self;
    const bool is_made = allocate(call, self, given.dtype, staged, given.object);
    self->target = given.object;
    return is_made;
}

bool array_make_packed(py_call *call, ndarray *self, const char *dtype, shape wanted)
{
    return array_make_out(call, self, dtype, wanted) &&
           ((array_is_packed(self, 0) && !call->reads_out) || array_stage(call, self, wanted));
}

PyObject *array_finish(py_call *call, const ndarray *self)
{
    return self->target ? call_ask(call, "assign", "OO", self->target, self->object)
                        : Py_NewRef(self->object);
}

bool check_size(py_call *call, int64_t width, int64_t height, const char *name)
{
    return call_check(call, spate_check_size((int)Py_MIN(width, INT_MAX),
                                             (int)Py_MIN(height, INT_MAX), name, &call->error));
}

spate_array array_as_grid(const ndarray *self)
{
    const int y = self->shape.axes - 2;
    const int64_t step = self->strides[y + 1] / self->item_size;
    return (spate_array){self->type,
                         (int)self->shape.at[y + 1],
                         (int)self->shape.at[y],
                         self->memory,
                         self->data,
                         self->strides[y],
                         step < 1 || step > INT_MAX ? -1 : (int)step};
}

bool array_is_grid(const ndarray *self)
{
    const spate_array grid = array_as_grid(self);
    return self->is_native && spate_array_check(&grid, self->name, NULL) == SPATE_OK;
}

bool array_take_grid(py_call *call, spate_array *grid, PyObject *given, const char *name)
{
    ndarray self;
    if (!array_take(call, &self, given, name))
        return false;
    if (!self.type)
        return RAISE(TypeError, "%s is %s, which Spate does not take", name, self.dtype);
    if (self.shape.axes != 2)
        return RAISE(ValueError, "%s must have 2 axes, and has %d", name, self.shape.axes);
    if (!check_size(call, self.shape.at[1], self.shape.at[0], name) ||
        (!array_is_grid(&self) && !array_pack(call, &self)))
        return false;
    *grid = array_as_grid(&self);
    return true;
}
