/* A table of numbers, as people save them; docs/tables.md has the rules. */
#ifndef SPATE_IO_TABLES_TABLE_H
#define SPATE_IO_TABLES_TABLE_H

#include <glib.h>

#include "core/error.h"

#define SPATE_MAX_TABLE 250000000 /* numbers */

typedef struct spate_column {
    bool has_numbers;
    char *fault; /* describes its first field that is not a number, or NULL */
} spate_column;

/* A field that is not a number is only noted, since its column may never be used. The members after
 * `values` are NULL if the file's format has nothing for them. */
typedef struct spate_table {
    int64_t rows;
    int columns;
    double *values; /* row by row; NaN for a fault */
    spate_column *contents;
    GPtrArray *headers; /* of GStrv: the lines above the numbers with a field for each column */
    GPtrArray *titles;  /* the other lines there */
    GPtrArray *remarks; /* comments among the rows and at the ends of lines, up to a limit */
    /* The first row is 0, 1 and so on, with no header: perhaps pandas' default column names. */
    bool first_may_be_header;
    char npy_type[3]; /* of the file's numbers, such as "f4", or "" */
} spate_table;

/* Where one column is expected, a comma between digits may be a decimal comma. Clear the table even
 * if this fails. */
spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error);

void spate_table_clear(spate_table *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_table, spate_table_clear)

/* Keeps only these columns, in this order. Fails if one has a field that is not a number. */
spate_status spate_table_keep(spate_table *self, const int *columns, int count, spate_error *error);

static inline double spate_table_at(const spate_table *self, int64_t row, int column)
{
    return self->values[row * self->columns + column];
}

#endif
