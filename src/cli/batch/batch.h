/* Runs a worklist, for every subcommand that turns files into files. */
#ifndef SPATE_CLI_BATCH_BATCH_H
#define SPATE_CLI_BATCH_BATCH_H

#include "cli/batch/crossover.h"
#include "cli/batch/task.h"

typedef struct batch {
    task_fn *side_by_side, *video;
    gpointer data;
    flag_scope_fn *scope; /* NULL if every flag affects every output */
    unsigned gpu_gains;   /* of gpu_gain, for what is not video */
} batch;

/* Processes pictures in parallel, then videos one at a time. Returns the exit status. */
int batch_execute(const flags *options, const worklist *work, const batch *steps);

/* Lists the inputs and outputs that IN and OUT name, and runs the batch on them. */
int run_on_files(const command *self, const flags *options, const file_kinds *kinds,
                 const batch *steps);

#endif
