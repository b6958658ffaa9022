/* Decodes windows of JPEG 2000 bands into device memory, with NVIDIA's library. Where a function
 * here fails, GDAL is to do the work, and to say what is wrong. */
#ifndef SPATE_GEO_RASTER_NVJPEG2000_H
#define SPATE_GEO_RASTER_NVJPEG2000_H

#include "geo/raster/gdal.h"

typedef struct spate_nvjpeg2000 spate_nvjpeg2000;

/* Whether the library is installed. It starts no GPU. */
bool spate_nvjpeg2000_exists(void);

/* Whether the dataset is JPEG 2000, with one plain band of 16 bits. */
bool spate_nvjpeg2000_suits(GDALDatasetH dataset);

/* Reads such a file whole. Returns NULL unless it is lossless and complete, since decoders differ
 * on the others. */
GBytes *spate_nvjpeg2000_load(const char *path);

/* For one band and one thread. The file must outlive it. Returns NULL unless the context is CUDA's.
 */
spate_nvjpeg2000 *spate_nvjpeg2000_new(spate_context *context, GBytes *file);
void spate_nvjpeg2000_free(spate_nvjpeg2000 *self);

/* Points `samples` at the window's, which last until the next call. */
bool spate_nvjpeg2000_decode(spate_nvjpeg2000 *self, spate_window window, spate_array *samples);

#endif
