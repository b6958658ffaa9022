/* GDAL, with its messages turned into our errors. */
#ifndef SPATE_GEO_RASTER_GDAL_H
#define SPATE_GEO_RASTER_GDAL_H

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal.h>
#include <spate/array.h>

#include "geo/raster/files.h"

/* The start of the paths by which GDAL knows our inputs: see sandbox.h. */
#define SPATE_ALIASES "/vsispate/"

/* While a trap is in scope, GDAL prints nothing and calls no server on this thread. Other threads,
 * and this one afterwards, keep the application's own settings. */
typedef struct spate_gdal_trap {
    char failure[320]; /* the first, which is nearest the cause */
    bool called_server, is_outermost;
    char **options; /* the thread's own */
} spate_gdal_trap;

void spate_gdal_trap_begin(spate_gdal_trap *trap);
void spate_gdal_trap_end(spate_gdal_trap *trap);

#define SPATE_GDAL_TRAP(name)                                           \
    __attribute__((cleanup(spate_gdal_trap_end))) spate_gdal_trap name; \
    spate_gdal_trap_begin(&name)

const char *spate_gdal_reason(const spate_gdal_trap *trap);

/* For the rest of the scope, decoders start no threads, which would be outside the trap. */
char *spate_gdal_threads_off(void);
void spate_gdal_threads_restore(char **setting);

#define SPATE_GDAL_ONE_THREAD(name)                                           \
    __attribute__((cleanup(spate_gdal_threads_restore), unused)) char *name = \
        spate_gdal_threads_off()

typedef void spate_dataset;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_dataset, GDALClose)

/* Compares coordinate systems, ignoring axis order, since GDAL's files all use x and y. */
bool spate_same_system(OGRSpatialReferenceH a, OGRSpatialReferenceH b);

/* Whether a coordinate system's text gives a path or a URL for a grid of shifts. */
bool spate_names_grid_file(const char *definition);

/* Returns a GeoTIFF block's OFFSET or SIZE, as `what` says, or 0 if the block is not stored. */
guint64 spate_block_property(GDALRasterBandH band, const char *what, int column, int row);

GDALDataType spate_gdal_type(spate_type type);

static inline bool spate_has_driver(GDALDatasetH dataset, const char *name)
{
    return g_str_equal(GDALGetDriverShortName(GDALGetDatasetDriver(dataset)), name);
}

#endif
