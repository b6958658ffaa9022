#include "io/tables/fields.h"

#define DIGITS "0123456789"
#define BLANK " \t"
#define NUMERALS DIGITS "+-.eEdD"

bool spate_is_error_cell(const char *text)
{
    const size_t length = *text == '#' ? 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return (length > 1 && (text[length] == '!' || text[length] == '?')) ||
           g_str_has_prefix(text, "#N/A") || g_str_has_prefix(text, "#NV");
}

bool spate_is_remark(const char *line)
{
    line += strspn(line, BLANK);
    return (*line == '#' && !spate_is_error_cell(line)) || *line == '%' ||
           g_str_has_prefix(line, "//") || !line[strspn(line, BLANK ",;\"")];
}

bool spate_is_all_numbers(const char *text)
{
    const char *first = text + strspn(text, BLANK "\",;");
    return !text[strspn(text, NUMERALS BLANK ",;\"")] && strpbrk(text, DIGITS) &&
           !g_ascii_isalpha(*first);
}

bool spate_is_like_number(const char *field)
{
    static const char *const marks[] = {"nan", "inf", "na", "n/a", "null"};
    const char *rest = field + strspn(field, "+-.");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_ascii_strcasecmp(rest, marks[i]) == 0)
            return true;
    return g_ascii_isdigit(*rest) || spate_is_error_cell(field) ||
           g_str_has_prefix(field, "\u2212");
}

/* A comma between digits may be a decimal comma, if something else separates the fields. */
char spate_choose_separator(const char *line, bool expects_one_column)
{
    if (strchr(line, ';'))
        return ';';
    bool is_quoted = false, has_comma = false;
    for (const char *c = line; *c; c++) {
        is_quoted ^= *c == '"';
        if (*c != ',' || is_quoted)
            continue;
        if (c == line || !g_ascii_isdigit(c[-1]) || !g_ascii_isdigit(c[1]))
            return ',';
        has_comma = true;
    }
    if (strchr(line + strspn(line, BLANK), '\t'))
        return ' ';
    const bool is_spaced = strchr(line + strspn(line, BLANK), ' ');
    return has_comma && !is_spaced && !expects_one_column ? ',' : ' ';
}

guint spate_split_fields(GPtrArray *fields, char *line, char separator)
{
    g_ptr_array_set_size(fields, 0);
    guint filled = 0;
    for (char *start = line, *stop; start; start = stop) {
        stop = start += strspn(start, separator == '\t' ? " " : BLANK);
        for (bool is_quoted = false;
             *stop && (is_quoted || !(*stop == separator || (separator == ' ' && *stop == '\t')));)
            is_quoted ^= *stop++ == '"';
        char *end = stop;
        stop = *stop ? stop + 1 : NULL;
        while (end > start && strchr(BLANK "\"", end[-1]))
            end--;
        *end = '\0';
        start += strspn(start, BLANK "\"");
        g_ptr_array_add(fields, start);
        filled = *start ? fields->len : filled;
    }
    return filled;
}
