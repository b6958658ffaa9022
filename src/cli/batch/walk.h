/* Lists the files under a folder, for a worklist. */
#ifndef SPATE_CLI_BATCH_WALK_H
#define SPATE_CLI_BATCH_WALK_H

#include "cli/batch/worklist.h"

typedef struct walker {
    worklist *made;
    int (*takes)(const char *extension);
    /* Adds one file, whose result belongs in `folder`. */
    void (*add)(void *data, const char *input, const char *folder);
    void *data;
    const char *results; /* a folder to leave out, if that is not `out` itself */
} walker;

/* The tree under `out` mirrors that under `in`. Fails only for wrong usage. */
gboolean walk_folder(const walker *self, const char *in, const char *out, GError **error);

/* Returns the input's name inside `folder`, with `ending` in place of its extension. */
char *renamed_into(const char *folder, const char *input, const char *ending);

#endif
