/* Finds multispectral products, works out what their bands mean, and reads them window by window.
 * In libspate-geo. */
#ifndef SPATE_SCENE_H
#define SPATE_SCENE_H

#include <spate/ndvi.h>

typedef struct spate_ndvi_params {
    uint32_t struct_size;
    /* Default: SPATE_INDEX_NDVI. */
    spate_index index;
    /* 1 leaves out what the product's mask calls cloud or shadow. Default: 0. */
    int mask_clouds;
    /* Each is a band's number from 1, a band's name, or a file. Default: NULL, the product's. */
    const char *red, *nir, *green, *blue, *red_edge, *swir;
    /* Reflectance is sample * scale + offset, in every band. Default: SPATE_AUTO, the product's. */
    double scale, offset;
    /* The sample that stands for no data; NaN for no other. Default: SPATE_AUTO, the product's. */
    double nodata;
    /* What to compute in place of an index; see spate_ndvi_expr(). Default: NULL. */
    const char *expr;
} spate_ndvi_params;

static inline spate_ndvi_params spate_ndvi_defaults(void)
{
    const spate_ndvi_params params = {
        sizeof(params), SPATE_INDEX_NDVI, 0,          NULL,       NULL, NULL, NULL, NULL,
        NULL,           SPATE_AUTO,       SPATE_AUTO, SPATE_AUTO, NULL,
    };
    return params;
}

/* What the library returns by pointer lasts as long as its owner, and may gain fields. */

typedef struct spate_choice {
    const char *subject; /* "product", a role such as "red", "scale", "offset", "nodata", "mask" */
    const char *value, *source; /* for people to read */
} spate_choice;

typedef struct spate_scene_info {
    int width, height;
    spate_type type; /* the narrowest that holds every band's samples */
    int band_count;
    /* Windows run in reading order, and start on multiples of SPATE_RASTER_TILE. */
    int window_count;
    spate_window first_window; /* none is larger */
    size_t window_size;        /* the bytes that spate_scene_read() needs */
    /* The georeferencing and metadata of the result, as a GDAL VRT document with no sources. */
    const char *header;
    double nodata;               /* of the first band, or NaN */
    const spate_choice *choices; /* ends with a NULL subject */
    const char *const *warnings; /* ends with NULL */
    /* Every file that it reads: rasters, sidecars, metadata, or their archive. Ends with NULL. */
    const char *const *files;
} spate_scene_info;

#define SPATE_RASTER_TILE 256

typedef struct spate_scene spate_scene;

/* Opens a raster, or the folder or archive of one product, or any of a product's files. Fails,
 * and names the parameter that would settle it, rather than guess. params may be NULL. */
SPATE_API spate_status spate_scene_open(spate_scene **scene, const char *path,
                                        const spate_ndvi_params *params, spate_error *error);

/* Opens every band of one raster, as it is stored. */
SPATE_API spate_status spate_scene_open_raster(spate_scene **scene, const char *path,
                                               spate_error *error);

/* Accepts NULL. */
SPATE_API void spate_scene_close(spate_scene *scene);

SPATE_API const spate_scene_info *spate_scene_describe(const spate_scene *scene);
SPATE_API spate_window spate_scene_window(const spate_scene *scene, int number);

/* Fills memory, aligned to 8 bytes, with the window: band after band with no padding, and then any
 * masks. bands may be NULL; otherwise it is made ready for spate_ndvi(). Any number of threads may
 * read at once. */
SPATE_API spate_status spate_scene_read(spate_scene *scene, int number, void *memory,
                                        spate_bands *bands, spate_error *error);

typedef struct spate_catalog_entry {
    const char *path;
    /* A name for its result, with no extension, that mirrors its place under the searched folder.
     */
    const char *name;
    const char *const *files; /* those that it might read; ends with NULL */
} spate_catalog_entry;

/* The products and multiband rasters under a folder, in an archive, or that one file is part of. */
typedef struct spate_catalog spate_catalog;

/* The folder `except`, which may be NULL, is passed over. params may be NULL. */
SPATE_API spate_status spate_catalog_open(spate_catalog **catalog, const char *path,
                                          const char *except, const spate_ndvi_params *params,
                                          spate_error *error);
/* The same, but it fails as soon as should_stop, which may be NULL, returns other than 0. */
SPATE_API spate_status spate_catalog_search(spate_catalog **catalog, const char *path,
                                            const char *except, const spate_ndvi_params *params,
                                            int (*should_stop)(void *data), void *data,
                                            spate_error *error);
SPATE_API void spate_catalog_close(spate_catalog *catalog);

/* In the order of their paths, and NULL past the last. There is always a first: whatever cannot be
 * searched, or holds nothing, has an entry that fails to open with the reason. */
SPATE_API const spate_catalog_entry *spate_catalog_at(const spate_catalog *catalog, int number);

/* Threads may open scenes at once, and scenes may outlive the catalog. */
SPATE_API spate_status spate_catalog_open_scene(const spate_catalog *catalog, int number,
                                                spate_scene **scene,
                                                const spate_ndvi_params *params,
                                                spate_error *error);

#endif
