/* IPTC's records, as Photoshop wraps them in JPEG and PNG. */
#ifndef SPATE_IO_PICTURES_METADATA_IPTC_H
#define SPATE_IO_PICTURES_METADATA_IPTC_H

#include <glib.h>

/* Returns NULL if Photoshop's resources have no IPTC. */
GBytes *iptc_find(const guint8 *bytes, size_t size);

/* Returns the records as a resource. */
GBytes *iptc_wrap(GBytes *records);

#endif
