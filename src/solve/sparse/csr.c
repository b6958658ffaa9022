/* Sparse matrices on the host. */
#include <stdlib.h>

#include "solve/sparse/sparse.h"

/* Relative to the geometric mean of the two diagonal entries. Files may round the two triangles
 * differently. */
#define ASYMMETRY 1e-9

spate_status spate_csr_check_size(int64_t rows, int64_t columns, int64_t entries,
                                  spate_error *error)
{
    SPATE_REQUIRE(rows > 0 && columns > 0 && entries >= 0, error,
                  "a matrix cannot be %lldx%lld with %lld entries", (long long)rows,
                  (long long)columns, (long long)entries);
    if (rows > SPATE_MAX_ROWS || columns > SPATE_MAX_ROWS || entries > SPATE_MAX_ENTRIES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%lldx%lld with %lld entries is past the limit of %d a side and %d "
                          "entries",
                          (long long)rows, (long long)columns, (long long)entries, SPATE_MAX_ROWS,
                          SPATE_MAX_ENTRIES);
    return SPATE_OK;
}

spate_status spate_csr_check(const spate_csr *matrix, const char *role, spate_error *error)
{
    SPATE_REQUIRE(matrix && matrix->offsets, error, "%s is NULL", role);
    SPATE_TRY(spate_csr_check_size(matrix->rows, matrix->columns, 0, error));
    const int *offsets = matrix->offsets, entries = offsets[matrix->rows];
    SPATE_TRY(spate_csr_check_size(matrix->rows, matrix->columns, entries, error));
    SPATE_REQUIRE(offsets[0] == 0 && (entries == 0 || (matrix->indices && matrix->values)), error,
                  "%s has offsets that do not start at 0, or no entries to go with them", role);
    for (int row = 0; row < matrix->rows; row++) {
        SPATE_REQUIRE(offsets[row] <= offsets[row + 1] && offsets[row + 1] <= entries, error,
                      "%s has offsets that do not ascend, at row %d", role, row);
        int before = -1, is_good = 1;
        for (int i = offsets[row]; i < offsets[row + 1]; before = matrix->indices[i++])
            is_good &= matrix->indices[i] > before;
        SPATE_REQUIRE(is_good && before < matrix->columns, error,
                      "%s has indices in row %d that do not ascend from 0 to below %d", role, row,
                      matrix->columns);
    }
    return SPATE_OK;
}

double spate_csr_at(const spate_csr *matrix, int row, int column)
{
    for (int low = matrix->offsets[row], high = matrix->offsets[row + 1]; low < high;) {
        const int middle = low + (high - low) / 2;
        if (matrix->indices[middle] == column)
            return matrix->values[middle];
        if (matrix->indices[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

spate_status spate_csr_check_symmetric(const spate_csr *matrix, const char *role,
                                       spate_error *error)
{
    SPATE_TRY(spate_csr_check(matrix, role, error));
    SPATE_REQUIRE(matrix->rows == matrix->columns, error, "%s is %dx%d, and must be square", role,
                  matrix->rows, matrix->columns);
    for (int row = 0; row < matrix->rows; row++) {
        for (int i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            const int column = matrix->indices[i];
            const double value = matrix->values[i], mirror = spate_csr_at(matrix, column, row);
            SPATE_REQUIRE(isfinite(value), error, "%s has %g in row %d, counted from 1", role,
                          value, row + 1);
            SPATE_REQUIRE(value == mirror ||
                              fabs(value - mirror) <=
                                  ASYMMETRY * sqrt(fabs(spate_csr_at(matrix, row, row))) *
                                      sqrt(fabs(spate_csr_at(matrix, column, column))),
                          error,
                          "%s is not symmetric, as CG needs: counted from 1, entry (%d, %d) is "
                          "%.12g and its mirror is %.12g",
                          role, row + 1, column + 1, value, mirror);
        }
    }
    return SPATE_OK;
}

void spate_csr_clear(spate_csr *matrix)
{
    free(matrix->offsets);
    free(matrix->indices);
    free(matrix->values);
    *matrix = (spate_csr){0};
}

static spate_status allocate(spate_csr *matrix, int rows, int columns, size_t entries,
                             spate_error *error)
{
    *matrix = (spate_csr){0};
    SPATE_TRY(spate_csr_check_size(rows, columns, (int64_t)entries, error));
    *matrix = (spate_csr){rows, columns, calloc((size_t)rows + 2, sizeof(int)),
                          calloc(entries + 1, sizeof(int)), calloc(entries + 1, sizeof(double))};
    if (matrix->offsets && matrix->indices && matrix->values)
        return SPATE_OK;
    spate_csr_clear(matrix);
    return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu entries", entries);
}

/* Sets offsets[key + 1] to the start of that key's entries. place() then advances it to their
 * end. */
static void count_keys(spate_csr *matrix, const int *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        matrix->offsets[keys[i] + 2]++;
    for (int row = 0; row < matrix->rows; row++)
        matrix->offsets[row + 2] += matrix->offsets[row + 1];
}

static void place(spate_csr *matrix, int row, int column, double value)
{
    const int at = matrix->offsets[row + 1]++;
    matrix->indices[at] = column;
    matrix->values[at] = value;
}

/* Appends an entry to the row from `first` to `*end`, merging it with the last if the column is the
 * same. */
static void append(spate_csr *matrix, int first, int *end, int column, double value)
{
    if (*end > first && matrix->indices[*end - 1] == column) {
        matrix->values[*end - 1] += value;
    } else {
        matrix->indices[*end] = column;
        matrix->values[(*end)++] = value;
    }
}

static void sum_duplicates(spate_csr *matrix)
{
    for (int row = 0, from = 0, to = 0; row < matrix->rows; row++) {
        for (const int first = to; from < matrix->offsets[row + 1]; from++)
            append(matrix, first, &to, matrix->indices[from], matrix->values[from]);
        matrix->offsets[row + 1] = to;
    }
}

/* Two counting sorts, by column and then by row, take linear time however long a row is. */
spate_status spate_csr_from_entries(spate_csr *matrix, int rows, int columns, size_t count,
                                    const int *entry_rows, const int *entry_columns,
                                    const double *values, spate_error *error)
{
    SPATE_REQUIRE(matrix && (count == 0 || (entry_rows && entry_columns && values)), error,
                  "matrix or its entries are NULL");
    *matrix = (spate_csr){0};
    SPATE_TRY(spate_csr_check_size(rows, columns, (int64_t)count, error));
    for (size_t i = 0; i < count; i++)
        SPATE_REQUIRE((unsigned)entry_rows[i] < (unsigned)rows &&
                          (unsigned)entry_columns[i] < (unsigned)columns,
                      error, "entry %zu is at (%d, %d), outside %dx%d", i, entry_rows[i],
                      entry_columns[i], rows, columns);

    spate_csr transposed;
    SPATE_TRY(allocate(&transposed, columns, rows, count, error));
    count_keys(&transposed, entry_columns, count);
    for (size_t i = 0; i < count; i++)
        place(&transposed, entry_columns[i], entry_rows[i], values[i]);
    const spate_status status = allocate(matrix, rows, columns, count, error);
    if (status == SPATE_OK) {
        count_keys(matrix, entry_rows, count);
        for (int column = 0; column < columns; column++)
            for (int i = transposed.offsets[column]; i < transposed.offsets[column + 1]; i++)
                place(matrix, transposed.indices[i], column, transposed.values[i]);
        sum_duplicates(matrix);
    }
    spate_csr_clear(&transposed);
    return status;
}

spate_status spate_csr_sum(spate_csr *sum, double a, const spate_csr *first, double b,
                           const spate_csr *second, spate_error *error)
{
    const int rows = first->rows;
    SPATE_TRY(allocate(sum, rows, first->columns,
                       (size_t)first->offsets[rows] + (size_t)second->offsets[rows], error));
    for (int row = 0, i = 0, j = 0, to = 0; row < rows; sum->offsets[++row] = to) {
        const int first_end = first->offsets[row + 1], second_end = second->offsets[row + 1];
        while (i < first_end || j < second_end) {
            if (j == second_end || (i < first_end && first->indices[i] <= second->indices[j])) {
                append(sum, sum->offsets[row], &to, first->indices[i], a * first->values[i]);
                i++;
            } else {
                append(sum, sum->offsets[row], &to, second->indices[j], b * second->values[j]);
                j++;
            }
        }
    }
    return SPATE_OK;
}
