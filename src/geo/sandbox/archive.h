/* Paths inside zip and tar files, which GDAL writes as /vsizip//folder/a.zip/member. */
#ifndef SPATE_GEO_SANDBOX_ARCHIVE_H
#define SPATE_GEO_SANDBOX_ARCHIVE_H

#include "geo/raster/gdal.h"

bool spate_is_archive(const char *path); /* by its name */

/* The path of the archive's top folder. */
char *spate_archive_root(const char *path);

/* The path without the prefixes that lead into archives. */
const char *spate_skip_archives(const char *path);

/* The path itself, or the outermost archive that holds it. NULL if there is no such archive. */
char *spate_path_on_disk(const char *path);

/* Returns why some of the archive's members would be missed, or NULL. */
const char *spate_archive_problem(const char *path);

#endif
