/* PEER's .AT2 records: four lines of header, and then several accelerations to a line. */
#ifndef SPATE_CLI_SOLVE_PEER_H
#define SPATE_CLI_SOLVE_PEER_H

#include "io/tables/table.h"

/* Gives rows of time and acceleration, with the line that has the unit as their title. Clear the
 * table even if this fails. */
spate_status peer_read(spate_table *table, const char *path, spate_error *error);

#endif
