/* The one runner behind every subcommand that turns files into files. */
#ifndef SPATE_CLI_BATCH_H
#define SPATE_CLI_BATCH_H

#include <stdio.h>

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

    JsonArray *warnings;     /* from task_warn() */
    spate_context **context; /* the worker's, made by task_context() */
} task;

typedef gboolean task_fn(task *self, gpointer data, GError **error);

/* The worker's library context, made on first use. */
spate_context *task_context(task *self, GError **error);

void task_set_size(task *self, int width, int height);

/* For a task that writes its partial file itself. */
FILE *open_output(const task *job, GError **error);
gboolean close_output(FILE *stream, GError **error);

/* Prints it, and keeps it for the JSON line. Safe from any thread. */
void task_warn(task *self, const char *warning);

typedef struct batch {
    task_fn *side_by_side, *video;
    gpointer data;
    gboolean publishes;  /* its tasks make their own outputs whole, and get no partial_path */
    gboolean repays_gpu; /* however small its inputs are */
} batch;

/* Runs videos one at a time, after all else. Returns the exit status. */
int batch_execute(const flags *options, const plan *work, const batch *steps);

/* Plans the pictures and videos under IN, and executes that. */
int batch_run(const command *self, const flags *options, const char *in, const char *out,
              task_fn *picture, task_fn *video, gpointer data);

#endif
