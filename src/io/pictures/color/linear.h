/* Converts between a picture's samples, which have sRGB's curve, and linear light, where 1 is white
 * and alpha is premultiplied. */
#ifndef SPATE_IO_PICTURES_COLOR_LINEAR_H
#define SPATE_IO_PICTURES_COLOR_LINEAR_H

#include "io/pictures/picture.h"

/* A pixel whose light the samples cannot hold. The list of them is sorted by y. */
typedef struct clipped_pixel {
    guint32 x, y;
    guint16 samples[4];
    float light[4]; /* its alpha counts only if it is NaN */
} clipped_pixel;

linear_light *linear_light_new(const chromaticities *primaries);
void linear_light_free(linear_light *self);

/* Sets a row of a 16-bit picture that has `linear`, from four floats a pixel. Rows come in order.
 */
void linear_set_row(const picture *self, guint32 y, const float *rgba);

/* Restores the light that was clipped from this row. `next` indexes the clipped pixels, from 0. */
void linear_unclip_row(const picture *self, guint32 y, float *rgba, guint *next);

gboolean linear_has_nan(const picture *self);

/* The light is not premultiplied, and is clipped to the range from black to white. */
guint16 linear_to_sample(float light);
float linear_from_sample(guint16 sample);

/* Returns a channel's light, finite and not premultiplied. */
float clipped_light(const clipped_pixel *pixel, size_t channel);

#endif
