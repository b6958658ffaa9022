/* An output is written to a partial file beside it, and then published whole by a rename. If the
 * output is a link, its target is written. */
#ifndef SPATE_IO_PARTIAL_H
#define SPATE_IO_PARTIAL_H

#include <glib.h>

#include "core/error.h"

/* The prefix of partial files, and of any other files that we keep beside outputs. */
#define SPATE_HIDDEN_PREFIX ".spate-"

/* A partial file's path. Discarding it removes the file, if that is still there. */
typedef char spate_partial;

/* Creates the output's folder too. The output may itself be a partial file, which the caller
 * publishes later. */
spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error);
void spate_partial_discard(spate_partial *partial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_partial, spate_partial_discard)

/* Syncs the file, moves it into place and syncs its folder. */
spate_status spate_partial_publish(spate_partial **partial, const char *output, spate_error *error);

/* Only moves the file into place. It inherits the permissions of a file that it replaces. If
 * `replaces` is false and the output exists, it takes a numbered name instead, and the call
 * fails. */
spate_status spate_partial_move(spate_partial **partial, const char *output, bool replaces,
                                spate_error *error);

/* Flushes files or folders to the disk. Sets errno if it fails. */
bool spate_sync(const char *const *paths, size_t count);

/* The file that writing to `output` makes or replaces. */
char *spate_output_target(const char *output);

/* A hidden name beside the output's target, which is the same for each run. */
char *spate_output_companion(const char *output, const char *ending);

/* Returns the extension in lower case, or "". A partial file has that of its output. */
char *spate_output_extension(const char *output);

/* Removes the partial files of these outputs, but not those of another process that still runs. */
void spate_partials_sweep(const char *const *outputs, size_t count);

/* Fails if the output is one of the inputs, which may be NULL or ends with NULL. */
spate_status spate_spare_inputs(const char *output, const char *const *inputs, spate_error *error);

/* Has the disk start on what is written so far, so that a large file's sync waits for little. */
void spate_partial_start_sync(const spate_partial *partial);

#endif
