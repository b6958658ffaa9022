#include "cli/flags.h"

#include "core/plane.h"
#include "support/lines.h"

typedef struct destination {
    flags *parsed;
    GArray *sets; /* of flag_set */
} destination;

const char *backend_name(spate_backend backend)
{
    return spate_schema_find(&spate_context_schema, "backend")->choices[backend];
}

gboolean flags_parse_size(const char *name, const char *text, int *width, int *height,
                          GError **error)
{
    if (!spate_parse_size(text, width, height))
        return FAIL(error, "--%s is '%s', not a size such as 640x480 with sides up to %d", name,
                    text, SPATE_MAX_SIDE);
    spate_error reason;
    return spate_check_size(*width, *height, name, &reason) == SPATE_OK ||
           FAIL(error, "--%s", reason.message);
}

/* For what follows a number, such as "k" or "ms". Moves past it if it is understood. */
static double read_suffix(char **text, const char *unit)
{
    static const char prefixes[] = "numkMG";
    static const double factors[] = {1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9};
    const char *prefix = **text ? strchr(prefixes, **text) : NULL;
    *text += prefix != NULL;
    *text += g_ascii_strcasecmp(*text, unit) == 0 ? strlen(unit) : 0;
    return prefix ? factors[prefix - prefixes] : 1;
}

static gboolean parse_value(const spate_option *option, const char *text, double *value,
                            GError **error)
{
    if (option->type == SPATE_OPTION_CHOICE) {
        if ((*value = spate_option_choice(option, text)) >= 0)
            return TRUE;
        g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
        return FAIL(error, "--%s is '%s', not one of %s", option->name, text, choices);
    }

    spate_error range;
    if (option->type == SPATE_OPTION_COLOR) {
        int color = 0;
        const gboolean parsed = spate_option_parse_color(option, text, &color, &range) == SPATE_OK;
        *value = color;
        return parsed || FAIL(error, "--%s", range.message);
    }

    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    if (option->unit && end != text)
        *value *= read_suffix(&end, option->unit);
    const gboolean whole = option->type == SPATE_OPTION_INT;
    if (option->type == SPATE_OPTION_NUMBER && g_ascii_strcasecmp(text, "auto") == 0) {
        *value = SPATE_AUTO;
        return TRUE;
    }
    if (end == text || *end || (whole && *value != floor(*value)))
        return FAIL(error, "--%s is '%s', not a %snumber from %.10g to %.10g", option->name, text,
                    whole ? "whole " : "", option->min, option->max);
    if (spate_option_check(option, *value, &range) != SPATE_OK)
        return FAIL(error, "--%s", range.message);
    return TRUE;
}

static gboolean on_flag(const char *flag, const char *text, gpointer data, GError **error)
{
    const destination *to = data;
    const flag_set *into = (const flag_set *)to->sets->data;
    const spate_option *option = NULL;
    while (!(option = spate_schema_find(into->schema, flag + strspn(flag, "-"))))
        into++;
    if (option->type == SPATE_OPTION_IMAGE || g_strcmp0(option->unit, SPATE_FILE) == 0)
        g_hash_table_insert(to->parsed->files, (gpointer)option, g_strdup(text));
    if (option->type == SPATE_OPTION_IMAGE)
        return TRUE;
    if (option->type == SPATE_OPTION_TEXT) {
        const char **field = spate_option_text(option, into->params);
        const gboolean adds = *field && g_strcmp0(option->unit, SPATE_ASSIGNMENTS) == 0;
        g_autofree char *whole = adds ? g_strjoin(";", *field, text, NULL) : g_strdup(text);
        *field = g_string_chunk_insert(to->parsed->text, whole);
        return TRUE;
    }
    double value = 1;
    if (option->type != SPATE_OPTION_SWITCH && !parse_value(option, text, &value, error))
        return FALSE;
    spate_option_set(option, into->params, value);
    return TRUE;
}

static void add_flag(GOptionGroup *group, GStringChunk *text, const flag_set *into,
                     const spate_option *option)
{
    const double initial = spate_option_get(option, into->params);
    g_autofree char *help = NULL, *values = NULL;
    if (option->type == SPATE_OPTION_CHOICE) {
        help = g_strdup_printf("%s (default: %s)", option->help, option->choices[(int)initial]);
        values = g_strjoinv("|", (char **)option->choices);
    } else if (option->type == SPATE_OPTION_INT || option->type == SPATE_OPTION_FLOAT) {
        help = g_strdup_printf("%s (default: %g)", option->help, initial);
        values = g_strdup_printf("%.10g..%.10g", option->min, option->max);
    } else if (option->type == SPATE_OPTION_NUMBER) {
        help = initial == SPATE_AUTO ? g_strdup_printf("%s (default: auto)", option->help)
                                     : g_strdup_printf("%s (default: %g)", option->help, initial);
        values = g_strdup("NUMBER");
    } else if (option->type == SPATE_OPTION_TEXT) {
        const char *given = *spate_option_text(option, into->params);
        help = given ? g_strdup_printf("%s (default: %s)", option->help, given)
                     : g_strdup(option->help);
        values = g_strdup(option->unit ? option->unit : "NAME");
    } else {
        help = g_strdup(option->help);
        values = g_strdup(option->type == SPATE_OPTION_COLOR ? "#RRGGBB" : "FILE");
    }

    const gboolean bare = option->type == SPATE_OPTION_SWITCH;
    const GOptionEntry entries[] = {
        {option->name, option->name[1] ? 0 : option->name[0],
         bare ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
         (gpointer)on_flag, g_string_chunk_insert(text, help),
         bare ? NULL : g_string_chunk_insert(text, values)},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

static gboolean on_shard(const char *flag, const char *text, gpointer data, GError **error)
{
    flags *parsed = ((destination *)data)->parsed;
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    guint64 shard = 0, shards = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &shards, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, shards - 1, &shard, NULL))
        return FAIL(error, "--shard is '%s', not I/N with I from 0 to N - 1, such as 0/8", text);
    parsed->shard = (int)shard;
    parsed->shards = (int)shards;
    return TRUE;
}

static void add_common_flags(GOptionGroup *group, flags *parsed, const command *self)
{
    const char *formats = self->formats
                              ? self->formats
                              : "For a folder: png (default), jpg or tif for pictures, or "
                                "mp4, mov, mkv or webm for videos";
    const GOptionEntry always[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &parsed->quiet, "Print only failures and warnings"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &parsed->json, "Print results as one JSON object a line"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &parsed->operands},
        {0},
    };
    const GOptionEntry for_batches[] = {
        {"overwrite", 0, 0, G_OPTION_ARG_NONE, &parsed->overwrite,
         "Replace outputs that exist, rather than skip them"},
        {0},
    };
    const GOptionEntry for_folders[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &parsed->format, formats, "EXTENSION"},
        {"shard", 0, 0, G_OPTION_ARG_CALLBACK, (gpointer)on_shard,
         "Do only every Nth input, starting with the Ith, which counts from 0", "I/N"},
        {0},
    };
    g_option_group_add_entries(group, always);
    if (*self->operands)
        g_option_group_add_entries(group, for_batches);
    if (strchr(self->operands, ' '))
        g_option_group_add_entries(group, for_folders);
}

static guint count_words(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    return g_strv_length(words);
}

static spate_status check_sets(const flag_set *sets, spate_error *error)
{
    for (const flag_set *set = sets; set && set->schema; set++)
        if (set->schema->check)
            SPATE_TRY(set->schema->check(set->params, error));
    return SPATE_OK;
}

gboolean flags_parse(flags *parsed, const command *self, int argc, char **argv,
                     const flag_set *sets)
{
    *parsed = (flags){.shards = 1,
                      .team = self->team,
                      .files = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .text = g_string_chunk_new(1024)};
    g_autoptr(GArray) all = g_array_new(TRUE, FALSE, sizeof(flag_set));
    for (const flag_set *set = sets; set && set->schema; set++)
        g_array_append_val(all, *set);
    g_array_append_vals(all, (flag_set[]){{&spate_settings_schema, &parsed->settings}}, 1);

    g_autofree char *program = g_strconcat("spate ", self->name, NULL);
    g_set_prgname(program);
    g_autofree char *examples = g_strconcat("Examples:\n", self->examples, NULL);
    g_autoptr(GOptionContext) parser = g_option_context_new(self->operands);
    g_option_context_set_summary(parser, self->summary);
    g_option_context_set_description(parser, examples);

    destination to = {parsed, all};
    GOptionGroup *group = g_option_group_new("main", NULL, NULL, &to, NULL);
    g_option_context_set_main_group(parser, group);
    for (const flag_set *set = (flag_set *)all->data; set->schema; set++) {
        set->schema->set_defaults(set->params);
        for (const spate_option *option = set->schema->options; option->name; option++)
            add_flag(group, parsed->text, set, option);
    }
    add_common_flags(group, parsed, self);

    const guint wanted = count_words(self->operands);
    g_autoptr(GError) error = NULL;
    spate_error clash;
    if (!g_option_context_parse(parser, &argc, &argv, &error))
        usage_error(self, "%s", error->message);
    else if ((parsed->operands ? g_strv_length(parsed->operands) : 0) != wanted)
        usage_error(self, "%s takes %s", self->name, wanted ? self->operands : "no operands");
    else if (check_sets(sets, &clash) != SPATE_OK)
        usage_error(self, "%s", clash.message);
    else
        return TRUE;
    return FALSE;
}

void flags_clear(flags *parsed)
{
    g_free(parsed->format);
    g_clear_pointer(&parsed->files, g_hash_table_unref);
    g_clear_pointer(&parsed->text, g_string_chunk_free);
    g_strfreev(parsed->operands);
}
