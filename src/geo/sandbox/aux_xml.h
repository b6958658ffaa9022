/* GDAL's .aux.xml sidecars. */
#ifndef SPATE_GEO_SANDBOX_AUX_XML_H
#define SPATE_GEO_SANDBOX_AUX_XML_H

#include <stdbool.h>

/* Whether the file is one such as QGIS leaves beside a raster that it has only shown. */
bool spate_holds_only_statistics(const char *path);

#endif
