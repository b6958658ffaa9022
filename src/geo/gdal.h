/* GDAL, with its messages turned into our errors. */
#ifndef SPATE_GEO_GDAL_H
#define SPATE_GEO_GDAL_H

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal.h>
#include <glib.h>
#include <spate/array.h>

#include "core/error.h"

/* While one is alive, GDAL prints nothing on this thread. */
typedef struct spate_gdal_trap {
    char failure[320]; /* the first, which is nearest the cause */
    bool sets_option;
} spate_gdal_trap;

void spate_gdal_trap_begin(spate_gdal_trap *trap);
void spate_gdal_trap_end(spate_gdal_trap *trap);

#define SPATE_GDAL_TRAP(name)                                           \
    __attribute__((cleanup(spate_gdal_trap_end))) spate_gdal_trap name; \
    spate_gdal_trap_begin(&name)

const char *spate_gdal_reason(const spate_gdal_trap *trap);

/* The path with its folder resolved; its last part keeps its name even if it is a link. */
char *spate_absolute_path(const char *path);

/* `path` is absolute, so that GDAL reads no syntax into it. */
spate_status spate_gdal_open(GDALDatasetH *dataset, const char *path, spate_error *error);

typedef void spate_dataset;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_dataset, GDALClose)

/* Of a GeoTIFF: `what` is OFFSET or SIZE. 0 for a block that is not stored. */
guint64 spate_block_figure(GDALRasterBandH band, const char *what, int column, int row);

GDALDataType spate_gdal_type(spate_type type);

static inline bool spate_has_driver(GDALDatasetH dataset, const char *name)
{
    return g_str_equal(GDALGetDriverShortName(GDALGetDatasetDriver(dataset)), name);
}

static inline const char *spate_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
