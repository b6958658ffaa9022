/* Numbered pictures, which a name such as f_%04d.png stands for. */
#ifndef SPATE_CLI_MEDIA_SEQUENCE_H
#define SPATE_CLI_MEDIA_SEQUENCE_H

#include "io/file_type.h"

/* Whether the path is a picture's name with %d or %0Nd in it, and no file has that very name. */
gboolean is_sequence(const char *path);

char *sequence_path(const char *pattern, int number);

/* Lists the matching files in order, ending with NULL. `first` is the lowest number, and `gap` the
 * first missing number after it, or -1. */
GPtrArray *sequence_list(const char *pattern, int *first, int *gap);

/* The name without its number and extension, such as "f". */
char *sequence_stem(const char *pattern);

#endif
