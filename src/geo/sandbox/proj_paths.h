/* PROJ opens any path in a coordinate system, such as +init=/path, as soon as GDAL parses it, and
 * GDAL has no way to stop it. So we look for one in the bytes that GDAL reads, in any format. That
 * holds only while those are the text that PROJ gets, so input.c refuses what GDAL would unpack,
 * and reads a database's coordinate systems as text. */
#ifndef SPATE_GEO_SANDBOX_PROJ_PATHS_H
#define SPATE_GEO_SANDBOX_PROJ_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros. */
typedef struct spate_proj_scanner {
    char escape[16], word[16]; /* the unfinished escape of JSON or XML, and the last word */
    size_t escape_length, word_length, keyword_length;
    bool word_ended, has_proj, in_list, at_item;
} spate_proj_scanner;

/* Takes the next bytes of a file. True if they complete a parameter that gives PROJ a path, or
 * declare an XML entity. */
bool spate_proj_scan(spate_proj_scanner *self, const char *bytes, size_t count);

/* The same for a whole text, or NULL. */
bool spate_proj_text_has_path(const char *text);

#endif
