#include "io/tables/table.h"

#include <sys/stat.h>

#include "io/lines.h"
#include "io/tables/fields.h"

#define DIGITS "0123456789"
#define FAIL_PAST_LIMIT(error) \
    SPATE_FAIL(error, SPATE_ERROR_LIMIT, "it is past the limit of %d numbers", SPATE_MAX_TABLE)

enum {
    ROWS_TO_AGREE = 3, /* before a line with words in it counts as the first row */
    MAX_REMARKS = 256,
};

typedef struct line {
    char *text;
    int64_t number;
    int end_tabs;
} line;

typedef struct reader {
    spate_table *table;
    spate_lines lines;
    GArray *ahead; /* the lines that were read to find the first row */
    char separator;
    GPtrArray *fields;
    char *scratch; /* the copy that try_split()'s fields point into */
    GArray *values;
    bool has_named_column;
    /* The line with a count of rows, as a .pts has before each scan, and the row where that
     * ends. */
    int64_t count_line, counted_rows;
    /* The first line with a decimal point and the first with a decimal comma. Then a line which
     * shows that commas do not mark thousands, and one which shows that they do not separate
     * columns. */
    int64_t point_line, comma_line, no_thousands_line, no_pair_line;
} reader;

static line *line_at(const reader *self, guint index)
{
    return &g_array_index(self->ahead, line, index);
}

static char *field_at(const reader *self, guint index)
{
    return self->fields->pdata[index];
}

/* Cuts off a trailing comment and returns it, or NULL. */
static const char *cut_remark(char *text)
{
    char *mark = strstr(text, " #");
    if (!mark || spate_is_error_cell(mark + 1) || spate_is_remark(text))
        return NULL;
    *mark = '\0';
    return mark + 1;
}

static void keep_remark(reader *self, const char *remark)
{
    if (remark && self->table->remarks->len < MAX_REMARKS)
        g_ptr_array_add(self->table->remarks, g_strdup(remark));
}

static char *next_line(reader *self)
{
    char *text = spate_lines_next(&self->lines);
    keep_remark(self, text ? cut_remark(text) : NULL);
    return text;
}

/* Splits a copy. */
static guint try_split(reader *self, const char *text, char separator)
{
    g_free(self->scratch);
    self->scratch = g_strdup(text);
    return spate_split_fields(self->fields, self->scratch, separator);
}

static guint count_fields(const reader *self, bool (*are)(const char *field))
{
    guint count = 0;
    for (guint i = 0; i < self->fields->len; i++)
        count += are(field_at(self, i));
    return count;
}

/* Whether the fields are 0, 1, 2 and so on, which are pandas' default column names. */
static bool counts_from_zero(const char *text)
{
    const char *separator = strpbrk(text, ",;\t");
    for (gint64 expected = 0; separator && g_ascii_isdigit(*text); expected++) {
        char *end = NULL;
        if (g_ascii_strtoll(text, &end, 10) != expected || (*end && *end != *separator))
            return false;
        if (!*end)
            return true;
        text = end + 1;
    }
    return false;
}

static bool is_numbers(const char *text)
{
    const bool is_header =
        strchr(",;\t", *text) && (counts_from_zero(text + 1) || g_str_equal(text + 1, "0"));
    return spate_is_all_numbers(text) && !is_header;
}

static bool is_count(const char *text)
{
    return !text[strspn(text, DIGITS)];
}

static const char *read_one_ahead(reader *self)
{
    char *text = next_line(self);
    if (text)
        g_array_append_vals(self->ahead, (line[]){{text, self->lines.number, self->lines.end_tabs}},
                            1);
    return text;
}

/* Reads up to the first line that has only numbers and is not a count of rows. */
static void read_ahead(reader *self)
{
    bool has_count = false;
    for (const char *text; (text = read_one_ahead(self));) {
        if (is_numbers(text) && (has_count || !is_count(text)))
            return;
        has_count |= is_numbers(text);
    }
}

/* Whether a line with words is the first row: it has numbers too, and as many fields as the
 * next. */
static bool starts_rows(reader *self, guint first, char separator, guint least_numbers)
{
    guint columns = 0;
    for (guint i = first, seen = 0; i < self->ahead->len && seen < ROWS_TO_AGREE; i++) {
        if (spate_is_remark(line_at(self, i)->text))
            continue;
        try_split(self, line_at(self, i)->text, separator);
        columns = seen ? columns : self->fields->len;
        if ((self->fields->len != columns && (separator != '\t' || self->fields->len == 1)) ||
            count_fields(self, spate_is_all_numbers) < (seen++ ? 1 : least_numbers))
            return false;
    }
    return columns > 1;
}

static bool heads_one_column(const reader *self, guint first)
{
    while (first > 0 && spate_is_remark(line_at(self, first - 1)->text))
        first--;
    return first == 0 || !strchr(line_at(self, first - 1)->text, ',');
}

/* Returns the first row's index, or the number of lines if there is none, and sets the
 * separator. */
static guint find_first_row(reader *self, bool expects_one_column)
{
    const guint last = self->ahead->len - 1;
    for (guint i = 0; i < self->ahead->len; i++) {
        const char *text = line_at(self, i)->text;
        if (is_numbers(text)) {
            const char *after = line_at(self, last)->text;
            if (i < last && !expects_one_column && strpbrk(after, " \t,;")) {
                self->count_line = line_at(self, i)->number;
                self->counted_rows = g_ascii_strtoll(text, NULL, 10);
                continue;
            }
            self->separator =
                spate_choose_separator(text, expects_one_column && heads_one_column(self, i));
            return i;
        }
        if (spate_is_remark(text) || spate_is_all_numbers(text))
            continue;
        for (const char *separator = ";\t, "; *separator; separator++)
            if (starts_rows(self, i, *separator, expects_one_column && *separator != ' ' ? 1 : 2)) {
                self->separator = *separator;
                return i;
            }
    }
    return self->ahead->len;
}

/* Fails if a line above the numbers looks like a row with a typo, and not like a title or
 * header. */
static spate_status check_heading(reader *self, const line *above, bool is_last, spate_error *error)
{
    const guint columns = (guint)self->table->columns;
    const guint count = try_split(self, above->text, self->separator);
    const guint numbers = count_fields(self, spate_is_like_number);
    const bool starts_as_row =
        spate_is_like_number(field_at(self, 0)) && (numbers > 1 || count == columns);
    const bool fits_as_row = self->separator != ' ' && count == columns && 2 * numbers >= count;
    if (*field_at(self, 0) && (starts_as_row || fits_as_row)) {
        guint word = 0;
        while (word + 1 < count && spate_is_all_numbers(field_at(self, word)))
            word++;
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: '%.40s' is not a finite number; if the line is a title, "
                          "start it with #",
                          (long long)above->number, field_at(self, word));
    }
    if (is_last && self->separator == ',' && count > 1 && columns == 2 * count)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld names %u columns, but the next has %u: if its commas also "
                          "mark decimals, separate the columns with semicolons",
                          (long long)above->number, count, columns);
    return SPATE_OK;
}

/* If blanks separate the names, a unit in brackets joins the name before it, and a leading word
 * such as "Columns:" is dropped. */
static GStrv names_of(const reader *self, guint count, char separator)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        const char *field = field_at(self, i);
        const bool is_word = separator == ' ' && *field;
        if (is_word && i == 0 && (g_str_has_suffix(field, ":") || g_str_equal(field, "FIELDS")))
            continue;
        if (is_word && names->len && strchr("([", *field)) {
            g_autofree char *name = names->pdata[names->len - 1];
            names->pdata[names->len - 1] = g_strjoin(" ", name, field, NULL);
        } else {
            g_ptr_array_add(names, g_strdup(field));
        }
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

/* Whether a field is prose such as "peak 0.32 g". Commas can make a comment look like a header. */
static bool is_prose(const char *field)
{
    for (const char *c = field; *c && !strchr("([", *c); c++)
        if (*c == ' ' && g_ascii_isdigit(c[1]))
            return true;
    return false;
}

/* Returns the names if the line has one for each column, or NULL. A comment may use another
 * separator. */
static GStrv read_header(reader *self, const char *text, bool has_row_names)
{
    const guint columns = (guint)self->table->columns;
    const bool is_remark = spate_is_remark(text);
    text += is_remark ? strspn(text, " \t#%/") : 0;
    for (const char *each = self->separator == ' ' ? "\t;, " : (char[]){self->separator, ' ', 0};
         *each; each++) {
        if (*each == ' ' && self->separator != ' ' && strchr(text, self->separator))
            break;
        /* R quotes its row names, and gives them no heading. */
        for (int pads = 0; pads <= has_row_names; pads++) {
            g_autofree char *padded = g_strdup_printf("\"\"%c%s", *each, text);
            const guint filled = try_split(self, pads ? padded : text, *each);
            const bool has_room = filled <= columns && columns <= self->fields->len;
            g_auto(GStrv) names = names_of(self, has_room ? columns : filled, *each);
            if (filled > 0 && g_strv_length(names) == columns &&
                !((is_remark || *each != self->separator) && *each != '\t' &&
                  count_fields(self, is_prose)))
                return g_steal_pointer(&names);
        }
    }
    return NULL;
}

/* Counts the columns, including those that are empty in the first row. They show in the header, or
 * with no header in later rows, as the descriptions of surveyed points do. */
static void count_columns(reader *self, guint first)
{
    const line row = *line_at(self, first);
    const guint least = try_split(self, row.text, self->separator);
    guint columns = least, room = self->fields->len;
    char separator = self->separator;
    if (row.end_tabs && strchr(" \t", separator) && try_split(self, row.text, '\t') == least) {
        separator = '\t';
        room = least + (guint)row.end_tabs;
    }
    bool has_header = false;
    for (guint i = 0; i < first; i++) {
        const guint names = try_split(self, line_at(self, i)->text, separator);
        has_header |= names >= columns;
        columns = names > columns && names <= room ? names : columns;
    }
    for (guint i = first + 1;
         !has_header && columns < room && (i < self->ahead->len || read_one_ahead(self)); i++) {
        const char *text = line_at(self, i)->text;
        const guint filled = spate_is_remark(text) ? 0 : try_split(self, text, separator);
        columns = filled > columns && filled <= room ? filled : columns;
    }
    self->table->columns = (int)columns;
    if (columns > least)
        self->separator = separator;
}

/* Whether a line under the header is a row that lost a field, or was broken inside its quotes. */
static bool is_broken_row(reader *self, const char *text)
{
    bool is_quoted = false;
    for (const char *c = text; *c; c++)
        is_quoted ^= *c == '"';
    try_split(self, text, self->separator);
    return self->separator != ' ' && (is_quoted || count_fields(self, spate_is_all_numbers));
}

static spate_status read_headings(reader *self, guint first, spate_error *error)
{
    spate_table *table = self->table;
    const char *row = line_at(self, first)->text;
    table->headers = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    table->titles = g_ptr_array_new_with_free_func(g_free);
    const line *broken = NULL;
    for (guint i = 0; i < first; i++) {
        const line *above = line_at(self, i);
        const bool is_plain = !spate_is_remark(above->text);
        if (above->number == self->count_line)
            continue;
        if (is_plain)
            SPATE_TRY(check_heading(self, above, i + 1 == first, error));
        GStrv names = read_header(self, above->text, *row == '"' && !g_str_has_suffix(row, "\""));
        g_ptr_array_add(names ? table->headers : table->titles,
                        names ? (void *)names : g_strdup(above->text));
        if (is_plain && self->has_named_column && is_broken_row(self, above->text))
            broken = broken ? broken : above;
        else if (is_plain && names)
            broken = NULL;
        self->has_named_column |= names && is_plain;
    }
    if (broken)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: '%.40s' is under the header, but is not a whole row",
                          (long long)broken->number, broken->text);
    table->first_may_be_header = !self->has_named_column && counts_from_zero(row);
    return SPATE_OK;
}

/* As in 1,234. */
static bool may_mark_thousands(const char *field, const char *comma)
{
    field += strspn(field, "+-");
    return *field != '0' && comma - field >= 1 && comma - field <= 3 &&
           strspn(comma + 1, DIGITS) == 3 && !comma[4];
}

/* The value is NaN for a field that is not a number. */
static spate_status read_number(reader *self, char *field, int64_t number, double *value,
                                spate_error *error)
{
    char *comma = strchr(field, ',');
    if (comma)
        *comma = '.';
    *value = spate_parse_number(field, value) ? *value : NAN;
    if (comma)
        *comma = ',';
    if (isnan(*value))
        return SPATE_OK;

    if (!self->point_line && strchr(field, '.'))
        self->point_line = number;
    if (!self->comma_line && comma)
        self->comma_line = number;
    if (comma && (self->separator == ';' || !may_mark_thousands(field, comma)))
        self->no_thousands_line = number;
    if (!comma || (comma[1] == '0' && g_ascii_isdigit(comma[2])) || strpbrk(comma, "eE"))
        self->no_pair_line = number;
    if (self->point_line && self->comma_line)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: '%.40s' leaves it unclear whether a point or a comma marks "
                          "decimals, since line %lld has the other",
                          (long long)number, field,
                          (long long)MIN(self->point_line, self->comma_line));
    return SPATE_OK;
}

static spate_status check_count(const reader *self, spate_error *error)
{
    const int64_t extra = self->table->rows - self->counted_rows;
    if (self->count_line && extra)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld seems to count the rows after it, but there are %lld %s",
                          (long long)self->count_line, (long long)ABS(extra),
                          extra < 0 ? "fewer, so the file may be cut short" : "more");
    return SPATE_OK;
}

static bool is_summary(const char *label)
{
    static const char *const words[] = {"total",       "totals", "total:", "subtotal",
                                        "grand total", "sum",    "mean",   "average"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(label, words[i]) == 0)
            return true;
    return false;
}

static spate_status read_row(reader *self, line row, spate_error *error)
{
    spate_table *table = self->table;
    if (spate_is_remark(row.text)) {
        keep_remark(self, row.text);
        return SPATE_OK;
    }
    if (self->count_line && self->counted_rows == table->rows && is_count(row.text)) {
        self->count_line = row.number;
        self->counted_rows += MIN(g_ascii_strtoll(row.text, NULL, 10), SPATE_MAX_TABLE);
        return SPATE_OK;
    }
    if (*row.text == '"')
        self->no_pair_line = row.number;
    const guint filled = spate_split_fields(self->fields, row.text, self->separator);
    /* Restore the empty fields that were trimmed with the line's trailing tabs. */
    while (self->separator == '\t' && self->fields->len < (guint)table->columns)
        g_ptr_array_add(self->fields, (char *)"");
    if (filled > (guint)table->columns || self->fields->len < (guint)table->columns)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: it has %u field%s, but the first row has %d",
                          (long long)row.number, filled, filled == 1 ? "" : "s", table->columns);
    for (int i = 0; i < table->columns; i++) {
        spate_column *column = &table->contents[i];
        double value = 0;
        SPATE_TRY(read_number(self, field_at(self, (guint)i), row.number, &value, error));
        if (isnan(value) && is_summary(field_at(self, (guint)i)))
            return SPATE_FAIL(error, SPATE_ERROR_READ,
                              "line %lld: '%.40s' seems to sum up the other rows: remove it",
                              (long long)row.number, field_at(self, (guint)i));
        column->has_numbers |= !isnan(value);
        if (isnan(value) && !column->fault)
            column->fault = g_strdup_printf("line %lld: '%.40s' is not a finite number",
                                            (long long)row.number, field_at(self, (guint)i));
        g_array_append_val(self->values, value);
    }
    table->rows++;
    return self->values->len > SPATE_MAX_TABLE ? FAIL_PAST_LIMIT(error) : SPATE_OK;
}

static spate_status check_commas(const reader *self, spate_error *error)
{
    if (self->comma_line && self->table->columns == 1 && self->separator == ' ' &&
        !self->no_pair_line && !self->has_named_column)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: its comma is ambiguous, since it may mark decimals, follow a "
                          "row number or separate two columns: write decimals with a point, or "
                          "name the columns in a header",
                          (long long)self->comma_line);
    if (self->comma_line && !self->no_thousands_line)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "line %lld: its comma may mark decimals or thousands, and no other line "
                          "shows which: write decimals with a point, and thousands with nothing",
                          (long long)self->comma_line);
    return SPATE_OK;
}

static spate_status fail_for_no_rows(const reader *self, spate_error *error)
{
    const char *last = "";
    for (guint i = 0; i < self->ahead->len; i++)
        last = spate_is_remark(line_at(self, i)->text) ? last : line_at(self, i)->text;
    return SPATE_FAIL(error, SPATE_ERROR_READ, "no line has only numbers; the last is '%.80s'",
                      last);
}

static spate_status read_table(reader *self, bool expects_one_column, spate_error *error)
{
    self->table->remarks = g_ptr_array_new_with_free_func(g_free);
    read_ahead(self);
    const guint first = find_first_row(self, expects_one_column);
    if (first == self->ahead->len)
        return fail_for_no_rows(self, error);
    count_columns(self, first);
    self->table->contents = g_new0(spate_column, self->table->columns);
    SPATE_TRY(read_headings(self, first, error));
    for (guint i = first; i < self->ahead->len; i++)
        SPATE_TRY(read_row(self, *line_at(self, i), error));
    for (char *text; (text = next_line(self));)
        SPATE_TRY(read_row(self, (line){text, self->lines.number}, error));
    SPATE_TRY(check_count(self, error));
    return check_commas(self, error);
}

/* Refuses a large file by counting its lines, which is far quicker than reading its numbers. */
static spate_status check_length(const char *path, bool expects_one_column, spate_error *error)
{
    struct stat status;
    g_auto(spate_lines) head = {0};
    if (stat(path, &status) != 0 || status.st_size / 2 <= SPATE_MAX_TABLE ||
        !spate_lines_open_head(&head, path))
        return SPATE_OK;
    char *text = NULL;
    while ((text = spate_lines_next(&head))) {
        cut_remark(text);
        if (spate_is_all_numbers(text))
            break;
    }
    if (!text)
        return SPATE_OK;
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    const guint columns =
        spate_split_fields(fields, text, spate_choose_separator(text, expects_one_column));
    const int64_t most = SPATE_MAX_TABLE / MAX(columns, 1) + head.number - 1;
    return spate_count_lines(path, most + 1) > most ? FAIL_PAST_LIMIT(error) : SPATE_OK;
}

spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error)
{
    *self = (spate_table){0};
    SPATE_TRY(check_length(path, expects_one_column, error));
    g_auto(spate_lines) file = {0};
    SPATE_TRY(spate_lines_open(&file, path, error));
    g_autoptr(GArray) ahead = g_array_new(FALSE, FALSE, sizeof(line));
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    reader state = {self, file, ahead, .fields = fields, .values = values};
    const spate_status status = read_table(&state, expects_one_column, error);
    g_free(state.scratch);
    self->values = g_array_steal(values, NULL);
    return status;
}

void spate_table_clear(spate_table *self)
{
    for (int i = 0; self->contents && i < self->columns; i++)
        g_free(self->contents[i].fault);
    g_free(self->contents);
    g_free(self->values);
    g_clear_pointer(&self->headers, g_ptr_array_unref);
    g_clear_pointer(&self->titles, g_ptr_array_unref);
    g_clear_pointer(&self->remarks, g_ptr_array_unref);
    *self = (spate_table){0};
}

spate_status spate_table_keep(spate_table *self, const int *columns, int count, spate_error *error)
{
    for (int i = 0; self->contents && i < count; i++)
        if (self->contents[columns[i]].fault)
            return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", self->contents[columns[i]].fault);
    g_autofree double *row = g_new(double, count);
    for (int64_t y = 0; y < self->rows; y++) {
        for (int i = 0; i < count; i++)
            row[i] = spate_table_at(self, y, columns[i]);
        memcpy(self->values + y * count, row, sizeof(double) * (size_t)count);
    }
    const spate_table kept = {self->rows, count, g_steal_pointer(&self->values)};
    spate_table_clear(self);
    *self = kept;
    return SPATE_OK;
}
