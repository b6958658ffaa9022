/* The files of the solvers' subcommands. */
#ifndef SPATE_CLI_SOLVE_NUMBERS_H
#define SPATE_CLI_SOLVE_NUMBERS_H

#include "cli/batch.h"
#include "solve/options.h"
#include "support/lines.h"
#include "support/table.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_csr, spate_csr_clear)

gboolean has_extension(const char *path, const char *extension);

/* For file_kinds. */
int is_matrix_extension(const char *extension);
int is_table_extension(const char *extension);

/* Each reads .npy, .mtx or text. A message starts with `flag` and the path, if there is a flag. */
gboolean read_table(spate_table *table, const char *flag, const char *path, GError **error);
/* It must have `length` numbers, which `matrix` needs. */
gboolean read_vector(spate_table *vector, const char *flag, const char *path, int length,
                     const spate_csr *matrix, GError **error);
gboolean read_matrix(spate_csr *matrix, const char *flag, const char *path, GError **error);

gboolean write_vector(const task *job, const double *values, int length, GError **error);
/* A line of CSV, where NaN is an empty field. */
void write_row(FILE *stream, const double *values, int count);

/* Plans IN and OUT, and runs `process` on each. */
int run_on_files(const command *self, const flags *options, const file_kinds *kinds,
                 task_fn *process, gpointer data);

#endif
