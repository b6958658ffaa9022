/* Saves a run's state as a file of named records; docs/checkpoints.md has the format. Each solver
 * lists its records in one function, which serves for both saving and resuming. */
#ifndef SPATE_SOLVE_CHECKPOINT_H
#define SPATE_SOLVE_CHECKPOINT_H

#include "core/options.h"
#include "solve/solver.h"

typedef struct spate_checkpoint spate_checkpoint;

/* Called between spate_solver_begin() and spate_solver_end(). */
typedef spate_status spate_records_fn(void *object, spate_checkpoint *file, spate_error *error);

/* `object` starts with its solver. `kind` is its subcommand's name. */
spate_status spate_checkpoint_save(void *object, const char *kind, spate_records_fn *records,
                                   const char *path, spate_error *error);
spate_status spate_checkpoint_resume(void *object, const char *kind, spate_records_fn *records,
                                     const char *path, spate_error *error);

bool spate_checkpoint_resumes(const spate_checkpoint *file);

/* Settings, which must match on resuming. The second function takes every option but
 * `exception`. */
spate_status spate_checkpoint_setting(spate_checkpoint *file, const char *name,
                                      const double *values, size_t count, spate_error *error);
spate_status spate_checkpoint_settings(spate_checkpoint *file, const spate_schema *schema,
                                       const void *params, const char *exception,
                                       spate_error *error);

/* State in host memory, and state in the kernels' memory as `rows` of `size` bytes, `stride`
 * apart. */
spate_status spate_checkpoint_host(spate_checkpoint *file, const char *name, void *data,
                                   size_t size, spate_error *error);
spate_status spate_checkpoint_rows(spate_checkpoint *file, const char *name, void *data,
                                   size_t size, size_t stride, int rows, spate_error *error);

#define SPATE_CHECKPOINT_VALUE(file, name, value, error) \
    spate_checkpoint_host(file, name, &(value), sizeof(value), error)

#define SPATE_FAIL_DAMAGED(error) SPATE_FAIL(error, SPATE_ERROR_READ, "it is damaged or cut short")

#endif
