/* A header describes a raster without its pixels: a VRT document with no sources. */
#ifndef SPATE_GEO_RASTER_HEADER_H
#define SPATE_GEO_RASTER_HEADER_H

#include "geo/raster/gdal.h"

/* A metadata domain that is not copied, and its key that marks an index of 8-bit bands. */
#define SPATE_HINTS "SPATE"
#define SPATE_FROM_BYTES "FROM_BYTES"

/* The text of a VRT dataset, which the dataset owns. */
const char *spate_header_print(GDALDatasetH header);
spate_status spate_header_open(GDALDatasetH *header, const char *text, spate_error *error);

/* The geotransform or GCPs, the coordinate system and any RPCs. */
void spate_copy_georeferencing(GDALDatasetH from, GDALDatasetH to);

/* Each band's description, nodata, scale, offset and unit, and the dataset's metadata. */
void spate_copy_labels(GDALDatasetH from, GDALDatasetH to);

#endif
