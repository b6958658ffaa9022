/* One item's work: its partial files, what it reads, and what it has to report. */
#ifndef SPATE_CLI_BATCH_TASK_H
#define SPATE_CLI_BATCH_TASK_H

#include <stdio.h>

#include "cli/batch/provenance.h"
#include "cli/batch/reporter.h"
#include "io/pictures/gpu.h"

/* A partial file, and the name that it will take. */
typedef struct pending_output {
    char *path;
    char *partial;
    gboolean replaces;
} pending_output;

/* What a thread keeps from one task to the next. Each is made on first use. */
typedef struct worker {
    spate_context *context;
    picture_gpu *gpu;
    gboolean has_tried_gpu;
} worker;

void worker_clear(worker *self);

typedef struct task {
    const work_item *item;
    /* Where to write each of the item's outputs, or NULL for one that is current. The files take
     * their final names only if the task succeeds. */
    union {
        const char *partial_paths[ITEM_OUTPUTS];
        const char *partial_path;
    };
    file_type output_type;
    spate_context_params settings; /* with this task's share of the threads */
    const flags *options;
    reporter *reporter;

    /* For the task to fill. */
    spate_backend backend;
    JsonObject *figures;

    JsonArray *warnings; /* from task_warn() */
    worker *worker;
    picture_gpu *gpu; /* from task_use_gpu_codecs(), or NULL */
    provenance *origin;
    GArray *pending; /* of pending_output */
    GError *error;
    FILE *spool; /* of a picture that goes to standard output */
    char spool_path[32];
} task;

typedef gboolean task_fn(task *self, gpointer data, GError **error);

task *task_new(const work_item *item, const provenance *shared, reporter *progress);
void task_free(task *self);

/* Checks which outputs are current, and creates partial files for the others. Fails if an existing
 * file may not be replaced. Clears `has_work` if all are current. */
gboolean task_prepare(task *self, gboolean *has_work, GError **error);

/* Attaches a provenance record to each pending output. Call it once all are written. */
gboolean task_finish(task *self, GError **error);

/* Reports the task as done, or as failed if it has an error. */
void task_report(task *self);

/* The worker's library context, made on first use. */
spate_context *task_context(task *self, GError **error);

/* Lets the task's picture be decoded and encoded on the GPU, if it has one. Only for a task that
 * reads one picture and writes one. */
gboolean task_use_gpu_codecs(task *self, GError **error);

/* Declares an input that the worklist does not list. Fails if it is one of the task's outputs. */
gboolean task_add_input(task *self, const char *path, GError **error);

/* Whether this file of the item's series exists and is current. */
gboolean task_has_current(task *self, const char *path);

/* Writes one file of the item's series, and publishes it at once. */
gboolean task_publish(task *self, const char *path,
                      gboolean (*write)(gconstpointer data, const char *partial, GError **error),
                      gconstpointer data, GError **error);

/* Points partial_path at the next numbered output. All of them are published together. */
gboolean task_begin_numbered(task *self, const char *path, GError **error);
void task_discard_numbered(task *self);

void task_set_size(task *self, int width, int height);

/* For a task that writes its partial file itself. */
FILE *open_output(const task *job, GError **error);
gboolean close_output(FILE *stream, GError **error);

/* Prints a warning and keeps it for the JSON line. Safe from any thread. */
void task_warn(task *self, const char *warning);

#endif
