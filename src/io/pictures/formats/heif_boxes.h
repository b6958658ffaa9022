/* What libheif does not tell about a file. */
#ifndef SPATE_IO_PICTURES_FORMATS_HEIF_BOXES_H
#define SPATE_IO_PICTURES_FORMATS_HEIF_BOXES_H

#include <glib.h>

/* Whether an HEVC item has a run of zeros, which valid HEVC never contains. libde265 decodes it
 * without an error. */
gboolean heif_has_hole(const guint8 *file, size_t size);

/* If the primary picture has an ISO 21496-1 gain map, which libheif does not show, this makes that
 * the primary picture and returns its parameters. Otherwise it returns NULL. */
GBytes *heif_select_gain_map(guint8 *file, size_t size);

/* Removes the turns and mirrors from the file, for the caller to apply. libheif would not apply a
 * picture's to its alpha, and cannot mirror more than 8 bits. */
GHashTable *heif_take_turns(guint8 *file, size_t size);

/* What was taken from an item, as EXIF's orientation. */
int heif_orientation_of(GHashTable *turns, guint item);

#endif
