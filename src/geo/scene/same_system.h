/* For the command, which reads GeoTIFFs as pictures and loads GDAL only to ask this. */
#ifndef SPATE_GEO_SCENE_SAME_SYSTEM_H
#define SPATE_GEO_SCENE_SAME_SYSTEM_H

#include <spate/core.h>
#include <stdbool.h>

/* Whether both rasters open, and have the same coordinate system. */
typedef bool spate_same_system_fn(const char *first, const char *second);
SPATE_API spate_same_system_fn spate_private_same_system;

#endif
