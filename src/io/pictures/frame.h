/* Pictures as GStreamer's video frames. */
#ifndef SPATE_IO_PICTURES_FRAME_H
#define SPATE_IO_PICTURES_FRAME_H

#include <gst/video/video.h>

#include "io/pictures/picture.h"

/* Every format that a picture can have. */
GstCaps *picture_caps(void);

/* picture_pixel_aspect() as a fraction. One that no picture could mean is 1/1. */
void picture_pixel_shape(const picture *self, file_type type, int *width, int *height);

GstVideoInfo picture_video_info(const picture *self);

/* Shares the picture's pixels. */
GstBuffer *picture_wrap(const picture *self);

/* Copies a frame that has one of picture_caps(). */
gboolean picture_from_frame(picture *self, const GstVideoFrame *frame, GError **error);

/* Scales the picture to cover this size, and crops the excess equally from both sides. The
 * result's pixels are `aspect` times as wide as they are high. */
gboolean picture_cover(picture *self, const picture *source, int width, int height, double aspect,
                       GError **error);

#endif
