/* Reads a GeoTIFF's deflated blocks, and verifies each one's checksum. libtiff skips the checksum
 * of a block that inflates to too many bytes, as a damaged one often does. */
#ifndef SPATE_GEO_RASTER_INFLATE_H
#define SPATE_GEO_RASTER_INFLATE_H

#include "geo/raster/gdal.h"

typedef struct spate_inflater spate_inflater;

/* Returns NULL unless the dataset is a deflated GeoTIFF. */
spate_inflater *spate_inflater_new(GDALDatasetH dataset, const char *path);
void spate_inflater_free(spate_inflater *self);

/* Reads like GDALRasterIO() into an array of the area's size, and reports errors as that does. */
bool spate_inflater_read(spate_inflater *self, GDALRasterBandH band, spate_window area,
                         const spate_array *to);

/* Drops the blocks that were kept for the other bands in them. */
void spate_inflater_forget(spate_inflater *self);

#endif
