#include "cli/solve/record.h"

#include "cli/solve/columns.h"
#include "cli/solve/peer.h"
#include "io/paths.h"

/* A fraction of the interval, since records print their times to few digits. */
#define TIME_SLACK 0.2
/* With coarser digits than this, a rounded time could not be told from a lost sample. */
#define COARSEST_DIGIT 0.55

#define TIME                                                                                       \
    "(t|time|times|elapsed|elapsedtime|zeit|temps|tiempo)(in)?(s|secs?|seconds|m?sec|[mu]s|min)?|" \
    "secs?|seconds"
#define ACCELERATION "(ground|input|base)?(acc[a-z0-9]*|ag?[xyz]?)"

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
    return name_is(names[column], ACCELERATION) || names_acceleration_unit(names[column])
               ? ROLE_ACCELERATION
               : ROLE_UNKNOWN;
}

/* Unrecognised columns take the missing roles in order, if there are exactly enough of them. */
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

static void convert(ground_motion *self, double time_unit)
{
    self->interval *= time_unit;
    for (double *row = self->table.values; row < self->table.values + 2 * self->table.rows;
         row += 2) {
        row[0] *= time_unit;
        row[1] *= self->unit;
    }
}

static spate_status resolve_unit(ground_motion *self, int column, const char *name,
                                 spate_error *error)
{
    if (self->unit > 0) {
        find_header_unit(&self->table, column, &self->header_unit, NULL);
        return SPATE_OK;
    }
    SPATE_TRY(find_header_unit(&self->table, column, &self->header_unit, error));
    self->unit = self->header_unit > 0 ? self->header_unit : GRAVITY;
    return self->header_unit > 0 ? SPATE_OK : check_is_in_g(&self->table, column, name, error);
}

static spate_status interpret(ground_motion *self, const char *list, const char *name,
                              spate_error *error)
{
    spate_table *table = &self->table;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(int));
    SPATE_TRY(list ? find_columns(table, list, chosen, error)
                   : choose_columns(table, chosen, error));
    SPATE_REQUIRE(chosen->len == 2, error, "--columns must list the time and the acceleration");
    const int *columns = (const int *)chosen->data;
    const double time_unit = find_time_unit(table, columns[0]);
    SPATE_REQUIRE(!isnan(time_unit), error, "its times have a factor, and must be in seconds");
    /* This needs the header, but wrong times are the greater fault and are reported first. */
    spate_error doubt;
    const spate_status unit_status = resolve_unit(self, columns[1], name, &doubt);
    const bool may_be_headed = table->first_may_be_header;
    SPATE_TRY(spate_table_keep(table, columns, 2, error));
    /* A first row of 0 and 1 is pandas' default header: no record has two rows at time 0. */
    if (may_be_headed && table->rows > 2 && table->values[2] <= table->values[0])
        memmove(table->values, table->values + 2, 2 * sizeof(double) * (size_t)--table->rows);
    SPATE_TRY(find_interval(self, error));
    SPATE_REQUIRE(unit_status == SPATE_OK, error, "%s", doubt.message);
    convert(self, time_unit);
    return SPATE_OK;
}

gboolean ground_motion_read(ground_motion *self, const char *path, const char *columns, double unit,
                            GError **error)
{
    *self = (ground_motion){.unit = unit};
    spate_error reason;
    return (has_extension(path, "at2") ? SUCCEEDS(peer_read(&self->table, path, &reason), error)
                                       : read_table(&self->table, NULL, path, error)) &&
           SUCCEEDS(interpret(self, columns, spate_base_name(path), &reason), error);
}
