/* Between linear light, where 1 is white and alpha is premultiplied, and a picture's samples, which
 * have sRGB's curve. */
#ifndef SPATE_FILES_LINEAR_H
#define SPATE_FILES_LINEAR_H

#include "files/picture.h"

/* A pixel whose light the samples cannot hold. They are kept by rising y. */
typedef struct clipped_pixel {
    guint32 x, y;
    guint16 samples[4];
    float light[3];
} clipped_pixel;

linear_light *linear_light_new(const chromaticities *primaries);
void linear_light_free(linear_light *self);

/* Sets a row of a 16-bit picture that has `linear`, from four floats a pixel. Rows come in order.
 */
void linear_set_row(const picture *self, guint32 y, const float *rgba);

/* After the last row. */
void linear_warn_of_clipping(const picture *self);

/* Puts the light back into each clipped pixel of this row whose colour is still as it was read.
 * `next` counts those passed, from 0. */
void linear_unclip_row(const picture *self, guint32 y, float *rgba, guint *next);

/* sRGB's curve, from 0 to 1. */
float srgb_to_linear(float signal);

#endif
