/* The progress bar, messages, JSON lines and summary of a batch. Safe from any thread. */
#ifndef SPATE_CLI_REPORT_H
#define SPATE_CLI_REPORT_H

#include "cli/json_line.h"
#include "cli/plan.h"

typedef enum outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED,
    OUTCOME_FAILED,
    OUTCOME_PLANNED, /* in a dry run */
    OUTCOME_COUNT,
} outcome;

/* What became of an item. Each pointer may be NULL, and the backend is auto if none ran. */
typedef struct verdict {
    outcome result;
    const char *error;
    spate_backend backend;
    JsonObject *figures;
    JsonArray *warnings;
} verdict;

typedef struct report {
    GMutex lock;
    const flags *options;
    const plan *work;
    guint total, counts[OUTCOME_COUNT];
    gboolean has_bar;
    gint64 started, drawn, printed;
} report;

void report_begin(report *self, const flags *options, const plan *work, guint total);

/* For a crew_member, whose data is the report. */
void report_hear(void *data, const news *item);

/* How far the one long file in hand has come, from 0 to 1. */
void report_progress(report *self, double fraction);

/* --quiet silences notes, but not warnings. */
void report_warning(report *self, const plan_item *item, const char *message);
void report_note(report *self, const plan_item *item, const char *message);

void report_item(report *self, const plan_item *item, const verdict *given);

/* Prints the summary and returns the exit status. */
int report_end(report *self);

#endif
