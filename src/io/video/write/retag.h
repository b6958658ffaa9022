/* The result's colour tags and sampling are the input's, except where Spate's converter changes
 * them, or the result is a mask. Other elements relabel colours without changing them, so their
 * caps are not believed. */
#ifndef SPATE_IO_VIDEO_WRITE_RETAG_H
#define SPATE_IO_VIDEO_WRITE_RETAG_H

#include "io/video/frames.h"

/* Changes the tags of `original` to those that the result should have. `filtered` is the filter's
 * first frame. */
void retag(AVFrame *original, const video_conversion *conversion, const AVFrame *filtered);

/* Fails if what the codec chose is not what was asked for. */
gboolean retag_check(const AVFrame *original, const video_conversion *conversion, sampling chosen,
                     const char *codec, GError **error);

#endif
