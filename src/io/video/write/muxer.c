#include "io/video/write/muxer.h"

#include <fcntl.h>
#include <libavutil/intreadwrite.h>
#include <unistd.h>

#include "io/video/write/codecs.h"
#include "io/video/write/grafts.h"
#include "io/video/write/workarounds.h"

#define FAILURE "cannot write the result"

enum {
    /* Flush this often, or FFmpeg would hold packets for ever, waiting for a stream that has
     * ended. */
    MAX_UNFLUSHED = 64,
};

muxer *muxer_open(const video_job *job, video_needs *needs, GError **error)
{
    muxer *self = g_new0(muxer, 1);
    self->job = job;
    self->needs = needs;
    self->paddings = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autofree char *url = g_str_equal(job->output, "-") ? g_strdup("pipe:1")
                                                         : g_strconcat("file:", job->output, NULL);
    int code =
        avformat_alloc_output_context2(&self->format, NULL, container_muxer(job->container), url);
    if (code < 0 || (code = avio_open(&self->format->pb, url, AVIO_FLAG_WRITE)) < 0) {
        av_failure(error, FAILURE, code, NULL);
        muxer_free(self);
        return NULL;
    }
    error_log_watch(&self->log, &self->format->opaque);
    /* For FLAC in MP4, and deep Y4M. */
    self->format->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
    return self;
}

void muxer_free(muxer *self)
{
    if (self->format)
        avio_closep(&self->format->pb);
    avformat_free_context(self->format);
    error_log_forget(&self->log);
    g_array_unref(self->paddings);
    g_clear_pointer(&self->grafts, g_array_unref);
    g_free(self);
}

AVStream *muxer_add_encoder(muxer *self, AVCodecContext *encoder, GError **error)
{
    if (self->format->oformat->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    encoder->opaque = &self->log;
    const char *name = encoder->codec->name; /* which a failure clears */
    const int code = avcodec_open2(encoder, NULL, NULL);
    if (code < 0) {
        g_autofree char *what = encoder->width
                                    ? g_strdup_printf("%s cannot encode frames of %dx%d", name,
                                                      encoder->width, encoder->height)
                                    : g_strdup_printf("%s cannot encode its sound", name);
        av_failure(error, what, code, &self->log);
        return NULL;
    }
    AVStream *stream = avformat_new_stream(self->format, NULL);
    avcodec_parameters_from_context(stream->codecpar, encoder);
    stream->time_base = encoder->time_base;
    return stream;
}

gboolean muxer_start(muxer *self, GError **error)
{
    AVDictionary *options = NULL;
    /* Shifting every stream by the sound's delay would change the frames' times. */
    self->format->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;
    if (muxer_is_quicktime(self)) {
        av_dict_set(&options, "movflags",
                    self->has_free_tags ? "faststart+use_metadata_tags" : "faststart", 0);
        /* So that a track can be found, though FFmpeg leaves out empty ones. */
        av_dict_set(&options, "use_stream_ids_as_track_ids", "1", 0);
        for (unsigned i = 0; i < self->format->nb_streams; i++)
            self->format->streams[i]->id = (int)i + 1;
        if (self->grafts)
            grafts_reserve(self);
        /* A late start is stored in this unit. The default, a millisecond, is too coarse. */
        const AVRational base = self->format->streams[0]->time_base;
        av_dict_set_int(&options, "movie_timescale",
                        base.den < 10000 ? base.den * (10000 / base.den + 1) : base.den, 0);
    } else {
        av_dict_set(&options, "write_crc32", "0", 0); /* work_around_paddings() would break it */
    }
    const int code = avformat_write_header(self->format, &options);
    av_dict_free(&options);
    return code >= 0 || av_failure(error, FAILURE, code, &self->log);
}

/* Hides a codec's delay, which lies before time 0, where Matroska has no times. A negative
 * DiscardPadding drops samples from a block's start, but FFmpeg writes only positive ones. So we
 * write positive ones, and negate them once the file is finished. Opus has its own field for
 * this. */
static void hide_priming(muxer *self, const AVStream *stream, AVPacket *packet, AVRational base)
{
    const AVCodecParameters *sound = stream->codecpar;
    const AVRational sample = {1, sound->sample_rate};
    /* Before 6.0, FFmpeg states a delay only for Opus, and does not add it to the times. */
    const gboolean is_old = LIBAVFORMAT_VERSION_MAJOR < 60;
    const gint64 delay = !is_old || sound->codec_id == AV_CODEC_ID_OPUS
                             ? av_rescale_q(sound->initial_padding, sample, base)
                             : 0;
    const gint64 earliest = is_old ? 0 : -delay;
    packet->dts = packet->pts += is_old ? delay : 0;
    if (packet->pts >= earliest)
        return;
    const gint64 hidden = av_rescale_q(MIN(earliest - packet->pts, packet->duration), base, sample);
    packet->pts = packet->dts = earliest;
    uint8_t *skip = av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, NULL);
    if (hidden <= 0 || sound->codec_id == AV_CODEC_ID_VORBIS ||
        (!skip &&
         !(skip = av_packet_new_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, SKIP_SAMPLES_BYTES))))
        return;
    AV_WL32(skip + 4, hidden);
    g_array_append_vals(self->paddings, (gint64[]){av_rescale_q(hidden, sample, NANOSECOND)}, 1);
}

gboolean muxer_write(muxer *self, const AVStream *stream, AVPacket *packet, AVRational base,
                     GError **error)
{
    if (muxer_is_matroska(self) && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
        hide_priming(self, stream, packet, base);
    packet->stream_index = stream->index;
    packet->pos = -1;
    av_packet_rescale_ts(packet, base, stream->time_base);
    int code = av_interleaved_write_frame(self->format, packet);
    if (code >= 0 && ++self->unflushed % MAX_UNFLUSHED == 0)
        code = av_interleaved_write_frame(self->format, NULL);
    return code >= 0 || av_failure(error, FAILURE, code, &self->log);
}

gboolean muxer_finish(muxer *self, GError **error)
{
    int code = av_write_trailer(self->format);
    if (code < 0 || (code = avio_closep(&self->format->pb)) < 0)
        return av_failure(error, FAILURE, code, &self->log);
    const gboolean is_mov = self->job->container == FILE_MOV;
    if (self->paddings->len == 0 && !is_mov && !self->grafts)
        return TRUE;
    const int file = open(self->job->output, O_RDWR | O_CLOEXEC);
    const gboolean is_patched =
        file >= 0 && (!self->paddings->len || work_around_paddings(file, self->paddings)) &&
        (!is_mov || work_around_languages(file, self->format)) &&
        (!self->grafts || grafts_apply(self, file));
    return (file >= 0 && close(file) == 0 && is_patched) ||
           av_failure(error, FAILURE, AVERROR(errno), NULL);
}
