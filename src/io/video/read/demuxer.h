/* Reads a container's packets onto one rising timeline, and detects any that are missing. */
#ifndef SPATE_IO_VIDEO_READ_DEMUXER_H
#define SPATE_IO_VIDEO_READ_DEMUXER_H

#include <stdio.h>

#include "io/video/av.h"

typedef struct demuxer {
    AVFormatContext *format;
    FILE *file;
    gint64 origin; /* the time that stands for 0 in the result */

    /* Private. */
    AVIOContext *io;
    const video_job *job;
    error_log log, damage;
    struct stream_progress *streams;
    int stream_count;
    gint64 offset;                  /* added to timestamps, after a join */
    gint64 reached;                 /* the latest end of any packet */
    gint64 first_position, read_to; /* in bytes */
    gboolean has_sought;
} demuxer;

demuxer *demuxer_open(const video_job *job, GError **error);
void demuxer_free(demuxer *self);

gboolean demuxer_is(const demuxer *self, const char *format);

/* Reads the next packet of any stream. Returns FALSE with no error at the end of an intact file. */
gboolean demuxer_read(demuxer *self, AVPacket *packet, GError **error);

/* Stops reading a stream, if the container allows that. */
void demuxer_skip_stream(demuxer *self, AVStream *stream);

/* Seeks to a key frame at or before the time, as accurately as the container allows. */
gboolean demuxer_seek(demuxer *self, const AVStream *stream, gint64 time);

/* The time of the file's first sample, and of its end or else AV_NOPTS_VALUE. */
gint64 demuxer_start(const demuxer *self);
gint64 demuxer_end(const demuxer *self);

/* Such as "from 8.00 s to 12.00 s"; `to` is AV_NOPTS_VALUE for the end of the file. */
char *demuxer_describe_span(const demuxer *self, gint64 from, gint64 to);

#endif
