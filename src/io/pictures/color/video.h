/* Converts between sRGB, in which pictures and named colours are given, and HDR or wide-gamut
 * video. sRGB's white is 203 nits, as in BT.2408. Other video counts as sRGB, and is not
 * converted. */
#ifndef SPATE_IO_PICTURES_COLOR_VIDEO_H
#define SPATE_IO_PICTURES_COLOR_VIDEO_H

#include <gst/video/video.h>

#include "io/pictures/picture.h"

gboolean video_color_differs(const GstVideoColorimetry *video);

/* A converted picture becomes 16-bit. HDR light brighter than white is kept in `linear`; see
 * highlights.h. */
gboolean video_color_from_srgb(picture *self, const GstVideoColorimetry *video, GError **error);
gboolean video_color_to_srgb(picture *self, const GstVideoColorimetry *video, GError **error);

/* The same for one colour, as 0xRRGGBB. */
int video_color_from_hex(int srgb, const GstVideoColorimetry *video);
int video_color_to_hex(int color, const GstVideoColorimetry *video);

/* Converts a still from PQ or HLG in the same way, but keeps the primaries in its `linear`. */
gboolean color_convert_hdr(picture *self, int transfer, GError **error);

#endif
