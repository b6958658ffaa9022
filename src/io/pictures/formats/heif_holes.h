/* Detects damage that libde265 decodes without an error. */
#ifndef SPATE_IO_PICTURES_FORMATS_HEIF_HOLES_H
#define SPATE_IO_PICTURES_FORMATS_HEIF_HOLES_H

#include <glib.h>

/* Whether an HEVC item has a run of zeros, which valid HEVC never contains. */
gboolean heif_has_hole(const guint8 *file, size_t size);

#endif
