#include "io/option_text.h"

#include <glib.h>
#include <spate/image.h>

static bool parse_side(const char *text, int *side)
{
    guint64 value = 0;
    if (*text && !g_ascii_string_to_unsigned(text, 10, 1, SPATE_MAX_SIDE, &value, NULL))
        return false;
    *side = (int)value;
    return true;
}

static spate_status parse_size(const spate_option *option, const char *text, spate_size *size,
                               spate_error *error)
{
    g_auto(GStrv) sides = g_strsplit_set(text, "xX", 3);
    spate_size read = {0};
    SPATE_REQUIRE(
        !*text || (g_strv_length(sides) == 2 && parse_side(g_strstrip(sides[0]), &read.width) &&
                   parse_side(g_strstrip(sides[1]), &read.height) && (read.width || read.height)),
        error, "%s is '%.40s', not a size such as 640x480, 640x or x480 with sides up to %d",
        option->name, text, SPATE_MAX_SIDE);
    *size = read;
    return SPATE_OK;
}

static spate_status parse_numbers(const spate_option *option, const char *text,
                                  spate_numbers *numbers, spate_error *error)
{
    static const char separators[] = ",; \t\r\n[]()<>";
    spate_numbers read = {0};
    for (const char *next = text; *(next += strspn(next, separators));) {
        char *end = NULL;
        const double value = g_ascii_strtod(next, &end);
        SPATE_REQUIRE(end != next && strchr(separators, *end) && fabs(value) <= FLT_MAX, error,
                      "%s has '%.*s', which is not a finite number", option->name,
                      (int)MIN(strcspn(next, separators), 40), next);
        SPATE_REQUIRE(read.count < SPATE_MAX_NUMBERS, error, "%s has more than %d numbers",
                      option->name, SPATE_MAX_NUMBERS);
        read.at[read.count++] = (float)value;
        next = end;
    }
    *numbers = read;
    return SPATE_OK;
}

static spate_status copy_values(const spate_option *option, const char *text, char *values,
                                spate_error *error)
{
    const size_t longest = (size_t)option->max - 1;
    SPATE_REQUIRE(strlen(text) <= longest, error, "%s is longer than the limit of %zu characters",
                  option->name, longest);
    strncpy(values, text, longest);
    return SPATE_OK;
}

spate_status spate_option_parse_list(const spate_option *option, const char *text, void *params,
                                     spate_error *error)
{
    void *field = spate_option_field(option, params);
    if (option->type == SPATE_OPTION_VALUES)
        return copy_values(option, text ? text : "", field, error);
    return option->type == SPATE_OPTION_SIZE
               ? parse_size(option, text ? text : "", field, error)
               : parse_numbers(option, text ? text : "", field, error);
}

char *spate_option_print_list(const spate_option *option, const void *params)
{
    GString *text = g_string_new(NULL);
    const spate_size *size = spate_option_field(option, params);
    const spate_numbers *numbers = spate_option_field(option, params);
    if (option->type == SPATE_OPTION_VALUES)
        g_string_append(text, spate_option_field(option, params));
    /* With a precision of 0, a side of 0 prints as nothing. */
    if (option->type == SPATE_OPTION_SIZE && (size->width || size->height))
        g_string_printf(text, "%.0dx%.0d", size->width, size->height);
    for (int i = 0; option->type == SPATE_OPTION_NUMBERS && i < numbers->count; i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(number, sizeof(number), "%g", numbers->at[i]);
        if ((float)g_ascii_strtod(number, NULL) != numbers->at[i])
            g_ascii_formatd(number, sizeof(number), "%.9g", numbers->at[i]);
        g_string_append_printf(text, "%s%s", i ? "," : "", number);
    }
    return g_string_free(text, text->len == 0);
}
