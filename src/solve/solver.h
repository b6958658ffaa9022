/* What every solver has: its memory, its vector kernels and its first failure. */
#ifndef SPATE_SOLVE_SOLVER_H
#define SPATE_SOLVE_SOLVER_H

#include <float.h>
#include <spate/solve.h>

#include "core/context.h"
#include "solve/vector/table.h"

enum {
    SPATE_PARTIALS = 1024,
    SPATE_SCALARS = 4,
};

/* Kernels only queue work, and return nothing. The first failure is kept here, and no kernel runs
 * after it. */
struct spate_solver {
    spate_context *context;
    const spate_vector_kernels *vector;
    size_t real_size;
    spate_error failure;
    double *partials; /* SPATE_PARTIALS partial sums, and then a counter */
    double *scalars;  /* SPATE_SCALARS results for the host to read */
    spate_cancel cancel;
    struct spate_allocation *allocations;
};

/* Allocates a zeroed object whose first member is a spate_solver. Free it even if this fails. */
spate_status spate_solver_new(void **object, size_t size, spate_context *context, spate_type type,
                              spate_error *error);
/* Frees the object, and all that was allocated through its solver. Accepts NULL. */
void spate_solver_free(void *object);

/* Kernels run between these two, as between a backend's begin() and end(). The second returns the
 * solver's failure if there is one, and clears it; otherwise it returns `status`. */
spate_status spate_solver_begin(spate_solver *self, spate_plane *planes, int count,
                                spate_error *error);
spate_status spate_solver_end(spate_solver *self, spate_status status, spate_error *error);
/* Ends the call, and waits for its results. */
spate_status spate_solver_finish(spate_solver *self, spate_status status, spate_error *error);

/* Begins a call on one FLOAT64 array of this size. Kernels use `bound` in its place. */
spate_status spate_solver_begin_array(spate_solver *self, const spate_array *array,
                                      const char *role, int width, int height, spate_access access,
                                      spate_array *bound, spate_error *error);

/* In the kernels' memory: zeros, a copy, or doubles as the solver's type. NULL on failure. */
void *spate_solver_alloc(spate_solver *self, size_t size);
void *spate_solver_upload(spate_solver *self, const void *data, size_t size);
void *spate_solver_upload_reals(spate_solver *self, const double *values, size_t count);
/* The same into any memory. */
void spate_solver_write_reals(spate_solver *self, void *to, const double *values, size_t count);

/* The host waits for these, and for the uploads above, so its memory is free when they return.
 * After a failure they give NaN. */
void spate_solver_copy(spate_solver *self, void *to, const void *from, size_t size);
double spate_solver_read(spate_solver *self, const double *value);
void spate_solver_read_scalars(spate_solver *self, double *values, int count);
double spate_solver_dot(spate_solver *self, ptrdiff_t n, const void *a, const void *b);
double spate_solver_largest(spate_solver *self, ptrdiff_t n, const void *vector,
                            const void *weights);

/* False after a failure. It also asks whether to cancel, and records that as a failure. */
bool spate_solver_may_continue(spate_solver *self);

static inline double spate_solver_epsilon(const spate_solver *self)
{
    return self->real_size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON;
}

static inline bool spate_solver_can_represent(const spate_solver *self, double value)
{
    return fabs(value) <= (self->real_size == sizeof(double) ? DBL_MAX : FLT_MAX);
}

/* Whether a sum of squares is far enough from overflow and underflow to solve with. */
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

/* Finds the kernel table of this name; the second, in the solver's precision. */
#define SPATE_FIND_KERNELS(solver, name, table, error)                                \
    spate_kernels_find((solver)->context,                                             \
                       &(spate_kernel_tables)SPATE_KERNEL_TABLES(name, "cuda-solve"), \
                       (const void **)(table), error)
#define SPATE_FIND_REAL_KERNELS(solver, name, table, error)        \
    ((solver)->real_size == sizeof(double)                         \
         ? SPATE_FIND_KERNELS(solver, name##_double, table, error) \
         : SPATE_FIND_KERNELS(solver, name##_float, table, error))

/* Each queues a kernel, unless the solver has failed: from any table, from an object's own, or from
 * the vector table. */
#define SPATE_RUN_FROM(solver, table, kernel, ...) \
    do {                                           \
        if (!(solver)->failure.status)             \
            (table)->kernel(solver, __VA_ARGS__);  \
    } while (0)
#define SPATE_RUN(object, ...) SPATE_RUN_FROM(&(object)->solver, (object)->kernels, __VA_ARGS__)
#define SPATE_RUN_VECTOR(solver, ...) SPATE_RUN_FROM(solver, (solver)->vector, __VA_ARGS__)

/* Refuses a simulation whose state a failure may have left half changed. */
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
