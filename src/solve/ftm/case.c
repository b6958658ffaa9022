/* Case files; docs/cases.md has the format. */
#include <errno.h>
#include <glib/gstdio.h>

#include "io/lines.h"
#include "io/partial.h"
#include "solve/ftm/bubbles.h"

enum {
    VERSION = 1,
    MOST_BYTES = 16 << 20,
};

static const struct {
    const char *name, *text;
} own_cases[] = {
#include "own_cases.h"
};

/* A file, and then the changes to it, may each give a key once. */
typedef struct reader {
    spate_ftm_params *params;
    GArray *bubbles;
    GHashTable *keys;
} reader;

static spate_status read_number(const char *key, const char *text, double *value,
                                spate_error *error)
{
    SPATE_REQUIRE(spate_parse_number(text, value), error, "%s has '%.40s', which is not a number%s",
                  key, text, strchr(text, ',') ? ": write it with a point and no commas" : "");
    return SPATE_OK;
}

static spate_status read_option(spate_ftm_params *params, const spate_option *option,
                                const char *text, spate_error *error)
{
    double value = SPATE_AUTO;
    if (option->type == SPATE_OPTION_CHOICE) {
        g_autofree char *name = g_strdelimit(g_strdup(text), "_ ", '-');
        g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
        value = spate_option_choice(option, name);
        SPATE_REQUIRE(value >= 0, error, "%s is '%.40s', not one of %s", option->name, text,
                      choices);
    } else if (g_ascii_strcasecmp(text, "auto") != 0) {
        SPATE_TRY(read_number(option->name, text, &value, error));
    }
    SPATE_TRY(spate_option_check(option, value, error));
    spate_option_set(option, params, value);
    return SPATE_OK;
}

static spate_status read_grid(spate_ftm_params *params, const char *text, spate_error *error)
{
    SPATE_REQUIRE(spate_parse_size(text, &params->columns, &params->rows), error,
                  "grid is '%.40s', not columns and rows such as 128x256", text);
    return SPATE_OK;
}

static spate_status read_bubble(GArray *bubbles, char *text, spate_error *error)
{
    double numbers[5] = {0};
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest), count++) {
        if (g_str_has_suffix(word, ","))
            word[strlen(word) - 1] = '\0';
        if (count < SPATE_COUNT(numbers))
            SPATE_TRY(read_number("bubble", word, &numbers[count], error));
    }
    SPATE_REQUIRE(
        count == 3 || count == 5, error,
        "bubble has %zu numbers, and needs x, y and radius, and perhaps mode and amplitude", count);
    SPATE_REQUIRE(numbers[3] == floor(numbers[3]) && fabs(numbers[3]) < 1e9, error,
                  "bubble has a mode of %g, which must be a whole number", numbers[3]);
    const spate_ftm_bubble bubble = {numbers[0], numbers[1], numbers[2], numbers[4],
                                     (int)numbers[3]};
    g_array_append_val(bubbles, bubble);
    return SPATE_OK;
}

static spate_status read_version(const char *text, spate_error *error)
{
    double version = 0;
    SPATE_TRY(read_number("version", text, &version, error));
    SPATE_REQUIRE(version == VERSION, error,
                  "version is %g, but Spate " SPATE_VERSION " reads cases of version %d", version,
                  VERSION);
    return SPATE_OK;
}

static spate_status read_line(reader *self, char *line, spate_error *error)
{
    line[strcspn(line, "#")] = '\0';
    /* Text from a web page has no-break spaces. */
    for (char *space = line; (space = strstr(space, "\xc2\xa0"));)
        space[0] = space[1] = ' ';
    if (!*g_strstrip(line))
        return SPATE_OK;
    char *value = strpbrk(line, "=:");
    SPATE_REQUIRE(value, error, "'%.40s' is not of the form key = value", line);
    *value++ = '\0';
    g_strstrip(value);
    char *key = g_ascii_strdown(g_strdelimit(g_strstrip(line), "_ ", '-'), -1);
    const bool is_first = g_hash_table_add(self->keys, key);
    if (g_str_equal(key, "bubble")) {
        if (is_first)
            g_array_set_size(self->bubbles, 0);
        return read_bubble(self->bubbles, value, error);
    }
    SPATE_REQUIRE(is_first, error, "%s is given twice", key);
    if (g_str_equal(key, "version"))
        return read_version(value, error);
    if (g_str_equal(key, "grid"))
        return read_grid(self->params, value, error);
    const spate_option *option = spate_schema_find(&spate_ftm_schema, key);
    SPATE_REQUIRE(option, error, "a case has no key '%.40s'", key);
    return read_option(self->params, option, value, error);
}

static spate_status open_case(spate_lines *lines, const char *name, spate_error *error)
{
    for (size_t i = 0; i < SPATE_COUNT(own_cases); i++) {
        if (g_str_equal(name, own_cases[i].name)) {
            char *text = g_strdup(own_cases[i].text);
            *lines = (spate_lines){text, text, text + strlen(text)};
            return SPATE_OK;
        }
    }
    GStatBuf status;
    if (g_stat(name, &status) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s, and Spate's own cases are " SPATE_FTM_CASES,
                          g_strerror(errno));
    if (status.st_size > MOST_BYTES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "it is past the limit of %d MiB",
                          MOST_BYTES >> 20);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "it is a device, not a file");
    return spate_lines_open(lines, name, error);
}

static spate_status read_case(reader *self, const char *name, const char *const *changes,
                              spate_error *error)
{
    g_auto(spate_lines) lines = {0};
    SPATE_TRY(open_case(&lines, name, error));
    spate_error reason;
    for (char *line; (line = spate_lines_next(&lines));)
        if (read_line(self, line, &reason) != SPATE_OK)
            return SPATE_FAIL_AT(&lines, error, "%s", reason.message);
    g_hash_table_remove_all(self->keys);
    for (const char *const *change = changes; change && *change; change++) {
        g_autofree char *line = g_strdup(*change);
        SPATE_TRY(read_line(self, line, error));
    }
    self->params->bubbles = (const spate_ftm_bubble *)self->bubbles->data;
    self->params->bubble_count = self->bubbles->len;
    return spate_ftm_import(&(spate_ftm_params){0}, self->params, error);
}

spate_status spate_ftm_case_read(spate_ftm_params **params, const char *name,
                                 const char *const *changes, spate_error *error)
{
    SPATE_REQUIRE(params, error, "params is NULL");
    *params = NULL;
    SPATE_REQUIRE(name, error, "case is not set");
    spate_ftm_params read = spate_ftm_defaults();
    g_autoptr(GArray) bubbles = g_array_new(FALSE, FALSE, sizeof(spate_ftm_bubble));
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    spate_error reason;
    if (read_case(&(reader){&read, bubbles, keys}, name, changes, &reason) != SPATE_OK)
        return SPATE_FAIL(error, reason.status, "the case %s: %s", name, reason.message);
    read.bubbles = g_array_steal(bubbles, NULL);
    *params = g_memdup2(&read, sizeof(read));
    return SPATE_OK;
}

void spate_ftm_case_free(spate_ftm_params *params)
{
    if (params)
        g_free((void *)params->bubbles);
    g_free(params);
}

static void write_option(FILE *stream, const spate_option *option, double value)
{
    enum {
        COMMENT_COLUMN = 32
    };
    const long start = ftell(stream);
    fprintf(stream, "%s = ", option->name);
    if (option->choices || value == SPATE_AUTO)
        fprintf(stream, "%s ", option->choices ? option->choices[(int)value] : "auto");
    else
        spate_print_number(stream, value, ' ');
    fprintf(stream, "%*s# %s", spate_max(COMMENT_COLUMN - (int)(ftell(stream) - start), 0), "",
            option->help);
    for (int i = 0; option->choices && option->choices[i]; i++)
        fprintf(stream, "%s %s",
                i == 0                   ? ":"
                : option->choices[i + 1] ? ","
                                         : " or",
                option->choices[i]);
    fputc('\n', stream);
}

static void write_bubble(FILE *stream, const spate_ftm_bubble *bubble)
{
    const double numbers[] = {bubble->x, bubble->y, bubble->radius, bubble->mode,
                              bubble->amplitude};
    const int count = bubble->amplitude == 0 ? 3 : 5;
    fputs("bubble = ", stream);
    for (int i = 0; i < count; i++)
        spate_print_number(stream, numbers[i], i + 1 < count ? ' ' : '\n');
}

spate_status spate_ftm_case_write(const spate_ftm_params *params, const char *path,
                                  spate_error *error)
{
    spate_ftm_params checked;
    SPATE_TRY(spate_ftm_import(&checked, params, error));
    SPATE_REQUIRE(path, error, "path is NULL");
    g_autoptr(spate_partial) partial = NULL;
    SPATE_TRY(spate_partial_create(&partial, path, error));
    FILE *stream = NULL;
    SPATE_TRY(spate_open_written(&stream, partial, error));
    fprintf(stream,
            "# A case for spate ftm, in any units that agree.\nversion = %d\ngrid = %dx%d\n\n",
            VERSION, checked.columns, checked.rows);
    for (const spate_option *option = spate_ftm_schema.options; option->name; option++)
        write_option(stream, option, spate_option_get(option, &checked));
    fputs("\n# x, y and radius; then perhaps a mode and its amplitude, as a share of the radius\n",
          stream);
    for (size_t i = 0; i < checked.bubble_count; i++)
        write_bubble(stream, &checked.bubbles[i]);
    SPATE_TRY(spate_close_written(stream, error));
    return spate_partial_publish(&partial, path, error);
}
