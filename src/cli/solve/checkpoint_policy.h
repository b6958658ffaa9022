/* When a long run saves its state, and where. */
#ifndef SPATE_CLI_SOLVE_CHECKPOINT_POLICY_H
#define SPATE_CLI_SOLVE_CHECKPOINT_POLICY_H

#include "cli/batch/batch.h"

typedef struct checkpoint_policy {
    const char *asked_path;
    double interval;

    char *path;
    gint64 last_due;
    gboolean has_run, is_stopping;
} checkpoint_policy;

extern const spate_schema checkpoint_policy_schema;

/* batch_execute() for a single item. Once the output is written, it removes a checkpoint that the
 * user did not name. */
int checkpoint_policy_execute(checkpoint_policy *self, const command *subcommand,
                              const flags *options, const worklist *work, const batch *steps);

/* Starts the clock, and says whether there is a checkpoint to resume from. Fails if the path cannot
 * be written. */
gboolean checkpoint_policy_begin(checkpoint_policy *self, task *job, gboolean *resumes,
                                 GError **error);
/* Reports why the checkpoint could not be resumed. Always returns FALSE. */
gboolean checkpoint_policy_refuse(const checkpoint_policy *self, const spate_error *reason,
                                  GError **error);

/* After each step: shows the progress, which is 1 at the end, and says whether to save now. */
gboolean checkpoint_policy_is_due(checkpoint_policy *self, task *job, double progress);

/* Call after saving. Fails if the user has interrupted the run. */
gboolean checkpoint_policy_may_continue(const checkpoint_policy *self, GError **error);

#endif
