/* Names and small files, on disk or in archives. */
#ifndef SPATE_GEO_RASTER_FILES_H
#define SPATE_GEO_RASTER_FILES_H

#include <cpl_minixml.h>
#include <cpl_vsi.h>
#include <glib.h>
#include <string.h>

#include "core/error.h"
#include "io/paths.h"
#include "io/patterns.h"

/* For qsort(). */
int spate_compare_names(const void *a, const void *b);

/* The name without its extension. */
char *spate_stem(const char *path);

/* The path with its folder resolved; its last part keeps its name even if it is a link. */
char *spate_absolute_path(const char *path);

/* Whether the file is on disk, and a symbolic link takes it out of the folder. */
bool spate_is_outside(const char *path, const char *folder);

/* The same, but two kinds of link do not count: git-annex's, and one that keeps the file's name if
 * its whole product is linked. */
bool spate_leads_out(const char *path, const char *folder, bool is_all_linked);

/* Check this before opening a file: opening a FIFO could wait for ever. */
bool spate_is_regular(const char *path);

bool spate_file_starts_with(const char *path, const char *bytes, size_t count);
bool spate_is_tiff(const char *path);

typedef char spate_document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_document, VSIFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CPLXMLNode, CPLDestroyXMLNode)

static inline void spate_close_input(VSILFILE *file)
{
    (void)!VSIFCloseL(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VSILFILE, spate_close_input)

/* A whole file as text, or as a tree. */
spate_status spate_read_document(spate_document **text, const char *path, spate_error *error);
spate_status spate_read_xml(CPLXMLNode **root, const char *path, spate_error *error);

#endif
