/* One of the input's other streams, on its way to the result. */
#ifndef SPATE_IO_VIDEO_TRACKS_TRACK_H
#define SPATE_IO_VIDEO_TRACKS_TRACK_H

#include <libavutil/audio_fifo.h>

#include "io/video/graph.h"
#include "io/video/read/demuxer.h"
#include "io/video/write/muxer.h"

/* The part of the file that is wanted, in microseconds. */
typedef struct excerpt {
    gint64 origin, end;
} excerpt;

/* Earlier than any time, and safe to add to. */
#define NO_TIME (INT64_MIN / 2)

typedef struct track track;

struct track {
    const demuxer *file;
    muxer *result;
    const AVStream *in;
    AVStream *out;
    excerpt part;
    /* Takes the input's next packet, or NULL at its end. */
    gboolean (*write)(track *self, AVPacket *packet, GError **error);

    gboolean is_opaque;                /* from opaque_open() */
    AVCodecContext *decoder, *encoder; /* either may be NULL */
    error_log log;
    graph converter;
    AVAudioFifo *queue;
    gint64 last_time, next_time; /* of what is written, in samples or the stream's time base */
    gint64 shown_to;             /* the end of a further video, in its time base; or 0 */
    gint64 decoded;              /* packets */
    gint64 read_to;              /* the time of the current input packet */
};

/* Gives the track a stream with the input's codec. */
void track_copy_stream(track *self);

/* The same, and copies the packets that lie in the excerpt, as for subtitles. */
void track_copy_timed(track *self);

/* A `write` for packets that depend on each other, so that their times cannot be clipped. */
gboolean track_write_coded(track *self, AVPacket *packet, GError **error);

/* Returns NULL if FFmpeg has no working decoder. */
AVCodecContext *track_open_decoder(track *self);

/* Warns that the track is left out. */
void track_leave_out(const track *self, const char *reason, ...) G_GNUC_PRINTF(2, 3);

/* If the result cannot hold the track, each warns and leaves `out` NULL. */
gboolean audio_open(track *self, GError **error);
gboolean subtitles_open(track *self, GError **error);

/* A track that FFmpeg does not know can still be copied from one MP4 or MOV to another. */
gboolean opaque_fits(const track *self);
gboolean opaque_open(track *self, GError **error);
/* Keeps its references to those of all the input's tracks that the result has. */
void opaque_link(const track *self, const track *all, int count, int video);

#endif
