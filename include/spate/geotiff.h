/* Writes a tiled GeoTIFF window by window. In libspate-geo. */
#ifndef SPATE_GEOTIFF_H
#define SPATE_GEOTIFF_H

#include <spate/scene.h>

/* At level 1: higher ones gain under 2% on an index. */
typedef enum spate_compression {
    SPATE_COMPRESSION_NONE = 0,
    SPATE_COMPRESSION_DEFLATE,
    SPATE_COMPRESSION_ZSTD,
} spate_compression;

typedef struct spate_geotiff_params {
    uint32_t struct_size;
    /* Default: SPATE_COMPRESSION_DEFLATE. */
    spate_compression compress;
    /* 1 makes a Cloud Optimized GeoTIFF, with overviews. Default: 0. */
    int cog;
    /* 1 stores FLOAT32 as INT16 with a scale of 1e-4, and as -32768 both NaN and what does not
     * fit. Default: 0. */
    int int16;
} spate_geotiff_params;

static inline spate_geotiff_params spate_geotiff_defaults(void)
{
    const spate_geotiff_params params = {sizeof(params), SPATE_COMPRESSION_DEFLATE, 0, 0};
    return params;
}

typedef struct spate_geotiff_layout {
    int width, height;
    spate_type type;
    int band_count;
    const char *header; /* a scene's, or NULL */
} spate_geotiff_layout;

typedef struct spate_geotiff spate_geotiff;

/* Nothing is at `path`, and what was there stays, until spate_geotiff_finish(). `threads`
 * compress, or one for each core if it is 0. params may be NULL. */
SPATE_API spate_status spate_geotiff_create(spate_geotiff **file, const char *path,
                                            const spate_geotiff_layout *layout,
                                            const spate_geotiff_params *params, int threads,
                                            spate_error *error);

/* `samples` has the window's bands one after another with no padding. Each edge of the window lies
 * on a multiple of SPATE_RASTER_TILE or on the raster's edge. */
SPATE_API spate_status spate_geotiff_write(spate_geotiff *file, spate_window window,
                                           const void *samples, spate_error *error);

/* How many values so far were too large for int16, and are stored as nodata. */
SPATE_API uint64_t spate_geotiff_unfit(const spate_geotiff *file);

/* Records the first band's statistics, if not NULL, and moves the whole file to its path. Fails
 * if a pixel has not been written. Making a COG takes a while, and fails if should_stop, which may
 * be NULL, returns other than 0. */
SPATE_API spate_status spate_geotiff_finish(spate_geotiff *file, const spate_statistics *statistics,
                                            int (*should_stop)(void *data), void *data,
                                            spate_error *error);

/* Removes a file that was not finished. Accepts NULL. */
SPATE_API void spate_geotiff_destroy(spate_geotiff *file);

#endif
