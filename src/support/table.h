/* A table of numbers, as people save them; docs/tables.md has the rules. */
#ifndef SPATE_SUPPORT_TABLE_H
#define SPATE_SUPPORT_TABLE_H

#include <glib.h>

#include "core/error.h"

#define SPATE_MAX_TABLE 250000000 /* numbers */

typedef struct spate_table {
    int64_t rows;
    int columns;
    double *values; /* row by row */
} spate_table;

/* Where one column is expected, a comma between digits is a decimal comma. */
spate_status spate_table_read(spate_table *self, const char *path, bool expects_one_column,
                              spate_error *error);

static inline void spate_table_clear(spate_table *self)
{
    g_clear_pointer(&self->values, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_table, spate_table_clear)

#endif
