/* Keeps a GeoTIFF's nodata out of a filter, and puts it back into the result. Each function does
 * nothing to a picture that has no mask. */
#ifndef SPATE_IO_PICTURES_NODATA_H
#define SPATE_IO_PICTURES_NODATA_H

#include "io/pictures/picture.h"

/* Makes the mask: of pixels whose colours are all the nodata value, and of transparent ones in a
 * georeferenced picture. */
gboolean nodata_find(picture *self, GError **error);

/* Gives each masked pixel the nearest one that is not, so that the mask's border is no edge. */
void nodata_fill(picture *self);

/* Gives the result the source's nodata value where the source has it. Elsewhere, a sample with that
 * value moves by one level. */
void nodata_restore(const picture *result, const picture *source);

/* For picture_inherit(). A grey result whose data has the source's value gets an unused one. */
void nodata_inherit(picture *result, picture *source);

#endif
