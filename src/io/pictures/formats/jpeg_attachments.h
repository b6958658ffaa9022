/* What follows a JPEG's end: further JPEGs, which CIPA's Multi-Picture Format (MPF) or the XMP
 * lists, and then perhaps a clip or a vendor's trailer. */
#ifndef SPATE_IO_PICTURES_FORMATS_JPEG_ATTACHMENTS_H
#define SPATE_IO_PICTURES_FORMATS_JPEG_ATTACHMENTS_H

#include "io/pictures/codecs.h"

/* In APP2 segments, each followed by a zero byte. */
#define MPF_PREFIX "MPF"
#define ISO_GAIN_MAP_PREFIX "urn:iso:std:iso:ts:21496:-1"

/* Call it once the picture's XMP is read. */
void jpeg_attachments_read(picture *self, GBytes *file);

/* Attaches a JPEG as the ISO 21496-1 gain map with these parameters. */
gboolean jpeg_attach_gain_map(attachments *self, GBytes *map, GBytes *parameters, GError **error);

/* Writes the picture, and then its attachments. */
picture_writer jpeg_attachments_write;

#endif
