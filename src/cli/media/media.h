/* What the subcommands that read or make pictures and videos share. */
#ifndef SPATE_CLI_MEDIA_MEDIA_H
#define SPATE_CLI_MEDIA_MEDIA_H

#include "cli/batch/batch.h"

/* worklist.c: lists the pictures and videos among the inputs, and executes that. */
int media_run(const command *self, const flags *options, const char *const *inputs, guint count,
              const char *out, const batch *steps);

/* flags.c: the flags of what is written, and with `reads` those of what is read too. They
 * fill the parsed flags' `media`. */
flag_set media_flags(flags *parsed, gboolean reads);

/* For an operation that takes no video: those that bear on the pictures that it reads or writes. */
flag_set picture_flags(flags *parsed, const spate_op *op);

/* The scope of those flags. */
flag_scope_fn media_flag_bears_on;

/* Fails for a flag that would have no effect on any item, or a codec that cannot be had. */
gboolean media_check_flags(const flags *parsed, const worklist *work, GError **error);

#endif
