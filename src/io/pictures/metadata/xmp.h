/* The few edits that keep an XMP packet true of a result. The rest of it passes byte for byte. */
#ifndef SPATE_IO_PICTURES_METADATA_XMP_H
#define SPATE_IO_PICTURES_METADATA_XMP_H

#include <glib.h>

/* A copy in UTF-8, without thumbnails, and without references to what follows a phone's picture in
 * its file. NULL if it is empty. */
char *xmp_new(const void *bytes, size_t size);

/* For a picture that has been turned from this orientation. */
void xmp_set_upright(char **xmp, int orientation);
void xmp_set_size(char **xmp, guint32 width, guint32 height);

#endif
