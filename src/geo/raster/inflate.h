/* Reads a GeoTIFF's deflated blocks, and verifies each one's checksum. libtiff skips that for a
 * block that inflates to too much, as a damaged one often does. */
#ifndef SPATE_GEO_RASTER_INFLATE_H
#define SPATE_GEO_RASTER_INFLATE_H

#include "geo/raster/gdal.h"

typedef struct spate_inflater spate_inflater;

/* NULL unless the dataset is a deflated GeoTIFF. */
spate_inflater *spate_inflater_new(GDALDatasetH dataset, const char *path);
void spate_inflater_free(spate_inflater *self);

/* As GDALRasterIO() into an array of the area's size, and fails as that does. */
bool spate_inflater_read(spate_inflater *self, GDALRasterBandH band, spate_window area,
                         const spate_array *to);

/* Blocks are kept for the other bands that they hold, until this. */
void spate_inflater_forget(spate_inflater *self);

#endif
