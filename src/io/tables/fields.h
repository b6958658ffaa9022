/* One line of a text table. */
#ifndef SPATE_IO_TABLES_FIELDS_H
#define SPATE_IO_TABLES_FIELDS_H

#include <glib.h>
#include <stdbool.h>

/* Such as #N/A or #DIV/0!, which a spreadsheet puts in place of a number. */
bool spate_is_error_cell(const char *text);
/* Whether the line is a comment, or only separators. */
bool spate_is_remark(const char *line);
/* Takes a line or a field. */
bool spate_is_all_numbers(const char *text);
/* Whether the field is a number, a mistyped one, or a mark for a missing one. */
bool spate_is_like_number(const char *field);

/* Chooses the separator of a line that has only numbers. A space stands for any run of blanks. */
char spate_choose_separator(const char *line, bool expects_one_column);

/* Splits the line in place, and strips blanks and quotes. Returns the number of fields up to the
 * last that is not empty. */
guint spate_split_fields(GPtrArray *fields, char *line, char separator);

#endif
