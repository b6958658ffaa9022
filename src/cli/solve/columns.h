/* The names of a table's columns. */
#ifndef SPATE_CLI_SOLVE_COLUMNS_H
#define SPATE_CLI_SOLVE_COLUMNS_H

#include "io/patterns.h"
#include "io/tables/table.h"

/* Whether the pattern matches anywhere in the text. */
bool text_matches(const char *text, const char *pattern);

/* Lower-case letters and digits only, without any unit in brackets: "Pos. X (m)" gives "posx". */
char *plain_name(const char *name);
/* Whether all of the plain name matches. */
bool name_is(const char *name, const char *pattern);

/* The header with most names that match `known`, or else the first; NULL if there is none. */
const char *const *best_header(const spate_table *table, const char *known);

/* Whether the column holds numbers and has no name such as "id". `names` may be NULL. */
bool is_data_column(const spate_table *table, const char *const *names, int column);
bool is_whole_column(const spate_table *table, int column);
bool is_rising_column(const spate_table *table, int column);

/* Parses a comma-separated list of names or 1-based numbers, and appends to an array of int. */
spate_status find_columns(const spate_table *table, const char *list, GArray *columns,
                          spate_error *error);

#endif
