/* Opens rasters and vector files so that they can refer to nothing else: see also sandbox.h. */
#ifndef SPATE_GEO_SANDBOX_INPUT_H
#define SPATE_GEO_SANDBOX_INPUT_H

#include "geo/sandbox/sandbox.h"

typedef struct spate_input {
    const char *path; /* absolute */
    /* If it is a VRT, its sources must lie in this folder or archive. NULL allows any local file,
     * and is for a file that the user named. */
    const char *root;
    unsigned type; /* GDAL_OF_RASTER or GDAL_OF_VECTOR */
} spate_input;

/* Opens the dataset. Unless `alias` is NULL, it gets the name by which to open it again. */
spate_status spate_input_open(GDALDatasetH *dataset, const char **alias, spate_sandbox *sandbox,
                              spate_input input, spate_error *error);

spate_status spate_input_reopen(GDALDatasetH *dataset, const char *alias, unsigned type,
                                spate_error *error);

/* geojson.c */
bool spate_has_broken_polygon(const char *path);

/* vrt.c. Returns the VRT's text with each source checked and replaced by its alias. */
typedef spate_status spate_source_fn(void *data, spate_input source, bool is_raw,
                                     const char **alias, spate_error *error);
spate_status spate_vrt_rewrite(char **text, spate_input vrt, spate_source_fn *admit, void *data,
                               spate_error *error);

typedef struct spate_vrt_source {
    char *path, *alias;
    int number;
} spate_vrt_source;

/* Lists a VRT band's sources. The list is empty for other bands and, with `unchanged`, if the VRT
 * rescales any source. */
GArray *spate_vrt_sources(GDALRasterBandH band, bool unchanged);

#endif
