/* The names of a table's columns. */
#ifndef SPATE_CLI_SOLVE_COLUMNS_H
#define SPATE_CLI_SOLVE_COLUMNS_H

#include "io/tables/table.h"

/* The text of a name is in no known encoding, so these match its bytes, ignoring ASCII's case. */
const GRegex *compiled(const char *pattern);
bool text_matches(const char *text, const char *pattern);

/* In small letters and digits, without a unit in brackets: "Pos. X (m)" gives "posx". */
char *plain_name(const char *name);
/* Whether all of the plain name matches. */
bool name_is(const char *name, const char *pattern);

/* The header with most names that match `known`, or else the first; NULL if there is none. */
const char *const *best_header(const spate_table *table, const char *known);

/* Neither words, nor under a name such as "id". `names` may be NULL. */
bool is_data_column(const spate_table *table, const char *const *names, int column);
bool is_whole_column(const spate_table *table, int column);
bool is_rising_column(const spate_table *table, int column);

/* Reads a list of names, or of numbers from 1, with commas between. It appends to an array of int.
 */
spate_status find_columns(const spate_table *table, const char *list, GArray *columns,
                          spate_error *error);

#endif
