/* spate spmv and spate solve. */
#include "cli/solve/numbers.h"

typedef struct spate_vector_params {
    const char *path, *column;
} spate_vector_params;

static spate_vector_params spate_vector_defaults(void)
{
    return (spate_vector_params){0};
}

#define COLUMN_OPTION                                                         \
    {                                                                         \
        "column", "The vector's, in a table: its name, or its number from 1", \
            SPATE_TEXT(spate_vector_params, column), .unit = "COLUMN"         \
    }

static const spate_option x_options[] = {
    {"x", "The vector to multiply", SPATE_TEXT(spate_vector_params, path), .unit = SPATE_FILE},
    COLUMN_OPTION,
    {0},
};
static const spate_option rhs_options[] = {
    {"rhs", "The right-hand side", SPATE_TEXT(spate_vector_params, path), .unit = SPATE_FILE},
    COLUMN_OPTION,
    {0},
};

SPATE_DEFINE_SCHEMA(vector, column, x_options);

typedef struct request {
    spate_vector_params vector;
    spate_convergence_params limits;
} request;

typedef struct operand {
    vector_file file;
    bool is_rhs;
    spate_table *values;
} operand;

/* The vector is read as soon as the matrix's size is known, so that a mismatch costs nothing. */
static spate_status read_operand(void *data, int rows, int columns, int64_t stored_entries,
                                 spate_error *error)
{
    const operand *vector = data;
    if (vector->is_rhs)
        SPATE_TRY(check_filled(NULL, rows, columns, stored_entries, error));
    return read_vector(vector->values, vector->file, vector->is_rhs ? rows : columns, rows, columns,
                       error);
}

static gboolean read_input(task *job, const request *asked, bool is_rhs, spate_csr *matrix,
                           spate_table *values, GError **error)
{
    operand vector = {
        {is_rhs ? "--rhs" : "--x", asked->vector.path, asked->vector.column}, is_rhs, values};
    if (!read_matrix(matrix, NULL, job->item->input, read_operand, &vector, error))
        return FALSE;
    json_object_set_int_member(job->figures, "rows", matrix->rows);
    json_object_set_int_member(job->figures, "columns", matrix->columns);
    json_object_set_int_member(job->figures, "entries", matrix->offsets[matrix->rows]);
    return TRUE;
}

static gboolean multiply_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(spate_csr) matrix = {0};
    g_auto(spate_table) x = {0};
    spate_context *context = NULL;
    if (!read_input(job, asked, false, &matrix, &x, error) || !(context = task_context(job, error)))
        return FALSE;
    g_autofree double *y = g_new(double, matrix.rows);
    spate_error reason;
    spate_spmv *spmv = NULL;
    const gboolean done =
        SUCCEEDS(spate_spmv_create(&spmv, context, &matrix, SPATE_TYPE_FLOAT64, &reason), error) &&
        SUCCEEDS(spate_spmv_apply(spmv, x.values, y, SPATE_MEMORY_HOST, &reason), error);
    spate_spmv_destroy(spmv);
    return done && write_vector(job, y, matrix.rows, error);
}

static gboolean solve_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(spate_csr) matrix = {0};
    g_auto(spate_table) b = {0};
    spate_context *context = NULL;
    if (!read_input(job, asked, true, &matrix, &b, error) || !(context = task_context(job, error)))
        return FALSE;
    g_autofree double *x = g_new0(double, matrix.rows);
    spate_error reason;
    spate_convergence reached = {0};
    spate_cg *cg = NULL;
    const gboolean done =
        SUCCEEDS(spate_cg_create(&cg, context, &matrix, SPATE_TYPE_FLOAT64, &reason), error) &&
        SUCCEEDS(
            spate_cg_solve(cg, b.values, x, SPATE_MEMORY_HOST, &asked->limits, &reached, &reason),
            error);
    spate_cg_destroy(cg);
    json_object_set_int_member(job->figures, "iterations", reached.iterations);
    json_object_set_double_member(job->figures, "residual", reached.residual);
    return done && write_vector(job, x, matrix.rows, error);
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"npy", "mtx", "txt", "csv", NULL};
    static const file_kinds kinds = {is_matrix_extension, formats};
    const gboolean solves = g_str_equal(self->name, solve_command.name);
    spate_schema vector = spate_vector_schema;
    vector.options = solves ? rhs_options : x_options;
    request asked;
    g_auto(flags) options = {0};
    const flag_set sets[] = {
        {&vector, &asked.vector}, {solves ? &spate_convergence_schema : NULL, &asked.limits}, {0}};
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    asked.limits.cancel = on_interruption;
    if (!asked.vector.path)
        return usage_error(self, "--%s is needed", vector.options->name);
    const batch steps = {solves ? solve_file : multiply_file, .data = &asked,
                         .gpu_gains = solves ? GAINS_HEAVY_WORK : GAINS_NOTHING};
    return run_on_files(self, &options, &kinds, &steps);
}

#define FORMATS "For a folder: npy (default), mtx, txt or csv"

const command spmv_command = {
    .name = "spmv",
    .operands = "A.mtx OUT",
    .summary = "A sparse matrix times a vector",
    .formats = FORMATS,
    .examples = "  spate spmv A.mtx y.npy --x x.npy\n"
                "  spate spmv matrices/ products/ --x x.txt --format txt",
    .run = run,
};

const command solve_command = {
    .name = "solve",
    .operands = "A.mtx OUT",
    .summary = "Solves a symmetric positive definite system by conjugate gradients",
    .formats = FORMATS,
    .examples = "  spate solve A.mtx x.npy --rhs b.npy\n"
                "  spate solve stiffness.mtx u.txt --rhs load.txt --tolerance 1e-12 --json",
    .run = run,
};
