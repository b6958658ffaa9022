#include "cli/solve/record.h"

typedef struct request {
    double period;
    const char *mass, *stiffness, *influence, *column, *columns;
    int units;
    spate_newmark_params method;
} request;

static const char *const units[] = {"auto",  "g",     "m/s2",  "cm/s2", "gal",
                                    "mm/s2", "in/s2", "ft/s2", NULL};
static const double metres_per_unit[] = {0, GRAVITY, 1, 0.01, 0.01, 0.001, 0.0254, 0.3048};

static const spate_option structure_options[] = {
    {"period", "The natural period of one mass on a spring",
     SPATE_NUMBER(request, period, 1e-6, 1e6), .unit = "s"},
    {"mass", "In place of a period: the mass matrix", SPATE_TEXT(request, mass),
     .unit = SPATE_FILE},
    {"stiffness", "In place of a period: the stiffness matrix", SPATE_TEXT(request, stiffness),
     .unit = SPATE_FILE},
    {"influence", "How far each row moves as the ground moves by 1; by default, all by 1",
     SPATE_TEXT(request, influence), .unit = SPATE_FILE},
    {"column", "The influence's, in a table: its name, or its number from 1",
     SPATE_TEXT(request, column), .unit = "COLUMN"},
    {"columns", "The record's time and acceleration, by name or counted from 1",
     SPATE_TEXT(request, columns), .unit = "T,A"},
    {"units", "Of the record's acceleration; auto is its header's, or else g",
     SPATE_CHOICE(request, units, units)},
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
    SPATE_REQUIRE(!asked->column || asked->influence, error,
                  "--column has no effect without --influence; --columns chooses the record's");
    return SPATE_OK;
}

static const spate_schema schema = {"structure", sizeof(request), set_defaults, structure_options,
                                    check};

static spate_status check_mass(void *data, int rows, int columns, int64_t stored_entries,
                               spate_error *error)
{
    const spate_csr *stiffness = data;
    SPATE_REQUIRE(rows == stiffness->rows && columns == stiffness->columns, error,
                  "the mass is %dx%d, but the stiffness is %dx%d", rows, columns, stiffness->rows,
                  stiffness->columns);
    return SPATE_OK;
}

static gboolean read_structure(const request *asked, spate_csr *mass, spate_csr *stiffness,
                               GError **error)
{
    if (asked->mass)
        return read_matrix(stiffness, "--stiffness", asked->stiffness, check_filled, NULL, error) &&
               read_matrix(mass, "--mass", asked->mass, check_mass, stiffness, error);
    const int origin = 0;
    const double unit = 1, spring = pow(2 * G_PI / asked->period, 2);
    spate_error reason;
    return SUCCEEDS(spate_csr_from_entries(mass, 1, 1, 1, &origin, &origin, &unit, &reason),
                    error) &&
           SUCCEEDS(spate_csr_from_entries(stiffness, 1, 1, 1, &origin, &origin, &spring, &reason),
                    error);
}

/* Writes the full motion of a single mass, or one displacement for each row of a structure. */
static gboolean integrate_record(task *job, spate_newmark *newmark, int n,
                                 const spate_table *record, FILE *stream, GError **error)
{
    fputs(n == 1 ? "time,displacement,velocity,acceleration" : "time", stream);
    for (int i = 0; n > 1 && i < n; i++)
        fprintf(stream, ",displacement_%d", i);
    fputc('\n', stream);

    const int columns = n == 1 ? 3 : n;
    g_autofree double *motion = g_new(double, columns);
    spate_error reason;
    for (gint64 i = 0; i < record->rows; i++) {
        const double time = record->values[2 * i], ground = record->values[2 * i + 1];
        if (interrupted())
            return FAIL(error, "interrupted");
        if ((i > 0 && spate_newmark_advance(newmark, ground, &reason)) ||
            spate_newmark_read(newmark, motion, n == 1 ? motion + 1 : NULL,
                               n == 1 ? motion + 2 : NULL, &reason))
            return FAIL(error, "at %g s: %s", time, reason.message);
        spate_print_number(stream, time, ',');
        write_row(stream, motion, columns);
        report_progress(job->reporter, (double)i / (double)record->rows);
    }

    const spate_newmark_report *made = spate_newmark_describe(newmark);
    json_object_set_double_member(job->figures, "peak_displacement", made->peak);
    json_object_set_double_member(job->figures, "peak_time", record->values[0] + made->peak_time);
    if (made->period > 0)
        json_object_set_double_member(job->figures, "period", made->period);
    json_object_set_int_member(job->figures, "modes", made->modes);
    json_object_set_int_member(job->figures, "substeps", made->substeps);
    json_object_set_int_member(job->figures, "iterations", made->iterations);
    json_object_set_double_member(job->figures, "residual", made->residual);
    return TRUE;
}

static void report_unit(task *job, const ground_motion *record, gboolean is_given)
{
    g_autofree char *name = g_strdup_printf("units of %g g", record->unit / GRAVITY);
    size_t known = 0;
    while (units[known] && metres_per_unit[known] != record->unit)
        known++;
    g_autofree char *note =
        g_strdup_printf("the acceleration is in %s (%s)", units[known] ? units[known] : name,
                        is_given                  ? "--units"
                        : record->header_unit > 0 ? "its header"
                                                  : "it names no unit");
    report_note(job->reporter, job->item, note);
    if (record->header_unit > 0 && record->header_unit != record->unit)
        task_warn(job, "its header has another unit than --units, which is the one used");
    json_object_set_double_member(job->figures, "unit", record->unit);
}

static gboolean respond_to_record(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(ground_motion) record = {0};
    g_auto(spate_table) influence = {0};
    g_auto(spate_csr) mass = {0};
    g_auto(spate_csr) stiffness = {0};
    spate_error reason;
    spate_context *context = NULL;
    if (!ground_motion_read(&record, job->item->input, asked->columns,
                            metres_per_unit[asked->units], error) ||
        !read_structure(asked, &mass, &stiffness, error) ||
        (asked->influence &&
         !SUCCEEDS(read_vector(&influence,
                               (vector_file){"--influence", asked->influence, asked->column},
                               mass.rows, mass.rows, mass.columns, &reason),
                   error)) ||
        !(context = task_context(job, error)))
        return FALSE;
    report_unit(job, &record, asked->units != 0);

    spate_newmark *newmark = NULL;
    FILE *stream = NULL;
    const gboolean done =
        SUCCEEDS(spate_newmark_create(&newmark, context, &mass, &stiffness, influence.values,
                                      SPATE_TYPE_FLOAT64, record.interval, record.table.values[1],
                                      &asked->method, &reason),
                 error) &&
        (stream = open_output(job, error)) &&
        integrate_record(job, newmark, mass.rows, &record.table, stream, error);
    spate_newmark_destroy(newmark);
    return stream && close_output(stream, done ? error : NULL) && done;
}

static int is_record_extension(const char *extension)
{
    return is_table_extension(extension) || extension_is_in(extension, EXTENSIONS("at2"));
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", NULL};
    static const file_kinds kinds = {is_record_extension, formats};
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv,
                     (flag_set[]){{&schema, &asked}, {&spate_newmark_schema, &asked.method}, {0}}))
        return EXIT_USAGE;
    if (g_hash_table_contains(options.given, "--damping") &&
        (asked.method.rayleigh_mass != SPATE_AUTO || asked.method.rayleigh_stiffness != SPATE_AUTO))
        return usage_error(self, "--damping has no effect together with Rayleigh's factors");
    asked.method.cancel = on_interruption;
    return run_on_files(self, &options, &kinds, &(batch){respond_to_record, .data = &asked});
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
