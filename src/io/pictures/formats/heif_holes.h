/* Damage that libde265 decodes without a word. */
#ifndef SPATE_IO_PICTURES_FORMATS_HEIF_HOLES_H
#define SPATE_IO_PICTURES_FORMATS_HEIF_HOLES_H

#include <glib.h>

/* Whether an HEVC item of the file has a run of zeros, which that codec's escaping rules out. */
gboolean heif_has_hole(const guint8 *file, size_t size);

#endif
