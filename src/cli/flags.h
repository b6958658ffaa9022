/* A subcommand's arguments. */
#ifndef SPATE_CLI_FLAGS_H
#define SPATE_CLI_FLAGS_H

#include "cli/cli.h"
#include "core/options.h"

typedef struct flags {
    spate_context_params settings;
    gboolean quiet, json, overwrite;
    char *format;
    char **operands;
    GHashTable *files; /* from a picture option to the name of its file */
} flags;

void flags_clear(flags *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(flags, flags_clear)

/* Parses the common flags, those of a batch if the command has operands, and one for each option
 * of `schema`, if any, into `params`. On wrong usage it says why and returns FALSE. */
gboolean flags_parse(flags *parsed, const command *self, int argc, char **argv,
                     const spate_schema *schema, void *params);

/* "cpu" or "cuda" or "auto". */
const char *backend_name(spate_backend backend);

#endif
