/* Finds file paths in coordinate systems, such as +init=/path. PROJ opens them as soon as GDAL
 * parses them, and GDAL cannot stop it, so we scan the bytes that GDAL reads, in any format. That
 * works only if those bytes are the text that PROJ gets, so input.c refuses what GDAL would unpack,
 * and queries a database's coordinate systems as text. */
#ifndef SPATE_GEO_SANDBOX_PROJ_PATHS_H
#define SPATE_GEO_SANDBOX_PROJ_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros. */
typedef struct spate_proj_scanner {
    char escape[16], word[16]; /* the unfinished escape of JSON or XML, and the last word */
    size_t escape_length, word_length, keyword_length;
    bool word_ended, has_proj, in_list, at_item;
    bool after_slash;
} spate_proj_scanner;

/* Scans the next bytes of a file. Returns true if they complete a parameter that gives PROJ a path,
 * or declare an XML entity. */
bool spate_proj_scan(spate_proj_scanner *self, const char *bytes, size_t count);

/* The same for a whole text, which may be NULL. */
bool spate_proj_text_has_path(const char *text);

#endif
