/* The one runner behind every subcommand that turns files into files. */
#ifndef SPATE_CLI_BATCH_BATCH_H
#define SPATE_CLI_BATCH_BATCH_H

#include "cli/batch/task.h"

typedef struct batch {
    task_fn *side_by_side, *video;
    gpointer data;
    flag_scope_fn *scope; /* or NULL, if every flag bears on every output */
    gboolean repays_gpu;  /* however small its inputs are */
} batch;

/* Runs videos one at a time, after all else. Returns the exit status. */
int batch_execute(const flags *options, const worklist *work, const batch *steps);

#endif
