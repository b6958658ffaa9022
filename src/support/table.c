#include "support/table.h"

#include "support/lines.h"

#define DIGITS "0123456789"
#define BLANK " \t"
#define NUMERALS DIGITS "+-.eEdD"

typedef struct reader {
    spate_lines lines;
    char separator; /* or a space, for any run of blanks */
    GPtrArray *fields;
    int skipped; /* leading columns that only number the rows */
    GArray *values;
    /* The first lines with a point, with a decimal comma, and with a comma that is surely one. */
    int64_t point_line, comma_line, sure_line;
} reader;

/* Such as #N/A or #DIV/0!, which a spreadsheet puts in place of a number. */
static bool is_error_cell(const char *text)
{
    const size_t length = *text == '#' ? 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return (length > 1 && (text[length] == '!' || text[length] == '?')) ||
           g_str_has_prefix(text, "#N/A") || g_str_has_prefix(text, "#NV");
}

static bool is_remark(const char *line)
{
    line += strspn(line, BLANK);
    return (*line == '#' && !is_error_cell(line)) || *line == '%' || g_str_has_prefix(line, "//") ||
           !line[strspn(line, BLANK ",;\"")];
}

static bool is_all_numbers(const char *line)
{
    const char *first = line + strspn(line, BLANK "\",;");
    return !line[strspn(line, NUMERALS BLANK ",;\"")] && strpbrk(line, DIGITS) &&
           !g_ascii_isalpha(*first);
}

/* A comma with a digit on each side may be a decimal one, if something else parts the fields. */
static char choose_separator(const char *line, bool expects_one_column)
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

static void split(reader *self, char *line)
{
    g_ptr_array_set_size(self->fields, 0);
    const bool by_blanks = self->separator == ' ';
    for (char *start = line, *stop; start; start = stop) {
        stop = start += strspn(start, BLANK);
        for (bool is_quoted = false;
             *stop && (is_quoted || !(*stop == self->separator || (by_blanks && *stop == '\t')));)
            is_quoted ^= *stop++ == '"';
        char *end = stop;
        stop = *stop ? stop + 1 : NULL;
        while (end > start && strchr(BLANK "\"", end[-1]))
            end--;
        *end = '\0';
        g_ptr_array_add(self->fields, start + strspn(start, BLANK "\""));
    }
    while (self->fields->len && !*(char *)self->fields->pdata[self->fields->len - 1])
        g_ptr_array_set_size(self->fields, (int)self->fields->len - 1);
}

/* As in 1,234. */
static bool may_part_thousands(const char *field, const char *comma)
{
    field += strspn(field, "+-");
    return *field != '0' && comma - field >= 1 && comma - field <= 3 &&
           strspn(comma + 1, DIGITS) == 3 && !comma[4];
}

static spate_status read_number(reader *self, char *field, double *value, spate_error *error)
{
    const int64_t line = self->lines.number;
    char *comma = strchr(field, ',');
    if (!self->point_line && strchr(field, '.'))
        self->point_line = line;
    if (comma) {
        self->comma_line = self->comma_line ? self->comma_line : line;
        if (self->separator == ';' || !may_part_thousands(field, comma))
            self->sure_line = line;
        *comma = '.';
    }
    const bool is_number = spate_parse_number(field, value);
    if (comma)
        *comma = ',';
    if (!is_number)
        return SPATE_FAIL_AT(&self->lines, error, "'%.40s' is not a finite number", field);
    if (self->point_line && self->comma_line)
        return SPATE_FAIL_AT(&self->lines, error,
                             "'%.40s' leaves it unclear whether a point or a comma marks decimals, "
                             "since line %lld has the other",
                             field, (long long)MIN(self->point_line, self->comma_line));
    return SPATE_OK;
}

/* The line before the numbers may name the columns, but may also be a row with a slip in it. */
static spate_status read_header(reader *self, char *header, int64_t number, guint columns,
                                spate_error *error)
{
    split(self, header);
    const guint count = self->fields->len;
    guint numbers = 0;
    const char *word = "";
    for (guint i = 0; i < count; i++) {
        const char *field = self->fields->pdata[i], *rest = field + strspn(field, "+-.");
        numbers += g_ascii_isdigit(*rest) || is_error_cell(field) ||
                   !g_ascii_strcasecmp(rest, "nan") || !g_ascii_strcasecmp(rest, "inf");
        word = is_all_numbers(field) ? word : field;
    }
    if (count == columns && 2 * numbers >= count)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "line %lld: '%.40s' is not a finite number",
                          (long long)number, word);
    if (self->separator == ',' && count > 1 && numbers == 0 && columns == 2 * count)
        return SPATE_FAIL(
            error, SPATE_ERROR_READ,
            "line %lld names %u columns, but the next has %u: if its commas also mark "
            "decimals, part the columns with semicolons",
            (long long)number, count, columns);
    const char *first = count == columns && count > 1 ? self->fields->pdata[0] : "x";
    self->skipped =
        !*first || !g_ascii_strcasecmp(first, "id") || !g_ascii_strcasecmp(first, "index");
    return SPATE_OK;
}

static spate_status read_rows(reader *self, spate_table *table, char *line, spate_error *error)
{
    for (; line; line = spate_lines_next(&self->lines)) {
        if (is_remark(line))
            continue;
        split(self, line);
        if (self->fields->len != (guint)(table->columns + self->skipped))
            return SPATE_FAIL_AT(&self->lines, error, "it has %u field%s, but the first row has %d",
                                 self->fields->len, self->fields->len == 1 ? "" : "s",
                                 table->columns + self->skipped);
        for (guint i = (guint)self->skipped; i < self->fields->len; i++) {
            double value = 0;
            SPATE_TRY(read_number(self, self->fields->pdata[i], &value, error));
            g_array_append_val(self->values, value);
        }
        if (self->values->len > SPATE_MAX_TABLE)
            return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "it is past the limit of %d numbers",
                              SPATE_MAX_TABLE);
        table->rows++;
    }
    if (self->comma_line && !self->sure_line)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: its comma may mark decimals or thousands, and no other line "
                          "shows which: write decimals with a point, and thousands with nothing",
                          (long long)self->comma_line);
    return SPATE_OK;
}

spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error)
{
    *self = (spate_table){0};
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(spate_lines) file = {0};
    SPATE_TRY(spate_lines_open(&file, path, error));
    reader state = {file, .fields = fields, .values = values};

    char *line = NULL, *header = NULL;
    int64_t header_number = 0;
    while ((line = spate_lines_next(&state.lines)) && !is_all_numbers(line)) {
        header = is_remark(line) ? header : line;
        header_number = header == line ? state.lines.number : header_number;
    }
    if (!line)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "no line has only numbers; the last is '%.80s'",
                          header ? header : "");

    state.separator =
        choose_separator(line, expects_one_column && !(header && strchr(header, ',')));
    g_autofree char *first = g_strdup(line);
    split(&state, first);
    const guint columns = fields->len;
    if (header)
        SPATE_TRY(read_header(&state, header, header_number, columns, error));
    self->columns = (int)columns - state.skipped;
    SPATE_TRY(read_rows(&state, self, line, error));
    self->values = g_array_steal(values, NULL);
    return SPATE_OK;
}
