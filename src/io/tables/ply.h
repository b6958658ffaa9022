/* The vertices of a PLY file, in text or binary. */
#ifndef SPATE_IO_TABLES_PLY_H
#define SPATE_IO_TABLES_PLY_H

#include "io/tables/table.h"

/* Each property becomes a named column. Clear the table even if this fails. */
spate_status spate_ply_read(spate_table *table, const char *path, spate_error *error);

#endif
