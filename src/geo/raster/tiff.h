/* libtiff, for the tags that GDAL does not report. */
#ifndef SPATE_GEO_RASTER_TIFF_H
#define SPATE_GEO_RASTER_TIFF_H

#include <tiffio.h>

#include "geo/raster/gdal.h"

/* Opens a file on disk or in an archive. Returns NULL if it is not a TIFF. */
TIFF *spate_tiff_open(const char *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TIFF, TIFFClose)

#endif
