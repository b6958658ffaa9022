/* The readers and writers behind picture.h. A reader leaves the EXIF orientation, 1 to 8, for its
 * caller to apply, and may leave a picture to be cleared when it fails. */
#ifndef SPATE_FILES_CODECS_H
#define SPATE_FILES_CODECS_H

#include <stdio.h>

#include "files/picture.h"

gboolean read_png(picture *self, FILE *file, int *orientation, GError **error);
gboolean read_jpeg(picture *self, FILE *file, int *orientation, GError **error);
gboolean read_tiff(picture *self, FILE *stream, int *orientation, GError **error);

gboolean write_png(const picture *self, FILE *file, GError **error);
gboolean write_jpeg(const picture *self, FILE *file, int quality, GError **error);
gboolean write_tiff(const picture *self, FILE *stream, GError **error);

/* Fails for a size that is past the limits. */
gboolean check_picture_size(guint32 width, guint32 height, GError **error);

/* From EXIF data that starts at its TIFF header; 1 if it has none. */
int exif_orientation(const guint8 *exif, size_t size);

gboolean turn_upright(picture *self, int orientation, GError **error);

#endif
