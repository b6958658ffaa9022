/* The files of the solvers' subcommands. */
#ifndef SPATE_CLI_SOLVE_NUMBERS_H
#define SPATE_CLI_SOLVE_NUMBERS_H

#include "cli/batch/batch.h"
#include "io/lines.h"
#include "io/tables/table.h"
#include "solve/options.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_csr, spate_csr_clear)

/* For file_kinds. */
int is_matrix_extension(const char *extension);
int is_table_extension(const char *extension);

/* Cancels when interrupted() is true. */
extern const spate_cancel on_interruption;

/* Fails with the reason, prefixed by `flag` and the path if there is a flag. The readers below do
 * the same. */
gboolean fail_on(const char *flag, const char *path, const spate_error *reason, GError **error);

/* Reads .npy, .mtx, .ply or text. Its columns are yet to be chosen. */
gboolean read_table(spate_table *table, const char *flag, const char *path, GError **error);

/* The same, keeping every column except text and row numbers. A .npy file may hold NaN. */
gboolean read_grid(spate_table *grid, const char *path, GError **error);

typedef struct vector_file {
    const char *flag, *path;
    const char *column; /* its name or number, or NULL */
} vector_file;

/* The vector must have `length` numbers. `rows` and `columns` are the matrix's, for the message. */
spate_status read_vector(spate_table *vector, vector_file file, int length, int rows, int columns,
                         spate_error *error);

/* `check` sees the size that the file declares, before any memory is allocated for it. */
gboolean read_matrix(spate_csr *matrix, const char *flag, const char *path,
                     spate_csr_check_fn *check, void *data, GError **error);
/* A check that a large matrix has an entry for each row. */
spate_csr_check_fn check_filled;

/* Fails if a value is not finite. */
gboolean write_vector(const task *job, const double *values, int length, GError **error);
/* A line of CSV, where NaN is an empty field. */
void write_row(FILE *stream, const double *values, int count);

#endif
