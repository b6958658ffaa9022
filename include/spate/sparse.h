/* Sparse matrices: files, products and conjugate gradients.
 *
 * An object keeps its own copy of the matrix, in its context's memory and as FLOAT32 or FLOAT64.
 * Its vectors are of that type. Destroy it before its context. */
#ifndef SPATE_SPARSE_H
#define SPATE_SPARSE_H

#include <spate/array.h>
#include <spate/convergence.h>

#define SPATE_MAX_ROWS 250000000
#define SPATE_MAX_ENTRIES 2147480000

/* Compressed rows in host memory. Row r has entries offsets[r] to offsets[r + 1] - 1, whose
 * indices count columns from 0 and ascend. */
typedef struct spate_csr {
    int rows, columns;
    int *offsets, *indices;
    double *values;
} spate_csr;

/* From entries in any order, counted from 0. Duplicates are summed and zeros are kept. */
SPATE_API spate_status spate_csr_from_entries(spate_csr *matrix, int rows, int columns,
                                              size_t count, const int *entry_rows,
                                              const int *entry_columns, const double *values,
                                              spate_error *error);

/* Matrix Market: any real, integer or pattern matrix is read, and a general one is written. */
SPATE_API spate_status spate_csr_read(spate_csr *matrix, const char *path, spate_error *error);
SPATE_API spate_status spate_csr_write(const spate_csr *matrix, const char *path,
                                       spate_error *error);

/* As spate_csr_read(), but first it shows `check` what the file declares, and a failure there is
 * the call's. A few bytes can declare millions of rows, each of which costs time and memory. */
typedef spate_status spate_csr_check_fn(void *data, int rows, int columns, int64_t stored_entries,
                                        spate_error *error);
SPATE_API spate_status spate_csr_read_checked(spate_csr *matrix, const char *path,
                                              spate_csr_check_fn *check, void *data,
                                              spate_error *error);

/* The size that a file's first lines state, or zeros if they cannot be read ahead, as a pipe's
 * cannot. It fails only for a size past the limits. */
SPATE_API spate_status spate_csr_peek(int *rows, int *columns, const char *path,
                                      spate_error *error);

/* Frees what spate_csr_from_entries() or spate_csr_read() gave. */
SPATE_API void spate_csr_clear(spate_csr *matrix);

typedef struct spate_spmv spate_spmv;

SPATE_API spate_status spate_spmv_create(spate_spmv **spmv, spate_context *context,
                                         const spate_csr *matrix, spate_type type,
                                         spate_error *error);
SPATE_API void spate_spmv_destroy(spate_spmv *spmv);

/* y = A x, where the two do not overlap. It may be queued, as an image call may. */
SPATE_API spate_status spate_spmv_apply(spate_spmv *spmv, const void *x, void *y,
                                        spate_memory memory, spate_error *error);

/* Conjugate gradients, preconditioned by the diagonal, for a symmetric positive definite matrix. */
typedef struct spate_cg spate_cg;

SPATE_API spate_status spate_cg_create(spate_cg **cg, spate_context *context,
                                       const spate_csr *matrix, spate_type type,
                                       spate_error *error);
SPATE_API void spate_cg_destroy(spate_cg *cg);

/* Solves A x = b, starting from what x holds. It succeeds only if its bound on the error meets the
 * tolerance. The first call also probes the matrix for that bound, which costs about a solve.
 * params and reached may be NULL. */
SPATE_API spate_status spate_cg_solve(spate_cg *cg, const void *b, void *x, spate_memory memory,
                                      const spate_convergence_params *params,
                                      spate_convergence *reached, spate_error *error);

#endif
