/* The tags that place a GeoTIFF on the ground. */
#ifndef SPATE_IO_PICTURES_METADATA_GEOREFERENCING_H
#define SPATE_IO_PICTURES_METADATA_GEOREFERENCING_H

#include "io/pictures/metadata/ifd.h"
#include "pixel/transform.h"

gboolean georeferencing_has_tag(guint16 tag);

/* Makes the tags describe a result whose places go to the source's by `to_source`, which is affine
 * and has a pixel's corner at 0, 0. Returns FALSE if RPCs could not follow, and were removed. */
gboolean georeferencing_move(ifd *tags, spate_transform to_source);

/* Whether their coordinate systems are written differently. They may still be the same one. */
gboolean georeferencing_keys_differ(const ifd *first, const ifd *second);

/* Says how two pictures of this size lie differently in one coordinate system, or returns NULL. */
const char *georeferencing_compare(const ifd *first, const ifd *second, int width, int height);

#endif
