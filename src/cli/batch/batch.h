/* Runs a worklist, for every subcommand that turns files into files. */
#ifndef SPATE_CLI_BATCH_BATCH_H
#define SPATE_CLI_BATCH_BATCH_H

#include "cli/batch/task.h"

typedef struct batch {
    task_fn *side_by_side, *video;
    gpointer data;
    flag_scope_fn *scope; /* NULL if every flag affects every output */
    gboolean repays_gpu;  /* use a GPU even for small inputs */
} batch;

/* Processes pictures in parallel, then videos one at a time. Returns the exit status. */
int batch_execute(const flags *options, const worklist *work, const batch *steps);

/* Lists the inputs and outputs that IN and OUT name, and runs `process` on each. */
int run_on_files(const command *self, const flags *options, const file_kinds *kinds,
                 task_fn *process, gpointer data);

#endif
