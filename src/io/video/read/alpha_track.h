/* The alpha of an animated AVIF or HEIC, which FFmpeg gives as a second video stream. */
#ifndef SPATE_IO_VIDEO_READ_ALPHA_TRACK_H
#define SPATE_IO_VIDEO_READ_ALPHA_TRACK_H

#include "io/video/graph.h"
#include "io/video/read/decoder.h"

typedef struct alpha_track {
    decoder *video; /* NULL if there is no such track */
    gboolean is_premultiplied;
    AVFrame *decoded;
    graph to_rgba, to_grey;
} alpha_track;

gboolean alpha_track_open(alpha_track *self, const decoder *color, GError **error);
void alpha_track_clear(alpha_track *self);

/* If there is a track, makes the frame RGBA with straight alpha. Times must rise from call to
 * call. */
gboolean alpha_track_merge(alpha_track *self, AVFrame *frame, AVRational time_base, GError **error);

#endif
