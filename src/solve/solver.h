/* What every solver does around its kernels. */
#ifndef SPATE_SOLVE_SOLVER_H
#define SPATE_SOLVE_SOLVER_H

#include <float.h>

#include "pixel/array.h"
#include "solve/ops.h"

/* Allocates an object whose first member is its solver, with all else zero. Free it even if this
 * fails. */
spate_status spate_solver_new(void **object, size_t size, spate_context *context, spate_type type,
                              spate_error *error);
/* Frees the object and all that its solver gave. Accepts NULL. */
void spate_solver_free(void *object);

/* Bracket each use of the table, as a backend's begin() and end() do. The second prefers the
 * solver's own failure to `status`, and forgets it. */
spate_status spate_solver_begin(spate_solver *self, spate_plane *planes, int count,
                                spate_error *error);
spate_status spate_solver_end(spate_solver *self, spate_status status, spate_error *error);
/* The same, but it waits for the results. */
spate_status spate_solver_finish(spate_solver *self, spate_status status, spate_error *error);

/* Begins a call on one array, which must be FLOAT64 of this size. */
spate_status spate_solver_begin_array(spate_solver *self, const spate_array *array,
                                      const char *role, int width, int height, bool is_written,
                                      spate_grid *grid, spate_error *error);

/* In the kernels' memory: zeros, a copy, or doubles as the solver's type. NULL on failure. */
void *spate_solver_alloc(spate_solver *self, size_t size);
void *spate_solver_upload(spate_solver *self, const void *data, size_t size);
void *spate_solver_upload_reals(spate_solver *self, const double *values, size_t count);
/* The same into any memory. */
void spate_solver_write_reals(spate_solver *self, void *to, const double *values, size_t count);

/* NaN after a failure. */
double spate_solver_read(spate_solver *self, const double *value);
/* The table's functions of these names, with their results read. */
double spate_solver_dot(spate_solver *self, ptrdiff_t n, const void *a, const void *b);
double spate_solver_largest(spate_solver *self, ptrdiff_t n, const void *vector,
                            const void *weights);

/* False after a failure, which the caller's wish to cancel becomes. */
bool spate_solver_may_continue(spate_solver *self);

static inline double spate_solver_epsilon(const spate_solver *self)
{
    return self->real_size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON;
}

static inline bool spate_solver_can_represent(const spate_solver *self, double value)
{
    return fabs(value) <= (self->real_size == sizeof(double) ? DBL_MAX : FLT_MAX);
}

/* Whether a sum of squares, and any that a solver makes from it, is safe from the ends of the
 * range. */
static inline bool spate_is_moderate(double squares)
{
    return squares > 1e-200 && squares < 1e200;
}

static inline spate_status spate_solver_check(const spate_solver *self, spate_error *error)
{
    return self->failure.status
               ? SPATE_FAIL(error, self->failure.status, "%s", self->failure.message)
               : SPATE_OK;
}

/* Tight, and in the kernels' memory. */
static inline spate_array spate_solver_array(const spate_solver *self, spate_type type, int width,
                                             int height, void *data)
{
    spate_array array = spate_array_tight(type, width, height, data);
    array.memory = self->context->kernel_memory;
    return array;
}

/* Calls one of the table's functions, unless the solver has failed. */
#define SPATE_RUN(solver, op, ...)                  \
    do {                                            \
        if (!(solver)->failure.status)              \
            (solver)->ops->op(solver, __VA_ARGS__); \
    } while (0)

/* For a run, whose state a failure may leave half changed. */
#define SPATE_REQUIRE_USABLE(run, error) \
    SPATE_REQUIRE(run && !run->has_failed, error, #run " %s", run ? "has failed" : "is NULL")

/* The whole body of a spate_NAME_create(), around the call that sets *NAME up. */
#define SPATE_CREATE(name, context, type, error, set_up)                                         \
    SPATE_REQUIRE(name, error, #name " is NULL");                                                \
    *name = NULL;                                                                                \
    spate_status status = spate_solver_new((void **)name, sizeof(**name), context, type, error); \
    if (status == SPATE_OK)                                                                      \
        status = set_up;                                                                         \
    if (status != SPATE_OK) {                                                                    \
        spate_##name##_destroy(*name);                                                           \
        *name = NULL;                                                                            \
    }                                                                                            \
    return status

#endif
