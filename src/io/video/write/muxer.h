/* The result's container. */
#ifndef SPATE_IO_VIDEO_WRITE_MUXER_H
#define SPATE_IO_VIDEO_WRITE_MUXER_H

#include "io/video/av.h"

typedef struct muxer {
    AVFormatContext *format;
    const video_job *job;
    video_needs *needs;
    gboolean has_free_tags; /* with names that QuickTime has no atom for */
    gboolean keeps_covers;  /* since the filter hides nothing that they could show */

    /* Private. */
    GArray *grafts;            /* see grafts.h; or NULL */
    gboolean has_grafted_list; /* iTunes's, among them */
    error_log log;
    int unflushed;
    GArray *paddings; /* nanoseconds to be dropped from the start of Matroska blocks */
} muxer;

muxer *muxer_open(const video_job *job, video_needs *needs, GError **error);
void muxer_free(muxer *self);

static inline gboolean muxer_is_matroska(const muxer *self)
{
    return self->job->container == FILE_MKV || self->job->container == FILE_WEBM;
}

static inline gboolean muxer_is_quicktime(const muxer *self)
{
    return self->job->container == FILE_MP4 || self->job->container == FILE_MOV;
}

/* Opens the encoder as the container needs, and gives it a stream. */
AVStream *muxer_add_encoder(muxer *self, AVCodecContext *encoder, GError **error);

/* Call it once every stream is added. */
gboolean muxer_start(muxer *self, GError **error);

/* Takes the packet's data. Its times are in `base`. Packets must come roughly in order of time. */
gboolean muxer_write(muxer *self, const AVStream *stream, AVPacket *packet, AVRational base,
                     GError **error);

gboolean muxer_finish(muxer *self, GError **error);

#endif
