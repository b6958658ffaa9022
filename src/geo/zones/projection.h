/* Projects a vector file's shapes into a scene's pixels. An edge is straight in the file's own
 * coordinates, so it may become a curve, and it may extend beyond where the scene's system is
 * defined. */
#ifndef SPATE_GEO_ZONES_PROJECTION_H
#define SPATE_GEO_ZONES_PROJECTION_H

#include <ogr_api.h>

#include "geo/raster/gdal.h"
#include "geo/zones/polygon.h"

typedef struct spate_projection spate_projection;

/* `system` is the shapes', or NULL for the scene's own. */
spate_status spate_projection_new(spate_projection **projection, OGRSpatialReferenceH system,
                                  GDALDatasetH scene, spate_error *error);
void spate_projection_free(spate_projection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_projection, spate_projection_free)

/* Adds a spate_polygon for each polygon of the shape that may hold pixels. Points and lines hold
 * none. Returns what is wrong with the shape, or NULL. */
const char *spate_project(spate_projection *self, OGRGeometryH shape, GPtrArray *polygons);

#endif
