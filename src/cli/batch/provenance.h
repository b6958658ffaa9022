/* What made an output: the subcommand, its options and its input files. Each output carries a
 * record of that, by which a later run tells whether it is current. */
#ifndef SPATE_CLI_BATCH_PROVENANCE_H
#define SPATE_CLI_BATCH_PROVENANCE_H

#include "cli/flags.h"

typedef struct provenance provenance;

/* Whether a flag, such as "--zones", has a bearing on this output. */
typedef gboolean flag_scope_fn(const char *flag, const char *output);

typedef enum output_state {
    OUTPUT_ABSENT,
    OUTPUT_CURRENT,
    OUTPUT_STALE,   /* ours, but of other inputs or options */
    OUTPUT_FOREIGN, /* with no record, or changed since */
} output_state;

/* What a batch's items share. With no `scope`, every flag bears on every output. */
provenance *provenance_new(const flags *options, flag_scope_fn *scope);
/* That of one item, whose input may be NULL. */
provenance *provenance_for_input(const provenance *shared, const char *input);
void provenance_free(provenance *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(provenance, provenance_free)

/* Another file that the item reads. */
void provenance_add_file(provenance *self, const char *path);

/* Numbered pictures that it reads. They count as one input, by their names, sizes and times. */
void provenance_add_sequence(provenance *self, const char *const *paths);

/* How many numbered pictures it has made, or are there. */
void provenance_set_count(provenance *self, guint count);

/* For a stale or foreign output, `difference` becomes a clause that says why. */
output_state provenance_compare(provenance *self, const char *output, char **difference);

/* Gives the record to the finished partial file of an output. */
gboolean provenance_record(provenance *self, const char *partial, const char *output,
                           GError **error);

/* Whether the file is just as this subcommand made it, from an input of this name. */
gboolean provenance_is_result(const char *path, const char *subcommand, const char *input);

#endif
