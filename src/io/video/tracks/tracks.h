/* All of the input's streams except its main video. A second demuxer reads them in step with the
 * frames that are written, so that nothing piles up however the file is interleaved. */
#ifndef SPATE_IO_VIDEO_TRACKS_TRACKS_H
#define SPATE_IO_VIDEO_TRACKS_TRACKS_H

#include "io/video/tracks/track.h"

typedef struct tracks tracks;

/* Adds to the result each stream that it can hold, and warns of the others. */
tracks *tracks_open(const AVStream *video, const AVFormatContext *source, muxer *result,
                    excerpt part, GError **error);
void tracks_free(tracks *self);

/* Leaves out what comes after this time of the result, and has not been written. */
void tracks_cut(tracks *self, gint64 length);

/* Writes what comes before this time of the result. */
gboolean tracks_write(tracks *self, gint64 until, GError **error);
gboolean tracks_finish(tracks *self, GError **error);

#endif
