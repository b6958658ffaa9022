/* What the parts of the module share about FFmpeg's libraries. */
#ifndef SPATE_IO_VIDEO_AV_H
#define SPATE_IO_VIDEO_AV_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>

#include "io/video/av_versions.h"
#include "io/video/video.h"

static inline void frame_free(AVFrame *frame)
{
    av_frame_free(&frame);
}

static inline void packet_free(AVPacket *packet)
{
    av_packet_free(&packet);
}

static inline void codec_free(AVCodecContext *codec)
{
    avcodec_free_context(&codec);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVFrame, frame_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVPacket, packet_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVCodecContext, codec_free)

/* The size of AV_PKT_DATA_SKIP_SAMPLES. */
#define SKIP_SAMPLES_BYTES 10

#define NANOSECOND ((AVRational){1, GST_SECOND})

/* Times with no time base of their own are in microseconds. */
static inline gint64 to_micros(gint64 time, AVRational base)
{
    return av_rescale_q(time, base, AV_TIME_BASE_Q);
}

static inline gint64 from_micros(gint64 time, AVRational base)
{
    return av_rescale_q(time, AV_TIME_BASE_Q, base);
}

static inline double to_seconds(gint64 micros)
{
    return (double)micros / AV_TIME_BASE;
}

/* Collects the errors of any format or codec context whose `opaque` points to it. FFmpeg reports
 * much damage, and the causes of most failures, only in its log. */
typedef struct error_log {
    gboolean has_error;
    char message[160]; /* the first since it was last taken */
    gint64 position;   /* in the file, for a demuxer */
} error_log;

/* Keeps FFmpeg from printing. */
void error_log_install(void);
/* Forget a log before freeing its memory. */
void error_log_watch(error_log *log, void **opaque);
void error_log_forget(error_log *log);
/* Returns a copy of the log, and clears it. */
error_log error_log_take(error_log *log);

/* Sets the error to `what` and the cause, from the log if that has one. Returns FALSE. */
gboolean av_failure(GError **error, const char *what, int code, error_log *log);

/* Moves any failure to the caller's error, and returns whether there was none. */
static inline gboolean pass_failure(GError **error, GError **failure)
{
    const gboolean has_none = !*failure;
    if (*failure)
        g_propagate_error(error, g_steal_pointer(failure));
    return has_none;
}

void host_warn(const video_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether the comma-separated list has this name. */
static inline gboolean is_listed(const char *name, const char *list)
{
    return av_match_name(name, list);
}

#endif
