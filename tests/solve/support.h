#ifndef SPATE_TESTS_SOLVE_SUPPORT_H
#define SPATE_TESTS_SOLVE_SUPPORT_H

#include <spate/solve.h>

#include "support/canvas.h"

/* From -1 to 1. */
static inline double random_real(uint32_t *seed)
{
    return random_below(seed, 20001) / 1e4 - 1;
}

/* For a spate_cancel, with an int of the calls that are let through. */
static inline int count_down(void *calls)
{
    return (*(int *)calls)-- <= 0;
}

/* Doubles as `type`, in the memory that the context computes in. */
typedef struct vector {
    spate_context *context;
    spate_type type;
    spate_memory memory;
    size_t count;
    void *data;
} vector;

static inline vector vector_of(spate_context *context, spate_type type, const double *values,
                               size_t count)
{
    const bool on_gpu = spate_context_backend(context) == SPATE_BACKEND_CUDA;
    vector self = {context, type, on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST, count};
    const size_t size = spate_type_size(type) * count;
    float *narrow = malloc(sizeof(float) * count);
    for (size_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    assert_ok(spate_alloc(context, self.memory, size, &self.data, &error));
    assert_ok(spate_copy(context, self.data, self.memory,
                         type == SPATE_TYPE_FLOAT32 ? (void *)narrow : values, SPATE_MEMORY_HOST,
                         size, &error));
    free(narrow);
    return self;
}

/* Frees the vector, after reading it into any `values`. */
static inline void vector_take(vector *self, double *values)
{
    float *narrow = malloc(sizeof(float) * self->count);
    const bool is_float = self->type == SPATE_TYPE_FLOAT32;
    if (values)
        assert_ok(spate_copy(self->context, is_float ? (void *)narrow : values, SPATE_MEMORY_HOST,
                             self->data, self->memory, spate_type_size(self->type) * self->count,
                             &error));
    for (size_t i = 0; values && is_float && i < self->count; i++)
        values[i] = narrow[i];
    free(narrow);
    spate_free(self->context, self->memory, self->data);
}

#endif
