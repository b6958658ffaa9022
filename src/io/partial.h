/* An output is written under another name beside its own, so that a rename publishes it whole. An
 * output that is a link stands for its target. */
#ifndef SPATE_IO_PARTIAL_H
#define SPATE_IO_PARTIAL_H

#include <glib.h>

#include "core/error.h"

/* How the names of partial files, and of any others that we keep beside outputs, start. */
#define SPATE_HIDDEN_PREFIX ".spate-"

/* The path of such a file. Discarding it removes whatever is still there. */
typedef char spate_partial;

/* Makes the output's folder too. The output may itself be a partial file, of a caller that
 * publishes it later. */
spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error);
void spate_partial_discard(spate_partial *partial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_partial, spate_partial_discard)

/* Syncs it, moves it into place and syncs that. */
spate_status spate_partial_publish(spate_partial **partial, const char *output, spate_error *error);

/* The middle step alone. A file that is replaced passes on its permissions. Unless it `replaces`,
 * it fails for a file that is in the way, and takes a numbered name beside that. */
spate_status spate_partial_move(spate_partial **partial, const char *output, bool replaces,
                                spate_error *error);

/* Puts files or folders on the disk. Sets errno if it fails. */
bool spate_sync(const char *const *paths, size_t count);

/* The file that writing to `output` makes or replaces. */
char *spate_output_target(const char *output);

/* A hidden name beside that, which is the same for each run. */
char *spate_output_companion(const char *output, const char *ending);

/* In lower case, and perhaps empty. A partial file has that of its output. */
char *spate_output_extension(const char *output);

/* Removes the partial files of these outputs, but not those of another process that still runs. */
void spate_partials_sweep(const char *const *outputs, size_t count);

/* Fails if the output is one of the inputs, which may be NULL or ends with NULL. */
spate_status spate_spare_inputs(const char *output, const char *const *inputs, spate_error *error);

#endif
