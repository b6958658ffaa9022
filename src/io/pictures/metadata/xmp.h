/* The few edits that keep an XMP packet correct for a result. The rest is copied byte for byte. */
#ifndef SPATE_IO_PICTURES_METADATA_XMP_H
#define SPATE_IO_PICTURES_METADATA_XMP_H

#include <glib.h>

/* Returns a copy in UTF-8, or NULL if it is empty. Thumbnails are removed, and so are references to
 * the data that phones append to a picture. */
char *xmp_new(const void *bytes, size_t size);

/* Updates the packet of a picture that has been turned upright from this orientation. */
void xmp_set_upright(char **xmp, int orientation);
void xmp_set_size(char **xmp, guint32 width, guint32 height);

#endif
