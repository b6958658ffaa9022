/* Samples of 9 to 15 bits, which cameras store in 16 without scaling them up. */
#ifndef SPATE_IO_PICTURES_DEPTH_H
#define SPATE_IO_PICTURES_DEPTH_H

#include "io/pictures/picture.h"

/* The largest colour sample of a 16-bit picture, apart from nodata. */
guint picture_peak(const picture *self);

/* Scales a 16-bit picture's colours up from this many low bits, which must hold them. */
void picture_scale_up(picture *self, int bits);

/* For a file that says how many bits are significant, and not whether they are the low ones. */
void picture_declare_bits(picture *self, int bits);

/* Makes each 16-bit sample the level of its top 8 bits. */
void picture_truncate(picture *self);

#endif
