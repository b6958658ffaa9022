#include "cli/solve/numbers.h"

#include "support/npy.h"

static gboolean is_named(const char *extension, const char *name)
{
    return extension && g_ascii_strcasecmp(extension, name) == 0;
}

gboolean has_extension(const char *path, const char *extension)
{
    return is_named(file_extension(path), extension);
}

int is_matrix_extension(const char *extension)
{
    return is_named(extension, "mtx");
}

int is_table_extension(const char *extension)
{
    static const char *const names[] = {"csv", "tsv", "txt", "dat", "xyz", "npy"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (is_named(extension, names[i]))
            return TRUE;
    return FALSE;
}

static const char *readable(const char *path)
{
    return g_str_equal(path, "-") ? "/dev/stdin" : path;
}

static gboolean fail_on(const char *flag, const char *path, const spate_error *reason,
                        GError **error)
{
    return flag ? FAIL(error, "%s %s: %s", flag, path, reason->message)
                : FAIL(error, "%s", reason->message);
}

static spate_status check_dense(int rows, int columns, spate_error *error)
{
    if ((int64_t)rows * columns > SPATE_MAX_TABLE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%dx%d is past the limit of %d numbers", rows,
                          columns, SPATE_MAX_TABLE);
    return SPATE_OK;
}

static spate_status read_dense(spate_table *table, const char *path, spate_error *error)
{
    g_auto(spate_csr) matrix = {0};
    int rows = 0, columns = 0;
    SPATE_TRY(spate_csr_peek(&rows, &columns, path, error));
    SPATE_TRY(check_dense(rows, columns, error));
    SPATE_TRY(spate_csr_read(&matrix, path, error));
    SPATE_TRY(check_dense(matrix.rows, matrix.columns, error));
    *table = (spate_table){matrix.rows, matrix.columns,
                           g_try_new0(double, (gsize)matrix.rows *(gsize)matrix.columns)};
    if (!table->values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for its numbers");
    for (int row = 0; row < matrix.rows; row++)
        for (int i = matrix.offsets[row]; i < matrix.offsets[row + 1]; i++)
            table->values[(ptrdiff_t)row * matrix.columns + matrix.indices[i]] = matrix.values[i];
    return SPATE_OK;
}

static gboolean read_numbers(spate_table *table, const char *flag, const char *path,
                             gboolean is_vector, GError **error)
{
    spate_error reason;
    const spate_status status = has_extension(path, "npy") ? spate_npy_read(table, path, &reason)
                                : has_extension(path, "mtx")
                                    ? read_dense(table, path, &reason)
                                    : spate_table_read(table, readable(path), is_vector, &reason);
    return status == SPATE_OK || fail_on(flag, path, &reason, error);
}

gboolean read_table(spate_table *table, const char *flag, const char *path, GError **error)
{
    return read_numbers(table, flag, path, FALSE, error);
}

gboolean read_vector(spate_table *vector, const char *flag, const char *path, int length,
                     const spate_csr *matrix, GError **error)
{
    if (!read_numbers(vector, flag, path, TRUE, error))
        return FALSE;
    if (MIN(vector->rows, vector->columns) == 1 && vector->rows * vector->columns == length)
        return TRUE;
    return FAIL(error, "%s %s is %" G_GINT64_FORMAT "x%d, but a matrix of %dx%d needs %dx1", flag,
                path, vector->rows, vector->columns, matrix->rows, matrix->columns, length);
}

gboolean read_matrix(spate_csr *matrix, const char *flag, const char *path, GError **error)
{
    spate_error reason;
    return spate_csr_read(matrix, readable(path), &reason) == SPATE_OK ||
           fail_on(flag, path, &reason, error);
}

gboolean write_vector(const task *job, const double *values, int length, GError **error)
{
    const char *path = job->item->outputs[0];
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    if (has_extension(path, "npy")) {
        spate_npy_write_header(stream, "<f8", 1, (int64_t[]){length});
        fwrite(values, sizeof(*values), (size_t)length, stream);
        return close_output(stream, error);
    }
    if (has_extension(path, "mtx"))
        fprintf(stream, "%%%%MatrixMarket matrix array real general\n%d 1\n", length);
    for (int i = 0; i < length; i++)
        spate_print_number(stream, values[i], '\n');
    return close_output(stream, error);
}

void write_row(FILE *stream, const double *values, int count)
{
    for (int i = 0; i < count; i++) {
        const char after = i + 1 < count ? ',' : '\n';
        if (isnan(values[i]))
            fputc(after, stream);
        else
            spate_print_number(stream, values[i], after);
    }
}

int run_on_files(const command *self, const flags *options, const file_kinds *kinds,
                 task_fn *process, gpointer data)
{
    g_auto(plan) work = {0};
    g_autoptr(GError) error = NULL;
    if (!plan_files(&work, options->operands[0], options->operands[1], options, kinds, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(options, &work, &(batch){process, .data = data});
}
