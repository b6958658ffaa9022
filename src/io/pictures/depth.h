/* Samples of 9 to 15 bits, which cameras store in 16 without scaling them up. */
#ifndef SPATE_IO_PICTURES_DEPTH_H
#define SPATE_IO_PICTURES_DEPTH_H

#include "io/pictures/picture.h"

/* The largest colour sample of a 16-bit picture, apart from nodata. */
guint picture_peak(const picture *self);

/* Scales a 16-bit picture's colours up from this many low bits, which must hold them. */
void picture_scale_up(picture *self, int bits);

/* Takes a file's count of significant bits, and works out whether they are the low or the high
 * ones. */
void picture_declare_bits(picture *self, int bits);

/* Replaces each 16-bit sample by its top 8 bits, scaled back to 16. */
void picture_truncate(picture *self);

#endif
