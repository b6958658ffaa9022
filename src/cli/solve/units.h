/* The units that an earthquake record names. Sizes are in metres and seconds. */
#ifndef SPATE_CLI_SOLVE_UNITS_H
#define SPATE_CLI_SOLVE_UNITS_H

#include "io/tables/table.h"

#define GRAVITY 9.80665

bool names_acceleration_unit(const char *name);

/* From the column's own name or row of units, or else from any other line above the numbers. It
 * leaves `found` at 0 if there is none. */
spate_status find_header_unit(const spate_table *table, int column, double *found,
                              spate_error *error);

/* For a column with no unit: fails if the values, the file's name or any of its words suggest
 * another than g. */
spate_status check_is_in_g(const spate_table *table, int column, const char *name,
                           spate_error *error);

/* NaN if it has a factor. */
double find_time_unit(const spate_table *table, int column);

#endif
