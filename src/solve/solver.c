#include "solve/solver.h"

#include <stdlib.h>

#include "pixel/binding.h"

typedef struct spate_allocation {
    spate_buffer buffer;
    struct spate_allocation *next;
} spate_allocation;

spate_status spate_solver_new(void **object, size_t size, spate_context *context, spate_type type,
                              spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(type == SPATE_TYPE_FLOAT32 || type == SPATE_TYPE_FLOAT64, error,
                  "type must be float32 or float64");
    spate_solver *self = *object = calloc(1, size);
    if (!self)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a solver");
    *self = (spate_solver){context, .real_size = spate_type_size(type)};
    SPATE_TRY(SPATE_FIND_REAL_KERNELS(self, vector, &self->vector, error));
    SPATE_TRY(spate_solver_begin(self, NULL, 0, error));
    self->partials =
        spate_solver_alloc(self, sizeof(double) * (SPATE_PARTIALS + 1 + SPATE_SCALARS));
    self->scalars = self->partials ? self->partials + SPATE_PARTIALS + 1 : NULL;
    return spate_solver_end(self, SPATE_OK, error);
}

void spate_solver_free(void *object)
{
    spate_solver *self = object;
    while (self && self->allocations) {
        spate_allocation *first = self->allocations;
        self->allocations = first->next;
        spate_buffer_release(self->context, &first->buffer);
        free(first);
    }
    free(self);
}

spate_status spate_solver_begin(spate_solver *self, spate_plane *planes, int count,
                                spate_error *error)
{
    for (int i = 0; i < count; i++)
        SPATE_REQUIRE((unsigned)planes[i].memory <= SPATE_MEMORY_DEVICE, error,
                      "%d is an unknown memory", planes[i].memory);
    return self->context->backend.begin(self->context, planes, count, error);
}

spate_status spate_solver_begin_array(spate_solver *self, const spate_array *array,
                                      const char *role, int width, int height, spate_access access,
                                      spate_array *bound, spate_error *error)
{
    SPATE_TRY(spate_array_check_shape(array, role, SPATE_TYPE_FLOAT64, width, height, error));
    *bound = *array;
    spate_bindings bindings = {0};
    spate_bind_array(&bindings, bound, access);
    return spate_bindings_begin(&bindings, self->context, error);
}

spate_status spate_solver_end(spate_solver *self, spate_status status, spate_error *error)
{
    if (self->failure.status)
        status = spate_solver_check(self, error);
    self->failure.status = SPATE_OK;
    /* A solve that falls short still hands back what it reached. */
    SPATE_TRY(self->context->backend.end(
        self->context, status == SPATE_ERROR_CONVERGENCE ? SPATE_OK : status, error));
    return status;
}

spate_status spate_solver_finish(spate_solver *self, spate_status status, spate_error *error)
{
    status = spate_solver_end(self, status, error);
    SPATE_TRY(self->context->backend.wait(self->context, 0, error));
    return status;
}

static void *reserve(spate_solver *self, size_t size)
{
    if (self->failure.status)
        return NULL;
    spate_allocation *added = malloc(sizeof(*added));
    if (!added) {
        spate_error_set(&self->failure, SPATE_ERROR_MEMORY, "out of memory for a solver");
        return NULL;
    }
    *added = (spate_allocation){.next = self->allocations};
    self->allocations = added;
    spate_buffer_reserve(self->context, &added->buffer, size ? size : 1, &self->failure);
    return added->buffer.data;
}

void spate_solver_copy(spate_solver *self, void *to, const void *from, size_t size)
{
    SPATE_RUN_VECTOR(self, copy, to, from, size);
}

void *spate_solver_alloc(spate_solver *self, size_t size)
{
    void *data = reserve(self, size);
    SPATE_RUN_VECTOR(self, zero, data, size);
    return data;
}

void *spate_solver_upload(spate_solver *self, const void *data, size_t size)
{
    void *copy = reserve(self, size);
    if (size)
        spate_solver_copy(self, copy, data, size);
    return copy;
}

void spate_solver_write_reals(spate_solver *self, void *to, const double *values, size_t count)
{
    if (self->real_size == sizeof(double)) {
        spate_solver_copy(self, to, values, sizeof(double) * count);
        return;
    }
    float run[4096];
    for (size_t done = 0, length = 0; done < count; done += length) {
        for (length = 0; length < SPATE_COUNT(run) && done + length < count; length++)
            run[length] = (float)values[done + length];
        spate_solver_copy(self, (float *)to + done, run, sizeof(float) * length);
    }
}

void *spate_solver_upload_reals(spate_solver *self, const double *values, size_t count)
{
    void *copy = reserve(self, self->real_size * count);
    if (count)
        spate_solver_write_reals(self, copy, values, count);
    return copy;
}

double spate_solver_read(spate_solver *self, const double *value)
{
    double result = NAN;
    spate_solver_copy(self, &result, value, sizeof(result));
    return result;
}

void spate_solver_read_scalars(spate_solver *self, double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = NAN;
    spate_solver_copy(self, values, self->scalars, sizeof(*values) * (size_t)count);
}

double spate_solver_dot(spate_solver *self, ptrdiff_t n, const void *a, const void *b)
{
    SPATE_RUN_VECTOR(self, dot, n, a, b, self->scalars);
    return spate_solver_read(self, self->scalars);
}

double spate_solver_largest(spate_solver *self, ptrdiff_t n, const void *vector,
                            const void *weights)
{
    SPATE_RUN_VECTOR(self, largest, n, vector, weights, self->scalars);
    return spate_solver_read(self, self->scalars);
}

bool spate_solver_may_continue(spate_solver *self)
{
    if (!self->failure.status && self->cancel.is_wanted &&
        self->cancel.is_wanted(self->cancel.data))
        spate_error_set(&self->failure, SPATE_ERROR_CANCELLED, "interrupted");
    return !self->failure.status;
}
