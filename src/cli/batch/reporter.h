/* The progress bar, messages, JSON lines and summary of a batch. Safe from any thread. */
#ifndef SPATE_CLI_BATCH_REPORTER_H
#define SPATE_CLI_BATCH_REPORTER_H

#include "cli/batch/json_line.h"
#include "cli/batch/worklist.h"

typedef enum outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED,
    OUTCOME_FAILED,
    OUTCOME_PLANNED, /* in a dry run */
    OUTCOME_COUNT,
} outcome;

/* The result of one item. Each pointer may be NULL, and the backend is auto if none ran. */
typedef struct item_result {
    outcome result;
    const char *error;
    spate_backend backend;
    JsonObject *figures;
    JsonArray *warnings;
} item_result;

typedef struct reporter {
    GMutex lock;
    const flags *options;
    const worklist *work;
    guint total, counts[OUTCOME_COUNT];
    gboolean has_bar;
    gint64 started, drawn, printed;
} reporter;

void reporter_begin(reporter *self, const flags *options, const worklist *work, guint total);

/* The `receive` of a process_member, whose data is the reporter. */
void reporter_receive(void *data, const report *item);

/* Sets the progress within the current file, from 0 to 1. */
void report_progress(reporter *self, double fraction);

/* --quiet silences notes, but not warnings. */
void report_warning(reporter *self, const work_item *item, const char *message);
void report_note(reporter *self, const work_item *item, const char *message);

void report_item(reporter *self, const work_item *item, const item_result *given);

/* Prints the summary and returns the exit status. */
int reporter_end(reporter *self);

#endif
