/* The one runner behind every subcommand that turns files into files. */
#ifndef SPATE_CLI_BATCH_H
#define SPATE_CLI_BATCH_H

#include "cli/report.h"

/* One file's work. */
typedef struct task {
    const plan_item *item;
    /* Write here. It takes the output's name only if the task succeeds. */
    const char *partial_path;
    file_type output_type;
    spate_context_params settings; /* with this task's share of the threads */
    report *report;

    /* For the task to fill. */
    spate_backend backend;
    JsonObject *figures;

    spate_context **context; /* the worker's, made by task_context() */
} task;

typedef gboolean task_fn(task *self, gpointer data, GError **error);

/* The worker's library context, made on first use. */
spate_context *task_context(task *self, GError **error);

void task_set_size(task *self, int width, int height);

/* Runs pictures side by side and then videos one at a time. Returns the exit status. */
int batch_run(const command *self, const flags *options, const char *in, const char *out,
              task_fn *picture, task_fn *video, gpointer data);

#endif
