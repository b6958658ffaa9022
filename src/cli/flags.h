/* A subcommand's arguments. */
#ifndef SPATE_CLI_FLAGS_H
#define SPATE_CLI_FLAGS_H

#include "cli/cli.h"
#include "cli/media/picture_needs.h"
#include "core/options.h"
#include "io/pictures/picture.h"
#include "io/video/video.h"

/* The flags for reading and writing pictures and videos. */
typedef struct media_params {
    double start, duration, fps;
    int input_bits;
    video_encoding encoding;
} media_params;

typedef struct flags {
    const char *subcommand;
    spate_context_params settings;
    gboolean quiet, json, overwrite, update, dry_run, progress;
    media_params media;
    int shard, shards; /* item i is ours if i % shards is shard */
    const process_group *group;
    const char *format;
    picture_options pictures;
    picture_needs needs; /* for the subcommand to set, once it has its flags */
    char **operands;
    guint operand_count;
    /* Tables from a flag such as "--mask", or an operand such as "--CHAIN", to: */
    GHashTable *given;  /* its text as it was typed */
    GHashTable *chosen; /* its value as text, unless that is the default; "" for a switch */
    GHashTable *files;  /* the name of the file that it reads */
    GStringChunk *text; /* owns help strings and text values, which GOption does not copy */
} flags;

/* Whether this process prints: it runs alone, or it is rank 0 of its group. */
static inline gboolean is_root(const flags *options)
{
    return !options->group || options->group->rank == 0;
}

/* A struct that flags fill. */
typedef struct flag_set {
    const spate_schema *schema;
    void *params;
} flag_set;

void flags_clear(flags *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(flags, flags_clear)

/* Parses the common flags, the batch flags if the command has operands, and a flag for each option
 * in `sets`, which is NULL or ends with a NULL schema. On wrong usage it prints why and fails. */
gboolean flags_parse(flags *parsed, const command *self, int argc, char **argv,
                     const flag_set *sets);

/* The file that an option names, or NULL. */
const char *flags_file(const flags *parsed, const spate_option *option);

/* The text of an option that is a number, a choice or a colour, which must be in its range. */
gboolean flags_parse_value(const spate_option *option, const char *text, double *value,
                           GError **error);

/* Fails if one of the schema's flags was given. `need` says when it would have an effect. */
gboolean flags_check_unused(const flags *parsed, const spate_schema *schema, const char *need,
                            GError **error);

/* The value of --NAME, as WIDTHxHEIGHT within the limits of a picture. */
gboolean flags_parse_size(const char *name, const char *text, int *width, int *height,
                          GError **error);

/* "cpu" or "cuda" or "auto". */
const char *backend_name(spate_backend backend);

#endif
