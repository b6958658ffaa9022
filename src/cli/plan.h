/* Turns IN and OUT into a list of files, and settles what happens to each before any is written. */
#ifndef SPATE_CLI_PLAN_H
#define SPATE_CLI_PLAN_H

#include "cli/flags.h"
#include "files/file_type.h"

typedef struct plan_item {
    const char *input, *output; /* no output for a folder that cannot be listed */
    const char *problem;        /* why it fails without being tried, or NULL */
    gboolean video, exists;
    goffset size;
} plan_item;

typedef struct plan {
    GArray *items; /* of plan_item, in the order of their names */
    GStringChunk *text;
    guint ignored;
} plan;

/* Fails only for wrong usage. */
gboolean plan_make(plan *made, const char *in, const char *out, const flags *options,
                   GError **error);
void plan_clear(plan *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plan, plan_clear)

#endif
