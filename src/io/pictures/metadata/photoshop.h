/* Photoshop's image resources, which JPEG, TIFF and PNG all hold. IPTC is one of them. */
#ifndef SPATE_IO_PICTURES_METADATA_PHOTOSHOP_H
#define SPATE_IO_PICTURES_METADATA_PHOTOSHOP_H

#include "io/pictures/metadata/metadata.h"

#define PHOTOSHOP_KIND "Photoshop resources"
#define PHOTOSHOP_DAMAGE "some of its " PHOTOSHOP_KIND " are damaged or cut short, and are left out"

/* Adds the resources, up to any damage, for which it returns FALSE. Their IPTC, EXIF and XMP count
 * only if `self` has none yet. */
gboolean photoshop_read(metadata *self, const guint8 *bytes, size_t size);

/* Returns the IPTC, which may be NULL, and then the resources; or NULL if there is nothing. */
GBytes *photoshop_serialize(GBytes *iptc, const GArray *resources);

/* Moves the paths, or drops them if they would leave the range that they can have. The transform
 * is affine, and works on shares of the width and height. */
void photoshop_move_paths(GArray *resources, spate_transform to_result);

#endif
