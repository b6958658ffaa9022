/* Keeps a raster's header true as an operation changes the raster. A header is a VRT document,
 * which is edited as text so that these elements need no GDAL. */
#ifndef GST_SPATE_HEADER_H
#define GST_SPATE_HEADER_H

#include <glib.h>

#include "pixel/transform.h"

/* A mask is in no unit, and its only mark of no data is NaN. */
gchar *gst_spate_header_of_mask(const gchar *header);

/* For an output of this size. `to_input` is as the operation gives it, or NULL if it gives none.
 * `lost` is set to what could not follow and why, or to NULL. */
gchar *gst_spate_header_moved(const gchar *header, int width, int height,
                              const spate_transform *to_input, const gchar **lost);

#endif
