/* Files describe their colours in many ways. A picture has only an ICC profile, or none for
 * sRGB. */
#ifndef SPATE_IO_PICTURES_COLOR_COLOR_H
#define SPATE_IO_PICTURES_COLOR_COLOR_H

#include "io/pictures/codecs.h"
#include "io/pictures/color/transfer.h"

extern const chromaticities srgb_primaries;

gboolean primaries_are_srgb(const chromaticities *primaries);

/* Returns the number of colours (1, 3 or 4) in a profile's space, or 0 for other spaces and
 * NULL. */
int profile_colors(GBytes *profile);

/* Makes the picture's profile, unless these are sRGB's. A gamma of 0 is sRGB's curve. */
gboolean color_set_space(picture *self, const chromaticities *primaries, double gamma,
                         GError **error);

/* The same from H.273's code points, as in HEIF's nclx and PNG's cICP. */
gboolean color_set_code_points(picture *self, picture_input *input, int primaries, int transfer,
                               GError **error);

/* Turns a picture whose four channels are CMYK, with 0 for no ink, into RGB. */
gboolean color_convert_inks(picture *self, GError **error);

#endif
