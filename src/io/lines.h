/* Reads a text file a line at a time, and reads and writes numbers regardless of the locale. */
#ifndef SPATE_IO_LINES_H
#define SPATE_IO_LINES_H

#include <glib.h>
#include <stdio.h>

#include "core/error.h"

typedef struct spate_lines {
    char *text, *next, *end;
    int64_t number; /* of the line last given, from 1 */
    int end_tabs;   /* the tabs that followed its last field */
} spate_lines;

/* Reads the whole file, and skips a byte order mark. */
spate_status spate_lines_open(spate_lines *self, const char *path, spate_error *error);
/* Reads only the first lines, to check a limit early. Returns false for a pipe or a failure. */
bool spate_lines_open_head(spate_lines *self, const char *path);
void spate_lines_clear(spate_lines *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_lines, spate_lines_clear)

/* Returns the next line that is not blank, trimmed, or NULL. The caller may modify it. */
char *spate_lines_next(spate_lines *self);

/* Counts a regular file's lines without loading it. It may stop early, at `enough` or more. */
int64_t spate_count_lines(const char *path, int64_t enough);

/* Fails with SPATE_ERROR_READ and the current line's number. */
#define SPATE_FAIL_AT(lines, error, format, ...)                                          \
    SPATE_FAIL(error, SPATE_ERROR_READ, "line %lld: " format, (long long)(lines)->number, \
               __VA_ARGS__)

/* Parses all of `text` as a finite decimal number, whose exponent may have Fortran's D. */
bool spate_parse_number(const char *text, double *value);

/* Two whole numbers with an x between them. */
bool spate_parse_size(const char *text, int *width, int *height);

/* Formats with enough digits to read back as the same double. */
char *spate_format_number(char text[G_ASCII_DTOSTR_BUF_SIZE], double value);
void spate_print_number(FILE *stream, double value, char after);

spate_status spate_open_written(FILE **stream, const char *path, spate_error *error);
/* Closes a stream that was written, and fails if any of it was lost. */
spate_status spate_close_written(FILE *stream, spate_error *error);

#endif
