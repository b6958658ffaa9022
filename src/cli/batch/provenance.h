/* What made an output: the subcommand, its options and its input files. Each output carries a
 * record of these, from which a later run can tell whether it is current. */
#ifndef SPATE_CLI_BATCH_PROVENANCE_H
#define SPATE_CLI_BATCH_PROVENANCE_H

#include "cli/flags.h"

typedef struct provenance provenance;

/* Whether a flag, such as "--zones", affects this output. */
typedef gboolean flag_scope_fn(const char *flag, const char *output);

typedef enum output_state {
    OUTPUT_ABSENT,
    OUTPUT_CURRENT,
    OUTPUT_STALE,   /* ours, but made from other inputs or options */
    OUTPUT_FOREIGN, /* with no record, or changed since */
} output_state;

/* Makes the part that a batch's items share. With no `scope`, every flag affects every output. */
provenance *provenance_new(const flags *options, flag_scope_fn *scope);
/* Makes one item's provenance from the shared part. `input` may be NULL. */
provenance *provenance_for_input(const provenance *shared, const char *input);
void provenance_free(provenance *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(provenance, provenance_free)

/* Adds another file that the item reads. */
void provenance_add_file(provenance *self, const char *path);

/* Adds numbered pictures as one input, identified by their names, sizes and times. */
void provenance_add_sequence(provenance *self, const char *const *paths);

/* Sets the number of numbered pictures that were made, or that exist. */
void provenance_set_count(provenance *self, guint count);

/* For a stale or foreign output, `difference` becomes a clause that says why. */
output_state provenance_compare(provenance *self, const char *output, char **difference);

/* Attaches the record to the finished partial file of an output. */
gboolean provenance_record(provenance *self, const char *partial, const char *output,
                           GError **error);

/* Whether this subcommand made the file from an input of this name, and it is unchanged since. */
gboolean provenance_is_result(const char *path, const char *subcommand, const char *input);

#endif
