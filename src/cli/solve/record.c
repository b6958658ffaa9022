#include "cli/solve/record.h"

#include "cli/solve/columns.h"
#include "cli/solve/peer.h"

/* Of the interval: records print their times to few digits. */
#define TIME_SLACK 0.2
/* With coarser digits than this, a rounded time could not be told from a lost sample. */
#define COARSEST_DIGIT 0.55
/* In g. Very few records pass it, whereas in m/s2 most of those that are used in design do. */
#define MOST_LIKELY_PEAK 2

#define CONTEXT 60 /* bytes before a unit that may qualify it */

#define TIME                                                                                       \
    "(t|time|times|elapsed|elapsedtime|zeit|temps|tiempo)(in)?(s|secs?|seconds|m?sec|[mu]s|min)?|" \
    "secs?|seconds"
#define ACCELERATION "(ground|input|base)?(acc[a-z0-9]*|ag?[xyz]?)"
#define OTHER_MOTION "(ground)?(vel|dis)[a-z0-9]*"

#define START "(?<![a-z\\x80-\\xff])"
#define END "(?![a-z0-9])"
#define SECOND "s(ec(ond)?s?)?"
/* As in m/s2, m/s^2, m s-2, mps2, m/sec/sec or with a superscript. */
#define PER_SECOND_SQUARED                                                       \
    "([ /_.*-]|\\xc2\\xb7)*(per|p)?[ _(]*" SECOND "([ ^*_({-]|\\xe2\\x81\\xbb)*" \
    "(2|\\xc2?\\xb2|squared|(/|per)? ?" SECOND ")"
/* A length, a speed or a sensor's own unit; or in brackets, any other ratio. */
#define NO_ACCELERATION                                                    \
    "(^|[([_])([mc]?m|in|ft|counts?|m?v|volts?)([/_]" SECOND ")?($|[])])|" \
    "[([]([^])]*/[^])]*[0-9]|[^])]{1,2}g(al)?)[])]|[a-z]/s"

typedef struct known_unit {
    const char *pattern;
    double size;
} known_unit;

static const known_unit accelerations[] = {
    {START "(mm|millimet(er|re)s?)" PER_SECOND_SQUARED END, 0.001},
    {START "((cm|centimet(er|re)s?)" PER_SECOND_SQUARED "|gals?)" END, 0.01},
    {START "(m|met(er|re)s?)" PER_SECOND_SQUARED END, 1},
    {START "(in|inch|inches)" PER_SECOND_SQUARED END, 0.0254},
    {START "(ft|feet)" PER_SECOND_SQUARED END, 0.3048},
    {START "(mg|milli[ -]?g)" END, GRAVITY / 1000},
    {"(%|percent)( of)? ?g" END, GRAVITY / 100},
    {START "(?<!^[aux]_)g" END, GRAVITY}, /* in a_g it stands for the ground */
};

static const known_unit times[] = {
    {START "(ms|msecs?|millis(ec(ond)?s?)?)($|[])])", 1e-3},
    {START "((u|\\xc2?\\xb5|\\xce\\xbc)s(ec)?|microsec(ond)?s?)($|[])])", 1e-6},
    {START "min(ute)?s?($|[])])", 60},
};

/* The size of the first unit in a text, or 0. With a number beside it, it is NaN: in a name that
 * is a factor, and in a title a mere quantity, such as the peak. */
static double find_unit(const char *text, const known_unit *units, size_t count, bool is_title)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(compiled(units[i].pattern), text, 0, &match);
             g_match_info_matches(match); g_match_info_next(match, NULL)) {
            int start = 0, end = 0;
            g_match_info_fetch_pos(match, 0, &start, &end);
            g_autofree char *before =
                g_strndup(text + MAX(start - CONTEXT, 0), (gsize)MIN(start, CONTEXT));
            const bool is_announced =
                text_matches(before, "([([]|units?( of| is| are)?\\W*|\\bin )$");
            if (text_matches(text + end, "^ *[/*x] *[0-9]"))
                return NAN;
            if (text_matches(before, "[0-9] *[*x]? *$")) {
                if (!is_title || text_matches(before, "(units?|\\bin)\\b[^,;]*$"))
                    return NAN;
            } else if (!is_title || is_announced || end - start > 2) {
                return units[i].size;
            }
        }
    }
    return 0;
}

static double acceleration_unit(const char *text, bool is_title)
{
    return find_unit(text, accelerations, G_N_ELEMENTS(accelerations), is_title);
}

static spate_status take_unit(double *found, const char *text, bool is_title, spate_error *error)
{
    const double size = acceleration_unit(text, is_title);
    const bool is_other = size == 0 && !is_title &&
                          (text_matches(text, NO_ACCELERATION) || name_is(text, OTHER_MOTION));
    SPATE_REQUIRE(!isnan(size) && !is_other, error,
                  "'%.80s' is not an acceleration in a known unit: convert it, or give --units",
                  text);
    SPATE_REQUIRE(size == 0 || *found == 0 || size == *found, error,
                  "its header has more than one unit, as in '%.80s': give --units", text);
    *found = size > 0 ? size : *found;
    return SPATE_OK;
}

/* From the column's own name or row of units, or else from any other line above the numbers. */
static spate_status find_header_unit(const spate_table *table, int column, double *found,
                                     spate_error *error)
{
    for (guint i = 0; table->headers && i < table->headers->len; i++)
        SPATE_TRY(take_unit(found, ((GStrv)table->headers->pdata[i])[column], false, error));
    if (*found > 0 || !table->headers || !table->titles)
        return SPATE_OK;
    for (guint i = 0; i < table->headers->len; i++) {
        g_autofree char *whole = g_strjoinv(" ", table->headers->pdata[i]);
        SPATE_TRY(take_unit(found, whole, true, error));
    }
    for (guint i = 0; i < table->titles->len; i++)
        SPATE_TRY(take_unit(found, table->titles->pdata[i], true, error));
    return SPATE_OK;
}

static double find_time_unit(const spate_table *table, int column)
{
    for (guint i = 0; table->headers && i < table->headers->len; i++) {
        const double size =
            find_unit(((GStrv)table->headers->pdata[i])[column], times, G_N_ELEMENTS(times), false);
        if (size != 0)
            return size;
    }
    for (guint i = 0; table->titles && i < table->titles->len; i++)
        if (text_matches(table->titles->pdata[i],
                         "\\bt(ime)?( in |\\W+|_)(ms|msec|millis[a-z]*)\\b"))
            return 1e-3;
    return 1;
}

typedef enum role {
    ROLE_TIME,
    ROLE_ACCELERATION,
    ROLE_UNKNOWN,
    ROLE_NONE,
} role;

static role role_of(const spate_table *table, const char *const *names, int column)
{
    if (!names)
        return ROLE_UNKNOWN;
    if (!is_data_column(table, names, column))
        return table->columns > 2 ? ROLE_NONE : ROLE_UNKNOWN;
    if (name_is(names[column], TIME))
        return ROLE_TIME;
    return name_is(names[column], ACCELERATION) || acceleration_unit(names[column], true) != 0
               ? ROLE_ACCELERATION
               : ROLE_UNKNOWN;
}

/* Columns of no known role fill the gaps in their order, if there are just enough. */
static spate_status choose_columns(const spate_table *table, GArray *columns, spate_error *error)
{
    const char *const *names = best_header(table, TIME "|" ACCELERATION);
    int counts[ROLE_NONE + 1] = {0}, found[ROLE_NONE + 1][2] = {{0}};
    for (int i = 0; i < table->columns; i++) {
        const role each = role_of(table, names, i);
        found[each][MIN(counts[each], 1)] = i;
        counts[each]++;
    }
    const int gaps = !counts[ROLE_TIME] + !counts[ROLE_ACCELERATION];
    SPATE_REQUIRE(counts[ROLE_TIME] < 2 && counts[ROLE_ACCELERATION] < 2 &&
                      (gaps == 0 || gaps == counts[ROLE_UNKNOWN]),
                  error,
                  table->columns > 1 ? "it is unclear which of its %d columns are the time and "
                                       "acceleration: list those two with --columns, by name or "
                                       "counted from 1"
                                     : "it has %d column, and must have time and acceleration",
                  table->columns);
    for (int each = ROLE_TIME, filled = 0; each <= ROLE_ACCELERATION; each++)
        g_array_append_vals(columns, counts[each] ? found[each] : &found[ROLE_UNKNOWN][filled++],
                            1);
    return SPATE_OK;
}

/* The largest power of ten of which every time is a multiple, or 0. */
static double last_digit(const spate_table *table)
{
    for (int decimals = 0; decimals < 7; decimals++) {
        const double scale = pow(10, decimals);
        int64_t row = 0;
        while (row < table->rows &&
               fabs(remainder(spate_table_at(table, row, 0) * scale, 1)) < 1e-4)
            row++;
        if (row == table->rows)
            return 1 / scale;
    }
    return 0;
}

/* By least squares, which averages out the rounding of the times. */
static double fit_interval(const spate_table *table)
{
    const double n = (double)table->rows, start = spate_table_at(table, 0, 0);
    const double rough = (spate_table_at(table, table->rows - 1, 0) - start) / (n - 1);
    double moment = 0;
    for (int64_t i = 0; i < table->rows; i++)
        moment +=
            ((double)i - (n - 1) / 2) * (spate_table_at(table, i, 0) - start - (double)i * rough);
    return rough + moment / (n * (n * n - 1) / 12);
}

static spate_status find_interval(ground_motion *self, spate_error *error)
{
    const spate_table *table = &self->table;
    SPATE_REQUIRE(table->rows >= 2, error,
                  "it must have two or more rows of time and acceleration");
    const double interval = self->interval = fit_interval(table), digit = last_digit(table);
    int64_t worst = 1;
    double worst_step = 0, worst_drift = 0;
    for (int64_t i = 1; i < table->rows; i++) {
        const double time = spate_table_at(table, i, 0);
        const double slip = fabs(time - spate_table_at(table, i - 1, 0) - interval);
        worst = slip > worst_step ? i : worst;
        worst_step = fmax(worst_step, slip);
        worst_drift =
            fmax(worst_drift, fabs(time - spate_table_at(table, 0, 0) - (double)i * interval));
    }
    const double slack = fmax(TIME_SLACK * interval, digit < COARSEST_DIGIT * interval ? digit : 0);
    SPATE_REQUIRE(interval > 0 && worst_step < slack && worst_drift < 1.1 * slack, error,
                  "its times must rise evenly, but go from %g to %g at row %lld of its numbers",
                  spate_table_at(table, worst - 1, 0), spate_table_at(table, worst, 0),
                  (long long)worst + 1);
    return SPATE_OK;
}

static spate_status convert(ground_motion *self, double time_unit, spate_error *error)
{
    const bool is_assumed = self->unit == 0 && self->header_unit == 0;
    if (self->unit == 0)
        self->unit = is_assumed ? GRAVITY : self->header_unit;
    self->interval *= time_unit;
    for (double *row = self->table.values; row < self->table.values + 2 * self->table.rows;
         row += 2) {
        SPATE_REQUIRE(!is_assumed || fabs(row[1]) <= MOST_LIKELY_PEAK, error,
                      "it names no unit, and an acceleration of %g is unlikely to be in g: give "
                      "--units",
                      row[1]);
        row[0] *= time_unit;
        row[1] *= self->unit;
    }
    return SPATE_OK;
}

static spate_status interpret(ground_motion *self, const char *list, spate_error *error)
{
    spate_table *table = &self->table;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(int));
    SPATE_TRY(list ? find_columns(table, list, chosen, error)
                   : choose_columns(table, chosen, error));
    SPATE_REQUIRE(chosen->len == 2, error, "--columns must list the time and the acceleration");
    const int *columns = (const int *)chosen->data;
    const spate_status status =
        find_header_unit(table, columns[1], &self->header_unit, self->unit > 0 ? NULL : error);
    if (self->unit == 0)
        SPATE_TRY(status);
    const double time_unit = find_time_unit(table, columns[0]);
    SPATE_REQUIRE(!isnan(time_unit), error, "its times have a factor, and must be in seconds");
    const bool may_be_headed = table->first_may_be_header;
    SPATE_TRY(spate_table_keep(table, columns, 2, error));
    /* pandas' header, since no record has two rows at its start. */
    if (may_be_headed && table->rows > 2 && table->values[2] <= table->values[0])
        memmove(table->values, table->values + 2, 2 * sizeof(double) * (size_t)--table->rows);
    SPATE_TRY(find_interval(self, error));
    return convert(self, time_unit, error);
}

gboolean ground_motion_read(ground_motion *self, const char *path, const char *columns, double unit,
                            GError **error)
{
    *self = (ground_motion){.unit = unit};
    spate_error reason;
    return (has_extension(path, "at2") ? SUCCEEDS(peer_read(&self->table, path, &reason), error)
                                       : read_table(&self->table, NULL, path, error)) &&
           SUCCEEDS(interpret(self, columns, &reason), error);
}
