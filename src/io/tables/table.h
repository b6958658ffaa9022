/* A table of numbers, as people save them; docs/tables.md has the rules. */
#ifndef SPATE_IO_TABLES_TABLE_H
#define SPATE_IO_TABLES_TABLE_H

#include <glib.h>

#include "core/error.h"

#define SPATE_MAX_TABLE 250000000 /* numbers */

typedef struct spate_column {
    bool has_numbers;
    char *fault; /* about its first field that is no number, or NULL */
} spate_column;

/* A column may hold anything until it is chosen, so a field that is no number is only noted. Of the
 * members after `values`, a file that has none leaves each NULL. */
typedef struct spate_table {
    int64_t rows;
    int columns;
    double *values; /* row by row; NaN for a fault */
    spate_column *contents;
    GPtrArray *headers; /* each line above the numbers that has a field for each column, as GStrv */
    GPtrArray *titles;  /* the other lines there */
    GPtrArray *remarks; /* comments among the rows and at the ends of lines, up to a limit */
    /* The first row is 0, 1 and so on, with no header, which is how pandas names bare columns. */
    bool first_may_be_header;
} spate_table;

/* Where one column is expected, a comma between digits may be a decimal comma. Clear the table even
 * if this fails. */
spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error);

void spate_table_clear(spate_table *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_table, spate_table_clear)

/* Leaves only the values of these columns, in this order. It fails if one has a fault. */
spate_status spate_table_keep(spate_table *self, const int *columns, int count, spate_error *error);

static inline double spate_table_at(const spate_table *self, int64_t row, int column)
{
    return self->values[row * self->columns + column];
}

#endif
