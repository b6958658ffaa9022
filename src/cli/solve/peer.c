#include "cli/solve/peer.h"

#include "cli/solve/columns.h"
#include "io/lines.h"

#define DECIMAL "([0-9.]+(?:e[-+]?[0-9]+)?)"
/* As NGA-West2 writes them, and as the older database does. */
#define SIZES "(?|NPTS *= *([0-9]+)[ ,]*DT *= *" DECIMAL "|^([0-9]+)[ ,]+" DECIMAL " +NPTS[ ,]+DT)"

static spate_status read_header(spate_table *table, spate_lines *lines, double *count,
                                double *interval, spate_error *error)
{
    table->headers = g_ptr_array_new();
    table->titles = g_ptr_array_new_with_free_func(g_free);
    table->remarks = g_ptr_array_new_with_free_func(g_free);
    for (char *text; (text = spate_lines_next(lines));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(spate_regex(SIZES), text, 0, &match)) {
            g_autofree char *npts = g_match_info_fetch(match, 1),
                            *dt = g_match_info_fetch(match, 2);
            if (spate_parse_number(npts, count) && spate_parse_number(dt, interval))
                return SPATE_OK;
        }
        if (text_matches(text, "^(velocity|displacement) time"))
            return SPATE_FAIL_AT(lines, error, "'%.60s' is not an acceleration", text);
        g_ptr_array_add(text_matches(text, "\\bunits\\b") ? table->titles : table->remarks,
                        g_strdup(text));
    }
    return SPATE_FAIL(error, SPATE_ERROR_READ, "no line gives its NPTS and DT");
}

/* The fields have a fixed width, so a minus may touch the number before it. */
static char *end_of_field(char *field)
{
    char *end = field + 1;
    while (*end && !g_ascii_isspace(*end) && !(*end == '-' && g_ascii_isdigit(end[-1])))
        end++;
    return end;
}

spate_status peer_read(spate_table *table, const char *path, spate_error *error)
{
    *table = (spate_table){.columns = 2};
    g_auto(spate_lines) lines = {0};
    double count = 0, interval = 0;
    SPATE_TRY(spate_lines_open(&lines, path, error));
    SPATE_TRY(read_header(table, &lines, &count, &interval, error));
    if (2 * count > SPATE_MAX_TABLE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "its NPTS is past the limit of %d",
                          SPATE_MAX_TABLE / 2);

    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (char *text; (text = spate_lines_next(&lines));) {
        while (*text) {
            char *end = end_of_field(text);
            g_autofree char *field = g_strndup(text, (gsize)(end - text));
            double row[] = {(double)table->rows * interval, 0};
            if (!spate_parse_number(field, &row[1]))
                return SPATE_FAIL_AT(&lines, error, "'%.40s' is not a finite number", field);
            /* Zeros may fill the last line. */
            if ((double)table->rows < count) {
                g_array_append_vals(values, row, 2);
                table->rows++;
            } else if (row[1] != 0) {
                return SPATE_FAIL_AT(&lines, error, "it goes on past its NPTS of %.0f", count);
            }
            for (text = end; g_ascii_isspace(*text);)
                text++;
        }
    }
    table->values = g_array_steal(values, NULL);
    if ((double)table->rows < count)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "it is cut short: its NPTS is %.0f, but it has %lld samples", count,
                          (long long)table->rows);
    return SPATE_OK;
}
