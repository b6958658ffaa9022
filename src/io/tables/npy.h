/* NumPy's .npy files. */
#ifndef SPATE_IO_TABLES_NPY_H
#define SPATE_IO_TABLES_NPY_H

#include <spate/array.h>
#include <stdio.h>

#include "io/tables/table.h"

/* Writes the header for rows of `type`, such as "<f4". Its length is fixed, so it can be rewritten
 * once the shape is known. */
void spate_npy_write_header(FILE *stream, const char *type, int dimensions, const int64_t *shape);

/* Reads one number, whose `type` is a NumPy code such as ">f8" or "<i2". */
double spate_npy_number(const guint8 *bytes, const char *type);

/* Reads real numbers of one or two dimensions, which must be finite unless `keeps_nan`. Clear the
 * table even if this fails. */
spate_status spate_npy_read(spate_table *table, const char *path, bool keeps_nan,
                            spate_error *error);

/* Reads an array of height x width x 2 as floats, with both of a point's side by side. Free its
 * data with g_free(). */
spate_status spate_npy_read_points(spate_array *points, const char *path, spate_error *error);

#endif
