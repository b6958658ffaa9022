/* Light brighter than white, which a picture's samples clip and its `linear` keeps. Each function
 * does nothing to a picture that has none. */
#ifndef SPATE_IO_PICTURES_COLOR_HIGHLIGHTS_H
#define SPATE_IO_PICTURES_COLOR_HIGHLIGHTS_H

#include "io/pictures/picture.h"

/* Whether any pixel is, by more than codec noise. */
gboolean highlights_exist(const picture *self);

/* Returns the peak as a multiple of white, at least 1. Glints and codec noise do not count. */
float highlights_peak(const picture *self);

/* Rounds up to a usual HDR peak, for frames that must share a tone curve. */
float highlights_round_peak(float peak);

/* Applies ITU-R BT.2390's curve, which takes `peak` to white and leaves shadows and midtones as
 * they are. It is for results that cannot be brighter than white. */
void highlights_tone_map(picture *self, float peak);

/* Applies a curve that highlights_expand() undoes, for pixels that will move and then become linear
 * light again. */
void highlights_compress(picture *self);
float highlights_expand(const linear_light *linear, float light);

#endif
