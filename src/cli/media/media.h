/* What the subcommands that read or make pictures and videos share. */
#ifndef SPATE_CLI_MEDIA_MEDIA_H
#define SPATE_CLI_MEDIA_MEDIA_H

#include "cli/batch/batch.h"

/* worklist.c: lists the pictures and videos among the inputs, and runs the batch. */
int media_run(const command *self, const flags *options, const char *const *inputs, guint count,
              const char *out, const batch *steps);

/* An animated picture is a video. */
gboolean media_is_video(const char *path);

/* flags.c: the flags for writing, and with `reads` those for reading too. They fill
 * parsed->media. */
flag_set media_flags(flags *parsed, gboolean reads);

/* Only those for reading a picture or a video. */
flag_set reading_flags(flags *parsed);

/* Those, and --strip-metadata, for a subcommand with an encoder of its own. */
flag_set coding_flags(flags *parsed);

/* The flags of an operation that reads or writes pictures, but no video. */
flag_set picture_flags(flags *parsed, const spate_op *op);

/* The scope of those flags. */
flag_scope_fn media_flag_affects;

/* Fails for a flag that would have no effect on any item, or a codec that is not available. */
gboolean media_check_flags(const flags *parsed, const worklist *work, GError **error);

#endif
