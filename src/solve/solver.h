/* What every solver does around its kernels. */
#ifndef SPATE_SOLVE_SOLVER_H
#define SPATE_SOLVE_SOLVER_H

#include <float.h>

#include "pixel/array.h"
#include "solve/ops.h"

/* Allocates an object whose first member is its engine, with all else zero. Free it even if this
 * fails. */
spate_status spate_engine_new(void **object, size_t size, spate_context *context, spate_type type,
                              spate_error *error);
/* Frees the object and all that its engine gave. Accepts NULL. */
void spate_engine_free(void *object);

/* Bracket each use of the table, as a backend's begin() and end() do. The second prefers the
 * engine's own failure to `status`, and forgets it. */
spate_status spate_engine_begin(spate_engine *self, spate_plane *planes, int count,
                                spate_error *error);
spate_status spate_engine_end(spate_engine *self, spate_status status, spate_error *error);
/* The same, but it waits for the results. */
spate_status spate_engine_finish(spate_engine *self, spate_status status, spate_error *error);

/* Begins a call on one array, which must be FLOAT64 of this size. */
spate_status spate_engine_begin_array(spate_engine *self, const spate_array *array,
                                      const char *role, int width, int height, bool is_written,
                                      spate_grid *grid, spate_error *error);

/* In the kernels' memory: zeros, a copy, or doubles as the engine's type. NULL on failure. */
void *spate_engine_alloc(spate_engine *self, size_t size);
void *spate_engine_upload(spate_engine *self, const void *data, size_t size);
void *spate_engine_upload_reals(spate_engine *self, const double *values, size_t count);
/* The same into any memory. */
void spate_engine_write_reals(spate_engine *self, void *to, const double *values, size_t count);

/* NaN after a failure. */
double spate_engine_read(spate_engine *self, const double *value);
/* The table's functions of these names, with their results read. */
double spate_engine_dot(spate_engine *self, ptrdiff_t n, const void *a, const void *b);
double spate_engine_largest(spate_engine *self, ptrdiff_t n, const void *vector,
                            const void *weights);

/* False after a failure, which the caller's wish to cancel becomes. */
bool spate_engine_goes_on(spate_engine *self);

static inline double spate_engine_epsilon(const spate_engine *self)
{
    return self->real_size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON;
}

static inline bool spate_engine_holds(const spate_engine *self, double value)
{
    return fabs(value) <= (self->real_size == sizeof(double) ? DBL_MAX : FLT_MAX);
}

/* Whether a sum of squares, and any that a solver makes from it, is safe from the ends of the
 * range. */
static inline bool spate_is_moderate(double squares)
{
    return squares > 1e-200 && squares < 1e200;
}

static inline spate_status spate_engine_check(const spate_engine *self, spate_error *error)
{
    return self->failure.status
               ? SPATE_FAIL(error, self->failure.status, "%s", self->failure.message)
               : SPATE_OK;
}

/* Tight, and in the kernels' memory. */
static inline spate_array spate_engine_array(const spate_engine *self, spate_type type, int width,
                                             int height, void *data)
{
    spate_array array = spate_array_tight(type, width, height, data);
    array.memory = self->context->kernel_memory;
    return array;
}

/* Calls one of the table's functions, unless the engine has failed. */
#define SPATE_RUN(engine, op, ...)                  \
    do {                                            \
        if (!(engine)->failure.status)              \
            (engine)->ops->op(engine, __VA_ARGS__); \
    } while (0)

/* For a run, whose state a failure may leave half changed. */
#define SPATE_REQUIRE_SOUND(run, error) \
    SPATE_REQUIRE(run && !run->is_broken, error, #run " %s", run ? "has failed" : "is NULL")

/* The whole body of a spate_NAME_create(), around the call that sets *NAME up. */
#define SPATE_CREATE(name, context, type, error, set_up)                                         \
    SPATE_REQUIRE(name, error, #name " is NULL");                                                \
    *name = NULL;                                                                                \
    spate_status status = spate_engine_new((void **)name, sizeof(**name), context, type, error); \
    if (status == SPATE_OK)                                                                      \
        status = set_up;                                                                         \
    if (status != SPATE_OK) {                                                                    \
        spate_##name##_destroy(*name);                                                           \
        *name = NULL;                                                                            \
    }                                                                                            \
    return status

#endif
