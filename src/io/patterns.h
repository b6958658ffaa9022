/* Regular expressions. Names have no known encoding, so these match bytes, ignoring ASCII case. */
#ifndef SPATE_IO_PATTERNS_H
#define SPATE_IO_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

/* Valid until this thread's next call. */
const GRegex *spate_regex(const char *pattern);

/* Whether the pattern matches the whole text. False if either is NULL. */
bool spate_matches(const char *pattern, const char *text);

/* The first group of the first match anywhere in the text, or NULL. */
char *spate_extract(const char *pattern, const char *text);

#endif
