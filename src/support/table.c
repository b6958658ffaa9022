#include "support/table.h"

#include <sys/stat.h>

#include "support/lines.h"

#define DIGITS "0123456789"
#define BLANK " \t"
#define NUMERALS DIGITS "+-.eEdD"
#define FAIL_PAST_LIMIT(error) \
    SPATE_FAIL(error, SPATE_ERROR_LIMIT, "it is past the limit of %d numbers", SPATE_MAX_TABLE)

typedef struct reader {
    spate_lines lines;
    char separator; /* or a space, for any run of blanks */
    GPtrArray *fields;
    int skipped; /* leading columns that only number the rows */
    GArray *values;
    /* The first lines with a point, with a decimal comma, and with a comma that is surely one. */
    int64_t point_line, comma_line, sure_line;
} reader;

typedef struct heading {
    char *text;
    int64_t number;
} heading;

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

/* A number, or what stands for one that is missing or mistyped. */
static bool is_like_number(const char *field)
{
    static const char *const marks[] = {"nan", "inf", "na", "n/a", "null"};
    const char *rest = field + strspn(field, "+-.");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_ascii_strcasecmp(rest, marks[i]) == 0)
            return true;
    return g_ascii_isdigit(*rest) || is_error_cell(field) || g_str_has_prefix(field, "\u2212");
}

static bool names_row_numbers(const char *field)
{
    return !*field || !g_ascii_strcasecmp(field, "id") || !g_ascii_strcasecmp(field, "index");
}

/* A line above the numbers may be a title or name the columns, but may also be a row with a slip.
 */
static spate_status read_heading(reader *self, const heading *above, guint columns,
                                 bool first_is_quoted, spate_error *error)
{
    const bool is_plain = !is_remark(above->text);
    split(self, above->text + (is_plain ? 0 : strspn(above->text, BLANK "#%/")));
    const char *const *fields = (const char *const *)self->fields->pdata;
    const guint count = self->fields->len;
    guint numbers = 0;
    const char *word = NULL;
    for (guint i = 0; i < count; i++) {
        numbers += is_like_number(fields[i]);
        word = word || is_all_numbers(fields[i]) ? word : fields[i];
    }
    if (count == 0)
        return SPATE_OK;
    const bool starts_as_row = is_like_number(fields[0]) && (numbers > 1 || count == columns);
    const bool fits_as_row = self->separator != ' ' && count == columns && 2 * numbers >= count;
    if (is_plain && *fields[0] && (starts_as_row || fits_as_row))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: '%.40s' is not a finite number; if the line is a title, "
                          "start it with #",
                          (long long)above->number, word ? word : "");
    if (is_plain && above[1].text == NULL && self->separator == ',' && count > 1 &&
        columns == 2 * count)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld names %u columns, but the next has %u: if its commas also "
                          "mark decimals, part the columns with semicolons",
                          (long long)above->number, count, columns);
    /* R quotes its row names, and gives them no heading. */
    self->skipped |= count == columns
                         ? count > 1 && names_row_numbers(fields[0])
                         : count + 1 == columns && first_is_quoted && self->separator == ' ';
    return SPATE_OK;
}

/* As 0,1 then 1,5 then 2,7 could be. */
static bool may_be_numbered(const GArray *values)
{
    const double *numbers = (const double *)values->data, first = trunc(numbers[0]);
    bool counts_up = values->len > 1 && (first == 0 || first == 1);
    for (guint i = 1; counts_up && i < values->len; i++)
        counts_up = trunc(numbers[i]) == first + i;
    return counts_up;
}

/* Without any remark at its end. */
static char *next_line(reader *self)
{
    char *line = spate_lines_next(&self->lines), *mark = line ? strstr(line, " #") : NULL;
    if (mark && !is_error_cell(mark + 1) && !is_remark(line))
        *mark = '\0';
    return line;
}

static spate_status read_rows(reader *self, spate_table *table, char *line, spate_error *error)
{
    for (; line; line = next_line(self)) {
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
            return FAIL_PAST_LIMIT(error);
        table->rows++;
    }
    if (self->comma_line && table->columns == 1 && may_be_numbered(self->values))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: its comma may mark decimals or follow a row number: write "
                          "decimals with a point, and leave out row numbers",
                          (long long)self->comma_line);
    if (self->comma_line && !self->sure_line)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: its comma may mark decimals or thousands, and no other line "
                          "shows which: write decimals with a point, and thousands with nothing",
                          (long long)self->comma_line);
    return SPATE_OK;
}

/* Refuses a large file by its count of lines, which is far quicker than to read its numbers. */
static spate_status check_length(const char *path, bool expects_one_column, spate_error *error)
{
    struct stat status;
    g_auto(spate_lines) head = {0};
    if (stat(path, &status) != 0 || status.st_size / 2 <= SPATE_MAX_TABLE ||
        !spate_lines_open_head(&head, path))
        return SPATE_OK;
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    reader state = {head, .fields = fields};
    char *line = NULL;
    while ((line = next_line(&state)) && !is_all_numbers(line))
        continue;
    if (!line)
        return SPATE_OK;
    state.separator = choose_separator(line, expects_one_column);
    split(&state, line);
    const int64_t most = SPATE_MAX_TABLE / MAX(fields->len, 1) + state.lines.number - 1;
    return spate_count_lines(path, most + 1) > most ? FAIL_PAST_LIMIT(error) : SPATE_OK;
}

spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error)
{
    *self = (spate_table){0};
    SPATE_TRY(check_length(path, expects_one_column, error));
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(spate_lines) file = {0};
    SPATE_TRY(spate_lines_open(&file, path, error));
    reader state = {file, .fields = fields, .values = values};

    g_autoptr(GArray) headings = g_array_new(TRUE, TRUE, sizeof(heading));
    char *line = NULL;
    const char *last = "";
    /* pandas heads its row numbers with nothing, and unnamed columns with 0, 1 and so on. */
    while ((line = next_line(&state)) &&
           (!is_all_numbers(line) || g_str_has_prefix(",0,1,2,3,4,5,6,7", line))) {
        g_array_append_vals(headings, (heading[]){{line, state.lines.number}}, 1);
        last = is_remark(line) ? last : line;
    }
    if (!line)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "no line has only numbers; the last is '%.80s'",
                          last);

    state.separator = choose_separator(line, expects_one_column && !strchr(last, ','));
    g_autofree char *first = g_strdup(line);
    split(&state, first);
    const guint columns = fields->len;
    const bool first_is_quoted = *line == '"' && !g_str_has_suffix(line, "\"");
    for (guint i = 0; i < headings->len; i++)
        SPATE_TRY(read_heading(&state, &g_array_index(headings, heading, i), columns,
                               first_is_quoted, error));
    self->columns = (int)columns - state.skipped;
    SPATE_TRY(read_rows(&state, self, line, error));
    self->values = g_array_steal(values, NULL);
    return SPATE_OK;
}
