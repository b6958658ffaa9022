#include "cli/solve/columns.h"

/* What pandas, R, GDAL and ArcGIS call their row numbers. */
#define ROW_NUMBERS "(f|g|o|u|object|point|pt|node|row|vertex|ogcf)?id|index|idx|unnamed0"

bool text_matches(const char *text, const char *pattern)
{
    return g_regex_match(spate_regex(pattern), text, 0, NULL);
}

char *plain_name(const char *name)
{
    GString *plain = g_string_new(NULL);
    for (const char *c = name; *c && !(plain->len && strchr("([", *c)); c++)
        if (g_ascii_isalnum(*c) || *c & 0x80)
            g_string_append_c(plain, g_ascii_tolower(*c));
    return g_string_free(plain, FALSE);
}

bool name_is(const char *name, const char *pattern)
{
    g_autofree char *plain = plain_name(name);
    return spate_matches(pattern, plain);
}

const char *const *best_header(const spate_table *table, const char *known)
{
    const char *const *best = NULL;
    int most = -1;
    for (guint i = 0; table->headers && i < table->headers->len; i++) {
        const char *const *names = table->headers->pdata[i];
        int count = 0;
        for (int column = 0; column < table->columns; column++)
            count += *names[column] &&
                     (name_is(names[column], known) || name_is(names[column], ROW_NUMBERS));
        best = count > most ? names : best;
        most = MAX(most, count);
    }
    return best;
}

bool is_data_column(const spate_table *table, const char *const *names, int column)
{
    if (!names)
        return true;
    if (!*names[column])
        return column > 0 && table->contents[column].has_numbers;
    return table->contents[column].has_numbers && !name_is(names[column], ROW_NUMBERS) &&
           !text_matches(names[column], "[ _.-]id$");
}

bool is_whole_column(const spate_table *table, int column)
{
    for (int64_t row = 0; row < table->rows; row++)
        if (spate_table_at(table, row, column) != trunc(spate_table_at(table, row, column)))
            return false;
    return true;
}

bool is_rising_column(const spate_table *table, int column)
{
    for (int64_t row = 1; row < table->rows; row++)
        if (!(spate_table_at(table, row, column) > spate_table_at(table, row - 1, column)))
            return false;
    return true;
}

/* Counts the columns that have the name, as it is written or else in its plain form. */
static int find_name(const spate_table *table, const char *wanted, int *column)
{
    g_autofree char *plain_wanted = plain_name(wanted);
    for (int is_plain = 0; is_plain <= (*plain_wanted != '\0'); is_plain++) {
        for (guint i = 0; table->headers && i < table->headers->len; i++) {
            const char *const *names = table->headers->pdata[i];
            int count = 0;
            for (int j = 0; j < table->columns; j++) {
                g_autofree char *plain = plain_name(names[j]);
                if (is_plain ? g_str_equal(plain, plain_wanted) : g_str_equal(names[j], wanted)) {
                    *column = j;
                    count++;
                }
            }
            if (count)
                return count;
        }
    }
    return 0;
}

static spate_status find_column(const spate_table *table, const char *word, int *column,
                                spate_error *error)
{
    gint64 number = 0;
    if (g_ascii_string_to_signed(word, 10, G_MININT64, G_MAXINT64, &number, NULL)) {
        SPATE_REQUIRE(number >= 1 && number <= table->columns, error,
                      "it has no column %s: they count from 1 to %d", word, table->columns);
        *column = (int)number - 1;
        return SPATE_OK;
    }
    const int count = find_name(table, word, column);
    SPATE_REQUIRE(count == 1, error,
                  "it has %s named '%.80s'; a number from 1 to %d also chooses one",
                  count ? "several columns" : "no column", word, table->columns);
    return SPATE_OK;
}

spate_status find_columns(const spate_table *table, const char *list, GArray *columns,
                          spate_error *error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    for (char **word = words; *word; word++) {
        int column = 0;
        SPATE_TRY(find_column(table, g_strstrip(*word), &column, error));
        for (guint i = 0; i < columns->len; i++)
            SPATE_REQUIRE(g_array_index(columns, int, i) != column, error,
                          "its column %d is chosen twice", column + 1);
        g_array_append_val(columns, column);
    }
    SPATE_REQUIRE(columns->len > 0, error, "the list of columns is empty");
    return SPATE_OK;
}
