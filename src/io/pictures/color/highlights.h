/* Light past white, which a picture's samples clip and its `linear` keeps. Each function does
 * nothing to a picture that has none. */
#ifndef SPATE_IO_PICTURES_COLOR_HIGHLIGHTS_H
#define SPATE_IO_PICTURES_COLOR_HIGHLIGHTS_H

#include "io/pictures/picture.h"

/* How many times white it reaches, leaving out glints and a codec's noise; or 1. */
float highlights_peak(const picture *self);

/* The least of the usual peaks of HDR that holds this one, for frames that must share a curve. */
float highlights_round_peak(float peak);

/* For a result that ends at white: ITU-R BT.2390's curve, which takes `peak` to white and leaves
 * shadows and midtones as they are. */
void highlights_tone_map(picture *self, float peak);

/* For pixels that will move and then become linear light again: a curve that can be undone. */
void highlights_compress(picture *self);
float highlights_expand(const linear_light *linear, float light);

#endif
