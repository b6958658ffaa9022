/* Keeps a GeoTIFF's nodata out of a filter, and puts it back into the result. Unless it says
 * otherwise, a function does nothing to a picture that has no mask. */
#ifndef SPATE_IO_PICTURES_NODATA_H
#define SPATE_IO_PICTURES_NODATA_H

#include "io/pictures/picture.h"

/* Builds the mask. It covers pixels whose colours are all the nodata value, and transparent pixels
 * of a georeferenced picture. */
gboolean nodata_find(picture *self, GError **error);

/* Whether any sample has the nodata value. It needs no mask. */
gboolean nodata_exists(const picture *self);

/* Whether a sample has the nodata value, or a pixel is masked. */
gboolean nodata_hides_any(const picture *self);

/* Whether its samples are measurements, where black cannot stand for no data. */
static inline gboolean picture_is_raster(const picture *self)
{
    return self->metadata.georeferencing || self->nodata.has_value;
}

/* Adds the mask of another picture of its size. A picture with no nodata value takes the other's,
 * and its samples that have that value move by one level. */
gboolean nodata_join(picture *self, const picture *other, GError **error);

/* Fills each masked pixel from the nearest unmasked one, so that the mask's border is not an
 * edge. */
void nodata_fill(picture *self);

/* Copies the picture into one with alpha, in which masked pixels are transparent. It needs a mask.
 */
gboolean nodata_to_alpha(picture *copy, const picture *source, GError **error);

/* Makes pixels with the nodata value transparent, in place. It has no nodata afterwards. */
gboolean nodata_hide(picture *self, GError **error);

/* Writes the nodata value into the result wherever the source has it. Other samples that equal that
 * value are moved by one level. */
void nodata_restore(const picture *result, const picture *source);

/* For picture_inherit(). If a grey result's data uses the nodata value, an unused one is chosen. */
void nodata_inherit(picture *result, picture *source);

#endif
