#include <errno.h>

#include "io/lines.h"
#include "io/partial.h"
#include "solve/sparse/sparse.h"

#define SPACE " \t"

enum {
    MOST_WORDS = 6,
};

typedef struct reader {
    spate_lines lines;
    bool is_dense, is_pattern;
    int mirror;   /* the factor of an entry across the diagonal, or 0 for none */
    int triangle; /* that a symmetric file stores: 1 lower, -1 upper, 0 not yet known */
    int64_t rows, columns, stored;
    size_t count;
    int *entry_rows, *entry_columns;
    double *values;
} reader;

static int split(char *line, char **words)
{
    int count = 0;
    for (char *word, *rest = NULL;
         count < MOST_WORDS && (word = strtok_r(count ? NULL : line, SPACE, &rest));)
        words[count++] = word;
    return count;
}

static int next_words(reader *self, char **words)
{
    for (char *line; (line = spate_lines_next(&self->lines));)
        if (line[strspn(line, SPACE)] != '%')
            return split(line, words);
    return 0;
}

static int position_in(const char *word, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(word, names[i]) == 0)
            return i;
    return -1;
}

#define AMONG(word, ...) position_in(word, (const char *const[]){__VA_ARGS__, NULL})

static spate_status read_banner(reader *self, spate_error *error)
{
    char *line = spate_lines_next(&self->lines), *words[MOST_WORDS];
    const int count = line ? split(line + strspn(line, "%" SPACE), words) : 0;
    if (count < 5 || AMONG(words[0], "MatrixMarket") < 0 || AMONG(words[1], "matrix") < 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "it does not start as Matrix Market does, with a line such as "
                          "'%%%%MatrixMarket matrix coordinate real general'");
    const int layout = AMONG(words[2], "coordinate", "array");
    const int field = AMONG(words[3], "pattern", "real", "double", "integer", "unsigned-integer");
    const int symmetry = AMONG(words[4], "general", "skew-symmetric", "symmetric", "hermitian");
    if (layout < 0)
        return SPATE_FAIL_AT(&self->lines, error, "'%.40s' is not coordinate or array", words[2]);
    if (field < layout)
        return SPATE_FAIL_AT(&self->lines, error, "its entries are %.40s, and must be %s", words[3],
                             layout ? "real or integer" : "real, integer or pattern");
    if (symmetry < 0)
        return SPATE_FAIL_AT(&self->lines, error,
                             "'%.40s' is not general, symmetric or skew-symmetric", words[4]);
    self->is_dense = layout;
    self->is_pattern = field == 0;
    self->mirror = symmetry == 1 ? -1 : symmetry > 0;
    return SPATE_OK;
}

static bool parse_count(const char *word, int64_t *count)
{
    return g_ascii_string_to_signed(word, 10, 0, G_MAXINT64, count, NULL);
}

static spate_status read_size(reader *self, spate_error *error)
{
    char *words[MOST_WORDS] = {0};
    if (next_words(self, words) != 3 - self->is_dense || !parse_count(words[0], &self->rows) ||
        !parse_count(words[1], &self->columns) ||
        (!self->is_dense && !parse_count(words[2], &self->stored)))
        return SPATE_FAIL_AT(&self->lines, error, "it should give the %s",
                             self->is_dense ? "rows and columns" : "rows, columns and entries");
    return spate_csr_check_size(self->rows, self->columns, self->stored, error);
}

static spate_status make_room(reader *self, spate_error *error)
{
    if (self->mirror && self->rows != self->columns)
        return SPATE_FAIL_AT(&self->lines, error, "a matrix of %lldx%lld can have no symmetry",
                             (long long)self->rows, (long long)self->columns);
    if (self->is_dense)
        self->stored = self->mirror ? self->rows * (self->rows + self->mirror) / 2
                                    : self->rows * self->columns;
    if (self->stored > (self->lines.end - self->lines.next + 1) / 2)
        return SPATE_FAIL_AT(&self->lines, error,
                             "it claims %lld entries, more than the file holds",
                             (long long)self->stored);

    const gsize room = (gsize)self->stored * (self->mirror ? 2 : 1) + 1;
    self->entry_rows = g_try_new(int, room);
    self->entry_columns = g_try_new(int, room);
    self->values = g_try_new(double, room);
    if (!self->entry_rows || !self->entry_columns || !self->values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu entries", room);
    return SPATE_OK;
}

static void add_entry(reader *self, int64_t row, int64_t column, double value)
{
    self->entry_rows[self->count] = (int)row - 1;
    self->entry_columns[self->count] = (int)column - 1;
    self->values[self->count++] = value;
}

/* `row` and `column` count from 1. A dense matrix has them set already. */
static spate_status read_entry(reader *self, char **words, int count, int64_t row, int64_t column,
                               spate_error *error)
{
    const spate_lines *lines = &self->lines;
    const int wanted = self->is_dense ? 1 : 3 - self->is_pattern;
    double value = 1;
    if (count != wanted)
        return SPATE_FAIL_AT(lines, error, "an entry has %d fields, and this has %d", wanted,
                             count);
    if (!self->is_dense && (!parse_count(words[0], &row) || !parse_count(words[1], &column) ||
                            row < 1 || row > self->rows || column < 1 || column > self->columns))
        return SPATE_FAIL_AT(lines, error, "(%.20s, %.20s) is not in %lldx%lld, counted from 1",
                             words[0], words[1], (long long)self->rows, (long long)self->columns);
    if (!self->is_pattern && !spate_parse_number(words[count - 1], &value))
        return SPATE_FAIL_AT(lines, error, "'%.40s' is not a finite number", words[count - 1]);
    if (self->mirror < 0 && row == column && value != 0)
        return SPATE_FAIL_AT(lines, error, "a skew-symmetric matrix has %g on its diagonal", value);
    const int triangle = self->mirror ? (row > column) - (row < column) : 0;
    if (triangle * self->triangle < 0)
        return SPATE_FAIL_AT(
            lines, error, "it has entries on both sides of the diagonal, so its banner must say %s",
            "general");
    self->triangle = triangle ? triangle : self->triangle;
    add_entry(self, row, column, value);
    if (self->mirror && row != column)
        add_entry(self, column, row, self->mirror * value);
    return SPATE_OK;
}

static spate_status read_entries(reader *self, spate_error *error)
{
    char *words[MOST_WORDS];
    int64_t column = 1, row = 1 + (self->mirror < 0);
    for (int64_t i = 0; i < self->stored; i++) {
        const int count = next_words(self, words);
        if (count == 0)
            return SPATE_FAIL_AT(&self->lines, error, "it ends after %lld of its %lld entries",
                                 (long long)i, (long long)self->stored);
        SPATE_TRY(read_entry(self, words, count, row, column, error));
        if (++row > self->rows) {
            column++;
            row = self->mirror ? column + (self->mirror < 0) : 1;
        }
    }
    if (next_words(self, words))
        return SPATE_FAIL_AT(&self->lines, error,
                             "it has more than the %lld entries that it claims",
                             (long long)self->stored);
    return SPATE_OK;
}

spate_status spate_csr_peek(int *rows, int *columns, const char *path, spate_error *error)
{
    SPATE_REQUIRE(rows && columns && path, error, "rows, columns or path is NULL");
    *rows = *columns = 0;
    g_auto(spate_lines) head = {0};
    if (!spate_lines_open_head(&head, path))
        return SPATE_OK;
    reader self = {head};
    spate_error reason;
    if (read_banner(&self, &reason) || read_size(&self, &reason))
        return reason.status == SPATE_ERROR_LIMIT
                   ? SPATE_FAIL(error, reason.status, "%s", reason.message)
                   : SPATE_OK;
    *rows = (int)self.rows;
    *columns = (int)self.columns;
    return SPATE_OK;
}

static spate_status read_matrix(reader *self, spate_csr *matrix, const char *path,
                                spate_csr_check_fn *check, void *data, spate_error *error)
{
    SPATE_TRY(spate_csr_peek(&(int){0}, &(int){0}, path, error));
    SPATE_TRY(spate_lines_open(&self->lines, path, error));
    SPATE_TRY(read_banner(self, error));
    SPATE_TRY(read_size(self, error));
    SPATE_TRY(make_room(self, error));
    if (check)
        SPATE_TRY(check(data, (int)self->rows, (int)self->columns, self->stored, error));
    SPATE_TRY(read_entries(self, error));
    spate_lines_clear(&self->lines);
    return spate_csr_from_entries(matrix, (int)self->rows, (int)self->columns, self->count,
                                  self->entry_rows, self->entry_columns, self->values, error);
}

spate_status spate_csr_read_checked(spate_csr *matrix, const char *path, spate_csr_check_fn *check,
                                    void *data, spate_error *error)
{
    SPATE_REQUIRE(matrix && path, error, "matrix or path is NULL");
    *matrix = (spate_csr){0};
    reader self = {0};
    const spate_status status = read_matrix(&self, matrix, path, check, data, error);
    spate_lines_clear(&self.lines);
    g_free(self.entry_rows);
    g_free(self.entry_columns);
    g_free(self.values);
    return status;
}

spate_status spate_csr_read(spate_csr *matrix, const char *path, spate_error *error)
{
    return spate_csr_read_checked(matrix, path, NULL, NULL, error);
}

spate_status spate_csr_write(const spate_csr *matrix, const char *path, spate_error *error)
{
    SPATE_REQUIRE(path, error, "path is NULL");
    SPATE_TRY(spate_csr_check(matrix, "the matrix", error));
    g_autoptr(spate_partial) partial = NULL;
    SPATE_TRY(spate_partial_create(&partial, path, error));
    FILE *stream = fopen(partial, "wb");
    if (!stream)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s: %s", path, g_strerror(errno));
    fprintf(stream, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", matrix->rows,
            matrix->columns, matrix->offsets[matrix->rows]);
    for (int row = 0; row < matrix->rows; row++) {
        for (int i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            fprintf(stream, "%d %d ", row + 1, matrix->indices[i] + 1);
            spate_print_number(stream, matrix->values[i], '\n');
        }
    }
    SPATE_TRY(spate_close_written(stream, error));
    return spate_partial_publish(&partial, path, error);
}
