#include "cli/solve/numbers.h"

#include "cli/solve/columns.h"
#include "io/tables/npy.h"
#include "io/tables/ply.h"

enum {
    FEW_ROWS = 1 << 20, /* which cost little even if they are empty */
};

const spate_cancel on_interruption = {stop_is_asked};

int is_matrix_extension(const char *extension)
{
    return extension_is_in(extension, EXTENSIONS("mtx"));
}

int is_table_extension(const char *extension)
{
    return extension_is_in(extension, EXTENSIONS("csv", "tsv", "txt", "dat", "xyz", "npy"));
}

static const char *readable(const char *path)
{
    return g_str_equal(path, "-") ? "/dev/stdin" : path;
}

gboolean fail_on(const char *flag, const char *path, const spate_error *reason, GError **error)
{
    return flag ? FAIL(error, "%s %s: %s", flag, path, reason->message)
                : FAIL(error, "%s", reason->message);
}

spate_status check_filled(void *data, int rows, int columns, int64_t stored_entries,
                          spate_error *error)
{
    SPATE_REQUIRE(MAX(rows, columns) <= MAX(stored_entries, FEW_ROWS), error,
                  "it is %dx%d but stores only %lld entries, so some rows or columns are empty",
                  rows, columns, (long long)stored_entries);
    return SPATE_OK;
}

static spate_status check_dense(void *data, int rows, int columns, int64_t stored_entries,
                                spate_error *error)
{
    if ((int64_t)rows * columns > SPATE_MAX_TABLE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%dx%d is past the limit of %d numbers", rows,
                          columns, SPATE_MAX_TABLE);
    const int *length = data;
    if (!length)
        return check_filled(NULL, rows, columns, stored_entries, error);
    SPATE_REQUIRE(rows == *length || columns == *length || MAX(rows, columns) <= FEW_ROWS, error,
                  "it is %dx%d, but the matrix needs %dx1", rows, columns, *length);
    return SPATE_OK;
}

static spate_status read_dense(spate_table *table, const char *path, int *length,
                               spate_error *error)
{
    g_auto(spate_csr) matrix = {0};
    int rows = 0, columns = 0;
    SPATE_TRY(spate_csr_peek(&rows, &columns, path, error));
    SPATE_TRY(check_dense(length, rows, columns, INT64_MAX, error));
    SPATE_TRY(spate_csr_read_checked(&matrix, path, check_dense, length, error));
    *table = (spate_table){matrix.rows, matrix.columns,
                           g_try_new0(double, (gsize)matrix.rows *(gsize)matrix.columns)};
    if (!table->values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for its numbers");
    for (int row = 0; row < matrix.rows; row++)
        for (int i = matrix.offsets[row]; i < matrix.offsets[row + 1]; i++)
            table->values[(ptrdiff_t)row * matrix.columns + matrix.indices[i]] = matrix.values[i];
    return SPATE_OK;
}

/* `length` is that of the vector that is expected, or NULL for a table. */
static spate_status read_numbers(spate_table *table, const char *path, int *length,
                                 bool expects_one_column, spate_error *error)
{
    return has_extension(path, "npy")   ? spate_npy_read(table, path, false, error)
           : has_extension(path, "ply") ? spate_ply_read(table, path, error)
           : has_extension(path, "mtx")
               ? read_dense(table, path, length, error)
               : spate_table_read(table, readable(path), expects_one_column, error);
}

gboolean read_table(spate_table *table, const char *flag, const char *path, GError **error)
{
    spate_error reason;
    return read_numbers(table, path, NULL, false, &reason) == SPATE_OK ||
           fail_on(flag, path, &reason, error);
}

/* Chooses every column except text and row numbers. Row numbers must be in order, since the rows
 * are not sorted by them. */
static spate_status choose_values(const spate_table *table, GArray *columns, spate_error *error)
{
    const char *const *names =
        table->columns > 1 && table->rows > 1 ? best_header(table, "") : NULL;
    for (int i = 0; i < table->columns; i++) {
        if (is_data_column(table, names, i))
            g_array_append_val(columns, i);
        else
            SPATE_REQUIRE(table->contents[i].fault || is_rising_column(table, i), error,
                          "the row numbers in its column %d are out of order: sort the rows, or "
                          "take them as they are with --column",
                          i + 1);
    }
    return SPATE_OK;
}

gboolean read_grid(spate_table *grid, const char *path, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int));
    spate_error reason;
    if (has_extension(path, "npy"))
        return SUCCEEDS(spate_npy_read(grid, path, true, &reason), error);
    if (!read_table(grid, NULL, path, error))
        return FALSE;
    /* A column of NaN is not a column of labels, and leaving it out would narrow the grid. */
    for (int i = 0; grid->contents && i < grid->columns; i++) {
        const char *fault = grid->contents[i].fault;
        if (fault && (strcasestr(fault, "'nan'") || (i > 0 && i + 1 < grid->columns)))
            return FAIL(error, "%s; a grid with gaps must be a .npy file with NaN", fault);
    }
    /* Only text files can have columns that are not values. */
    return !grid->contents ||
           (SUCCEEDS(choose_values(grid, columns, &reason), error) &&
            (columns->len > 0 || FAIL(error, "it has no column of numbers")) &&
            SUCCEEDS(spate_table_keep(grid, (int *)columns->data, (int)columns->len, &reason),
                     error));
}

static spate_status read_values(spate_table *vector, vector_file file, int length,
                                spate_error *error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int));
    SPATE_TRY(read_numbers(vector, file.path, &length, !file.column, error));
    SPATE_TRY(file.column ? find_columns(vector, file.column, columns, error)
                          : choose_values(vector, columns, error));
    SPATE_REQUIRE(columns->len > 0, error, "it has only words and row numbers");
    return spate_table_keep(vector, (const int *)columns->data, (int)columns->len, error);
}

spate_status read_vector(spate_table *vector, vector_file file, int length, int rows, int columns,
                         spate_error *error)
{
    spate_error reason;
    if (read_values(vector, file, length, &reason))
        return SPATE_FAIL(error, reason.status, "%s %s: %s", file.flag, file.path, reason.message);
    SPATE_REQUIRE(MIN(vector->rows, vector->columns) == 1 &&
                      vector->rows * vector->columns == length,
                  error, "%s %s is %lldx%d, but a matrix of %dx%d needs %dx1%s", file.flag,
                  file.path, (long long)vector->rows, vector->columns, rows, columns, length,
                  vector->rows == length ? "; --column chooses one" : "");
    return SPATE_OK;
}

gboolean read_matrix(spate_csr *matrix, const char *flag, const char *path,
                     spate_csr_check_fn *check, void *data, GError **error)
{
    spate_error reason;
    return spate_csr_read_checked(matrix, readable(path), check, data, &reason) == SPATE_OK ||
           fail_on(flag, path, &reason, error);
}

gboolean write_vector(const task *job, const double *values, int length, GError **error)
{
    for (int i = 0; i < length; i++)
        if (!isfinite(values[i]))
            return FAIL(error, "the result overflows in row %d, counted from 1", i + 1);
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
    for (int i = 0; i < length && !interrupted(); i++)
        spate_print_number(stream, values[i], '\n');
    return close_output(stream, error) && (!interrupted() || FAIL(error, "interrupted"));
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
