/* GDAL's .aux.xml sidecars. */
#ifndef SPATE_GEO_SANDBOX_AUX_XML_H
#define SPATE_GEO_SANDBOX_AUX_XML_H

#include <stdbool.h>

/* Whether the sidecar has only statistics, as QGIS leaves after showing a raster. */
bool spate_holds_only_statistics(const char *path);

#endif
