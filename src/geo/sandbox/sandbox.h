/* Confines what GDAL may open. GDAL gets an alias in place of an input's path. Behind it are only
 * the regular files of the input's folder, less those that it would open with a driver of its
 * choice. */
#ifndef SPATE_GEO_SANDBOX_SANDBOX_H
#define SPATE_GEO_SANDBOX_SANDBOX_H

#include "geo/raster/gdal.h"

/* The prefix of the aliases that spate_sandbox_load() returns. */
#define SPATE_LOADED "/vsimem/spate-loaded/"

/* Owns aliases, so it must outlive the datasets that are opened through them. */
typedef struct spate_sandbox spate_sandbox;

/* The first trap calls this, before any of our threads can use GDAL's table of file systems. */
void spate_sandbox_install(void);

spate_sandbox *spate_sandbox_new(void);
void spate_sandbox_free(spate_sandbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_sandbox, spate_sandbox_free)

/* If `text` is not NULL, it is read in place of the file. A VRT's source gets fewer sidecars. */
const char *spate_sandbox_alias(spate_sandbox *self, const char *path, const char *text,
                                bool is_source);

/* Loads a file into memory, with no sidecars, for a driver that reads only from disk or memory.
 * Returns its alias, or NULL if it cannot be read. */
const char *spate_sandbox_load(spate_sandbox *self, const char *path);

/* The path behind an alias, or NULL. */
char *spate_sandbox_resolve(const char *alias);

/* Fails if GDAL was denied a file because its coordinate system names another, or because it is a
 * link out of the folder. GDAL reads some files late, and ignores such a failure. */
spate_status spate_sandbox_check(spate_sandbox *self, spate_error *error);

/* Stops scanning, since only pixels will be read from now on. */
void spate_sandbox_start_pixels(spate_sandbox *self);

/* Records a file that was read without GDAL's drivers. */
void spate_sandbox_record(spate_sandbox *self, const char *path);

/* The files on disk that have been read so far, in order of their paths. */
GStrv spate_sandbox_files(spate_sandbox *self);

#endif
