/* Decodes one of a file's video streams, or fails and says which frames are lost. */
#ifndef SPATE_IO_VIDEO_READ_DECODER_H
#define SPATE_IO_VIDEO_READ_DECODER_H

#include "io/video/read/demuxer.h"

typedef AVStream *stream_chooser(const demuxer *file);

/* A file may also have a preview, or a few stills larger than its video. */
stream_chooser main_stream;

typedef struct decoder {
    demuxer *file;
    AVStream *stream;
    const video_job *job;
    gboolean has_camera_data; /* within its frames, besides the date and timecode */

    /* Private. */
    stream_chooser *choose;
    AVCodecContext *codec;
    AVPacket *packet;
    error_log log;
    gint64 last_pts, next_pts, sent_to; /* in the stream's time base */
    gint64 wanted_from;
    gint64 unusable; /* packets before the first key frame */
    gboolean has_key;
} decoder;

decoder *decoder_open(const video_job *job, stream_chooser *choose, GError **error);
void decoder_free(decoder *self);

/* Reads a decodable frame at or before this time, or else the file's first frame. */
gboolean decoder_start(decoder *self, gint64 time, AVFrame *frame, GError **error);

/* Each frame has a later pts than the one before, and a duration. Returns FALSE with no error at
 * the end. */
gboolean decoder_read(decoder *self, AVFrame *frame, GError **error);

#endif
