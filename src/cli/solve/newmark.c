#include "cli/solve/numbers.h"

/* Of the interval: records print their times to few digits. */
#define TIME_SLACK 0.2

typedef struct request {
    double period;
    const char *mass, *stiffness, *influence;
    int units;
    spate_newmark_params method;
} request;

static const char *const units[] = {"g", "m/s2", "cm/s2", "gal", "mm/s2", "in/s2", "ft/s2", NULL};
static const double metres_per_unit[] = {9.80665, 1, 0.01, 0.01, 0.001, 0.0254, 0.3048};

static const spate_option structure_options[] = {
    {"period", "The natural period of one mass on a spring",
     SPATE_NUMBER(request, period, 1e-6, 1e6), .unit = "s"},
    {"mass", "In place of a period: the mass matrix", SPATE_TEXT(request, mass),
     .unit = SPATE_FILE},
    {"stiffness", "In place of a period: the stiffness matrix", SPATE_TEXT(request, stiffness),
     .unit = SPATE_FILE},
    {"influence", "How far each row moves as the ground moves by 1; by default, all by 1",
     SPATE_TEXT(request, influence), .unit = SPATE_FILE},
    {"units", "Of the record's acceleration", SPATE_CHOICE(request, units, units)},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){SPATE_AUTO};
}

static spate_status check(const void *data, spate_error *error)
{
    const request *asked = data;
    SPATE_REQUIRE(asked->period == SPATE_AUTO ? asked->mass && asked->stiffness
                                              : !asked->mass && !asked->stiffness,
                  error, "give either --period, or both --mass and --stiffness");
    return SPATE_OK;
}

static const spate_schema schema = {"structure", sizeof(request), set_defaults, structure_options,
                                    check};

static gboolean read_record(spate_table *record, const char *path, double *interval, GError **error)
{
    if (!read_table(record, NULL, path, error))
        return FALSE;
    if (record->columns != 2 || record->rows < 2)
        return FAIL(error,
                    "it is %" G_GINT64_FORMAT "x%d, and must have two or more rows of time and "
                    "acceleration",
                    record->rows, record->columns);
    const double *times = record->values;
    *interval = (times[2 * record->rows - 2] - times[0]) / (double)(record->rows - 1);
    gint64 worst = 1;
    double largest = 0;
    for (gint64 i = 1; i < record->rows; i++) {
        const double slip = fmax(fabs(times[2 * i] - times[2 * i - 2] - *interval),
                                 fabs(times[2 * i] - times[0] - (double)i * *interval));
        worst = slip > largest ? i : worst;
        largest = fmax(largest, slip);
    }
    if (!(largest < TIME_SLACK * *interval))
        return FAIL(error,
                    "its times must rise evenly, but go from %g to %g at row %" G_GINT64_FORMAT
                    " of its numbers",
                    times[2 * worst - 2], times[2 * worst], worst + 1);
    return TRUE;
}

static gboolean read_structure(const request *asked, spate_csr *mass, spate_csr *stiffness,
                               GError **error)
{
    if (asked->mass)
        return read_matrix(mass, "--mass", asked->mass, error) &&
               read_matrix(stiffness, "--stiffness", asked->stiffness, error);
    const int origin = 0;
    const double unit = 1, spring = pow(2 * G_PI / asked->period, 2);
    spate_error reason;
    return SUCCEEDS(spate_csr_from_entries(mass, 1, 1, 1, &origin, &origin, &unit, &reason),
                    error) &&
           SUCCEEDS(spate_csr_from_entries(stiffness, 1, 1, 1, &origin, &origin, &spring, &reason),
                    error);
}

/* One mass gets its whole motion, and a structure a displacement for each of its rows. */
static gboolean follow(task *job, spate_newmark *newmark, int n, const spate_table *record,
                       double scale, FILE *stream, GError **error)
{
    fputs(n == 1 ? "time,displacement,velocity,acceleration" : "time", stream);
    for (int i = 0; n > 1 && i < n; i++)
        fprintf(stream, ",displacement_%d", i);
    fputc('\n', stream);

    const int columns = n == 1 ? 3 : n;
    g_autofree double *motion = g_new(double, columns);
    double peak = 0, peak_time = record->values[0];
    spate_error reason;
    for (gint64 i = 0; i < record->rows; i++) {
        const double time = record->values[2 * i], ground = scale * record->values[2 * i + 1];
        if (interrupted())
            return FAIL(error, "interrupted");
        if ((i > 0 && spate_newmark_advance(newmark, ground, &reason)) ||
            spate_newmark_read(newmark, motion, n == 1 ? motion + 1 : NULL,
                               n == 1 ? motion + 2 : NULL, &reason))
            return FAIL(error, "at %g s: %s", time, reason.message);
        spate_print_number(stream, time, ',');
        for (int j = 0; j < columns; j++) {
            spate_print_number(stream, motion[j], j + 1 < columns ? ',' : '\n');
            peak_time = j < n && fabs(motion[j]) > peak ? time : peak_time;
            peak = j < n ? fmax(peak, fabs(motion[j])) : peak;
        }
        report_progress(job->report, (double)i / (double)record->rows);
    }

    const spate_newmark_report *made = spate_newmark_describe(newmark);
    json_object_set_double_member(job->figures, "peak_displacement", peak);
    json_object_set_double_member(job->figures, "peak_time", peak_time);
    if (made->period > 0)
        json_object_set_double_member(job->figures, "period", made->period);
    json_object_set_int_member(job->figures, "substeps", made->substeps);
    json_object_set_int_member(job->figures, "iterations", made->iterations);
    json_object_set_double_member(job->figures, "residual", made->residual);
    return TRUE;
}

static gboolean shake(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(spate_table) record = {0};
    g_auto(spate_table) influence = {0};
    g_auto(spate_csr) mass = {0};
    g_auto(spate_csr) stiffness = {0};
    double interval = 0;
    spate_context *context = NULL;
    if (!read_record(&record, job->item->input, &interval, error) ||
        !read_structure(asked, &mass, &stiffness, error) ||
        (asked->influence &&
         !read_vector(&influence, "--influence", asked->influence, mass.rows, &mass, error)) ||
        !(context = task_context(job, error)))
        return FALSE;

    const double scale = metres_per_unit[asked->units];
    spate_error reason;
    spate_newmark *newmark = NULL;
    FILE *stream = NULL;
    const gboolean done =
        SUCCEEDS(spate_newmark_create(&newmark, context, &mass, &stiffness, influence.values,
                                      SPATE_TYPE_FLOAT64, interval, scale * record.values[1],
                                      &asked->method, &reason),
                 error) &&
        (stream = open_output(job, error)) &&
        follow(job, newmark, mass.rows, &record, scale, stream, error);
    spate_newmark_destroy(newmark);
    return stream && close_output(stream, done ? error : NULL) && done;
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", NULL};
    static const file_kinds kinds = {is_table_extension, formats};
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv,
                     (flag_set[]){{&schema, &asked}, {&spate_newmark_schema, &asked.method}, {0}}))
        return EXIT_USAGE;
    return run_on_files(self, &options, &kinds, shake, &asked);
}

const command newmark_command = {
    .name = "newmark",
    .operands = "RECORD OUT.csv",
    .summary = "A structure's response to an earthquake record",
    .formats = "For a folder: csv",
    .examples = "  spate newmark elcentro.csv response.csv --period 0.5 --damping 0.02 --json\n"
                "  spate newmark record.txt frame.csv --mass M.mtx --stiffness K.mtx --units m/s2",
    .run = run,
};
