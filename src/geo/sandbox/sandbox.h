/* GDAL is never given an input's own path. It gets an alias, behind which it finds only regular
 * files in the input's folder, and none that it would open with a driver of its own choosing. */
#ifndef SPATE_GEO_SANDBOX_SANDBOX_H
#define SPATE_GEO_SANDBOX_SANDBOX_H

#include "geo/raster/gdal.h"

/* The start of the aliases that spate_sandbox_load() gives. */
#define SPATE_LOADED "/vsimem/spate-loaded/"

/* Owns aliases, so it must outlive the datasets that are opened through them. */
typedef struct spate_sandbox spate_sandbox;

/* The first trap calls this, before any of our threads can be in GDAL's table of file systems. */
void spate_sandbox_install(void);

spate_sandbox *spate_sandbox_new(void);
void spate_sandbox_free(spate_sandbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_sandbox, spate_sandbox_free)

/* `text`, if not NULL, is read in place of the file's own. A VRT's source needs fewer sidecars. */
const char *spate_sandbox_alias(spate_sandbox *self, const char *path, const char *text,
                                bool is_source);

/* An alias with no sidecars, for a driver that can read only from disk or memory. NULL if the file
 * cannot be read. */
const char *spate_sandbox_load(spate_sandbox *self, const char *path);

/* The path behind an alias, or NULL. */
char *spate_sandbox_resolve(const char *alias);

/* Fails if GDAL was denied a file because its coordinate system names another. GDAL reads those
 * late, and carries on without them. */
spate_status spate_sandbox_check(spate_sandbox *self, spate_error *error);

/* Says that only pixels will be read from now on, which need no checking. */
void spate_sandbox_start_pixels(spate_sandbox *self);

/* Records a file that was read without GDAL's drivers. */
void spate_sandbox_record(spate_sandbox *self, const char *path);

/* The files on disk that have been read so far, in order of their paths. */
GStrv spate_sandbox_files(spate_sandbox *self);

#endif
