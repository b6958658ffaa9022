/* When a long run saves its state, and where. */
#ifndef SPATE_CLI_SOLVE_CHECKPOINT_POLICY_H
#define SPATE_CLI_SOLVE_CHECKPOINT_POLICY_H

#include "cli/batch/batch.h"

typedef struct keeper {
    const char *asked_path;
    double interval;

    char *path;
    gint64 last_due;
    gboolean has_run, is_stopping;
} keeper;

extern const spate_schema keeper_schema;

/* batch_execute() for a plan of one item. A checkpoint that the user did not name goes once the
 * output is there. */
int keeper_execute(keeper *self, const command *subcommand, const flags *options,
                   const worklist *work, const batch *steps);

/* Starts the clock, and says whether there is a checkpoint to resume from. Fails if none could be
 * written. */
gboolean keeper_begin(keeper *self, task *job, gboolean *resumes, GError **error);
/* Fails, for a checkpoint that could not be resumed. */
gboolean keeper_refuse(const keeper *self, const spate_error *reason, GError **error);

/* After each step: shows the progress, which is 1 at the end, and says whether to save now. */
gboolean keeper_is_due(keeper *self, task *job, double progress);

/* After that and any saving: fails if the user has stopped the run. */
gboolean keeper_goes_on(const keeper *self, GError **error);

#endif
