#ifndef SPATE_IO_FAILURE_H
#define SPATE_IO_FAILURE_H

#include <glib.h>

void set_failure(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the error and gives FALSE. */
#define FAIL(error, ...) (set_failure(error, __VA_ARGS__), FALSE)

/* For a library call whose last argument is `&reason`. */
#define SUCCEEDS(call, error) ((call) == SPATE_OK || FAIL(error, "%s", reason.message))

#endif
