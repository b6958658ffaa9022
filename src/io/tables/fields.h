/* One line of a text table. */
#ifndef SPATE_IO_TABLES_FIELDS_H
#define SPATE_IO_TABLES_FIELDS_H

#include <glib.h>
#include <stdbool.h>

/* Such as #N/A or #DIV/0!, which a spreadsheet puts in place of a number. */
bool spate_is_error_cell(const char *text);
/* A comment, or separators alone. */
bool spate_is_remark(const char *line);
/* Of a line or a field. */
bool spate_is_all_numbers(const char *text);
/* A number, or what stands for one that is missing or mistyped. */
bool spate_is_like_number(const char *field);

/* For a line of numbers alone. A space stands for any run of spaces and tabs. */
char spate_choose_separator(const char *line, bool expects_one_column);

/* Cuts the line in place, and takes off blanks and quotes. Gives how many fields there are up to
 * the last that is not empty. */
guint spate_split_fields(GPtrArray *fields, char *line, char separator);

#endif
