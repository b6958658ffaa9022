/* An output is written under another name beside its own, so that a rename publishes it whole. */
#ifndef SPATE_SUPPORT_PARTIAL_H
#define SPATE_SUPPORT_PARTIAL_H

#include <glib.h>

#include "core/error.h"

/* The path of such a file. Discarding it removes whatever is still there. */
typedef char spate_partial;

/* Makes the output's folder too. */
spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error);
spate_status spate_partial_publish(spate_partial **partial, const char *output, spate_error *error);
void spate_partial_discard(spate_partial *partial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_partial, spate_partial_discard)

/* Removes the partial files of these outputs that a killed process left. */
void spate_partials_sweep(const char *const *outputs, size_t count);

/* Fails if the output is one of the inputs, which may be NULL or ends with NULL. */
spate_status spate_spare_inputs(const char *output, const char *const *inputs, spate_error *error);

#endif
