#include "cli/flags.h"

#include "core/plane.h"
#include "io/lines.h"
#include "io/option_text.h"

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

/* Reads a suffix such as "k" or "ms", moves past it if it is understood, and returns its factor. */
static double read_suffix(char **text, const char *unit)
{
    static const char prefixes[] = "numkMG";
    static const double factors[] = {1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9};
    const char *prefix = **text ? strchr(prefixes, **text) : NULL;
    *text += prefix != NULL;
    *text += g_ascii_strcasecmp(*text, unit) == 0 ? strlen(unit) : 0;
    return prefix ? factors[prefix - prefixes] : 1;
}

gboolean flags_parse_value(const spate_option *option, const char *text, double *value,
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
    /* A time may be 1:30 or 1:02:03.5, and a rate 30000/1001. */
    for (int i = 0; i < 2 && g_strcmp0(option->unit, "s") == 0 && end != text && *end == ':' &&
                    g_ascii_isdigit(end[1]);
         i++)
        *value = 60 * *value + g_ascii_strtod(end + 1, &end);
    if (g_str_equal(option->name, "fps") && *end == '/' && g_ascii_isdigit(end[1]))
        *value /= g_ascii_strtod(end + 1, &end);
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

static char *flag_of(const spate_option *option)
{
    return g_strconcat("--", option->name, NULL);
}

const char *flags_file(const flags *parsed, const spate_option *option)
{
    g_autofree char *flag = flag_of(option);
    return g_hash_table_lookup(parsed->files, flag);
}

gboolean flags_check_unused(const flags *parsed, const spate_schema *schema, const char *need,
                            GError **error)
{
    for (const spate_option *option = schema->options; option->name; option++) {
        g_autofree char *flag = flag_of(option);
        if (g_hash_table_contains(parsed->given, flag))
            return FAIL(error, "%s has no effect unless %s", flag, need);
    }
    return TRUE;
}

/* Fails if a flag that names something to read or make is given twice, since the user wants both.
 * For other flags the later value wins, as scripts expect. */
static gboolean check_once(const destination *to, const char *flag, const char *text,
                           gboolean is_file, GError **error)
{
    static const char *const subjects[] = {"--capture", "--field",   "--format", "--index",
                                           "--period",  "--preview", "--shard",  NULL};
    const char *earlier = g_hash_table_lookup(to->parsed->given, flag);
    if (earlier && !g_str_equal(earlier, text) && (is_file || g_strv_contains(subjects, flag)))
        return FAIL(error, "%s is given twice, as '%s' and '%s', and takes one value", flag,
                    earlier, text);
    g_hash_table_insert(to->parsed->given, g_strdup(flag), g_strdup(text));
    return TRUE;
}

static gboolean on_flag(const char *typed, const char *text, gpointer data, GError **error)
{
    const destination *to = data;
    const flag_set *into = (const flag_set *)to->sets->data;
    const spate_option *option = NULL;
    while (!(option = spate_schema_find(into->schema, typed + strspn(typed, "-"))))
        into++;
    text = text ? text : ""; /* of a switch */
    g_autofree char *flag = flag_of(option);
    const gboolean is_file =
        spate_option_is_file(option) || g_strcmp0(option->unit, SPATE_FILE) == 0;
    if (!check_once(to, flag, text, is_file, error))
        return FALSE;
    if (is_file)
        g_hash_table_insert(to->parsed->files, g_steal_pointer(&flag), g_strdup(text));
    if (spate_option_is_file(option))
        return TRUE;
    spate_error reason;
    const char *values = spate_option_field(option, into->params);
    g_autofree char *all = option->type == SPATE_OPTION_VALUES && *values
                               ? g_strjoin(";", values, text, NULL)
                               : g_strdup(text);
    if (spate_option_is_list(option))
        return spate_option_parse_list(option, all, into->params, &reason) == SPATE_OK ||
               FAIL(error, "--%s", reason.message);
    if (option->type == SPATE_OPTION_TEXT) {
        const char **field = spate_option_text(option, into->params);
        const gboolean adds = *field && g_strcmp0(option->unit, SPATE_ASSIGNMENTS) == 0;
        g_autofree char *whole = adds ? g_strjoin(";", *field, text, NULL) : g_strdup(text);
        *field = g_string_chunk_insert(to->parsed->text, whole);
        return TRUE;
    }
    double value = 1;
    if (option->type != SPATE_OPTION_SWITCH && !flags_parse_value(option, text, &value, error))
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
    } else if (spate_option_is_list(option)) {
        help = g_strdup(option->help);
        values = g_strdup(option->unit);
    } else {
        help = option->type == SPATE_OPTION_COLOR && initial >= 0
                   ? g_strdup_printf("%s (default: #%06x)", option->help, (unsigned)initial)
                   : g_strdup(option->help);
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
    if (!check_once(data, flag, text, FALSE, error))
        return FALSE;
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

static gboolean on_format(const char *flag, const char *text, gpointer data, GError **error)
{
    flags *parsed = ((destination *)data)->parsed;
    parsed->format = g_string_chunk_insert(parsed->text, text);
    return check_once(data, flag, text, FALSE, error);
}

static void add_common_flags(GOptionGroup *group, flags *parsed, const command *self)
{
    const char *formats = self->formats ? self->formats
                                        : "For a folder or -: " WRITABLE_PICTURES
                                          " for pictures (default: png); " WRITABLE_VIDEOS
                                          " for videos; or keep, for each file's own";
    const GOptionEntry always[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &parsed->quiet, "Print only failures and warnings"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &parsed->json, "Print results as one JSON object a line"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &parsed->operands},
        {0},
    };
    const GOptionEntry for_batches[] = {
        {"overwrite", 0, 0, G_OPTION_ARG_NONE, &parsed->overwrite,
         "Make every output again, even one that is current"},
        {"update", 0, 0, G_OPTION_ARG_NONE, &parsed->update,
         "Replace outputs that are not current, rather than fail"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &parsed->dry_run,
         "Say what would be made, skipped or refused, and write nothing"},
        {"progress", 0, 0, G_OPTION_ARG_NONE, &parsed->progress,
         "Print progress on standard error, as one JSON object a line"},
        {0},
    };
    const GOptionEntry for_folders[] = {
        {"format", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, (gpointer)on_format, formats,
         "EXTENSION"},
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

static char *value_text(const spate_option *option, const void *params)
{
    const double value = spate_option_get(option, params);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    switch (option->type) {
    case SPATE_OPTION_TEXT:
        return g_strdup(*spate_option_text(option, params));
    case SPATE_OPTION_SIZE:
    case SPATE_OPTION_NUMBERS:
    case SPATE_OPTION_VALUES:
        return spate_option_print_list(option, params);
    case SPATE_OPTION_CHOICE:
        return g_strdup(option->choices[(int)value]);
    case SPATE_OPTION_COLOR:
        return g_strdup(value < 0 ? "none" : spate_option_print_color(text, (int)value));
    case SPATE_OPTION_SWITCH:
        return value ? g_strdup("") : NULL;
    default:
        /* Use the fewest digits that read back as the same value. */
        for (int digits = 6;; digits++) {
            g_autofree char *format = g_strdup_printf("%%.%dg", digits);
            const double read =
                g_ascii_strtod(g_ascii_formatd(text, sizeof(text), format, value), NULL);
            if (digits == 17 || (option->type == SPATE_OPTION_FLOAT ? (float)read : read) == value)
                return g_strdup(value == SPATE_AUTO ? "auto" : text);
        }
    }
}

static void note_chosen(flags *parsed, const flag_set *set)
{
    g_autofree void *defaults = g_malloc0(set->schema->size);
    set->schema->set_defaults(defaults);
    for (const spate_option *option = set->schema->options; option->name; option++) {
        g_autofree char *value = value_text(option, set->params);
        g_autofree char *usual = value_text(option, defaults);
        if (value && g_strcmp0(value, usual) != 0)
            g_hash_table_insert(parsed->chosen, flag_of(option), g_steal_pointer(&value));
    }
}

static gboolean check_operands(flags *parsed, const command *self, GError **error)
{
    const guint wanted = count_words(self->operands);
    parsed->operand_count = parsed->operands ? g_strv_length(parsed->operands) : 0;
    return parsed->operand_count == wanted ||
           (parsed->operand_count > wanted && self->takes_many) ||
           FAIL(error, "%s takes %s", self->name, wanted ? self->operands : "no operands");
}

static gboolean check_effects(const flags *parsed, const flag_set *sets, GError **error)
{
    for (const flag_set *set = sets; set && set->schema; set++) {
        for (const spate_option *option = set->schema->options; option->name; option++) {
            g_autofree char *flag = flag_of(option);
            if (!g_hash_table_contains(parsed->given, flag) ||
                spate_option_applies(set->schema, option, set->params))
                continue;
            g_auto(GStrv) other = g_strsplit(option->when, "=", 2);
            if (!other[1])
                return FAIL(error, "%s has no effect without --%s", flag, other[0]);
            return g_str_equal(other[1], "none")
                       ? FAIL(error, "%s has no effect together with --%s", flag, other[0])
                       : FAIL(error, "%s has no effect without --%s %s", flag, other[0], other[1]);
        }
    }
    return TRUE;
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

gboolean flags_parse(flags *parsed, const command *self, int argc, char **argv,
                     const flag_set *sets)
{
    *parsed = (flags){.subcommand = self->name,
                      .shards = 1,
                      .group = self->group,
                      .given = new_table(),
                      .chosen = new_table(),
                      .files = new_table(),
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

    g_autoptr(GError) error = NULL;
    spate_error reason;
    if (!g_option_context_parse(parser, &argc, &argv, &error) ||
        !check_operands(parsed, self, &error) || !SUCCEEDS(check_sets(sets, &reason), &error) ||
        !check_effects(parsed, sets, &error) ||
        !SUCCEEDS(spate_settings_resolve(&parsed->settings, &reason), &error)) {
        usage_error(self, "%s", error->message);
        return FALSE;
    }
    for (const flag_set *set = sets; set && set->schema; set++)
        note_chosen(parsed, set);
    const video_encoding *encoding = &parsed->media.encoding;
    parsed->pictures =
        (picture_options){encoding->quality, encoding->strips_metadata, parsed->media.input_bits};
    return TRUE;
}

void flags_clear(flags *parsed)
{
    g_clear_pointer(&parsed->given, g_hash_table_unref);
    g_clear_pointer(&parsed->chosen, g_hash_table_unref);
    g_clear_pointer(&parsed->files, g_hash_table_unref);
    g_clear_pointer(&parsed->text, g_string_chunk_free);
    g_strfreev(parsed->operands);
}
