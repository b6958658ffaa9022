#include "io/video/read/decoder.h"

#include "io/video/read/mdpm.h"
#include "io/video/write/track_keys.h"

static gboolean is_video(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

AVStream *main_stream(const demuxer *file)
{
    const AVFormatContext *format = file->format;
    if (file->job->only_stream)
        return format->streams[file->job->only_stream - 1];
    gint64 most_frames = 0, best_score = -1;
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (is_video(format->streams[i]))
            most_frames = MAX(most_frames, format->streams[i]->nb_frames);
    AVStream *best = NULL;
    for (unsigned i = 0; i < format->nb_streams; i++) {
        AVStream *stream = format->streams[i];
        const gint64 is_default = (stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
        const gint64 moves = !stream->nb_frames || stream->nb_frames > most_frames / 8;
        const gint64 score = moves << 62 | is_default << 61 |
                             (gint64)stream->codecpar->width * stream->codecpar->height;
        if (is_video(stream) && score > best_score) {
            best = stream;
            best_score = score;
        }
    }
    return best;
}

/* WebM's alpha is a second bitstream, which only libvpx reads. */
static const AVCodec *find_decoder(const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const AVDictionaryEntry *alpha = av_dict_get(stream->metadata, "alpha_mode", NULL, 0);
    if (alpha && *alpha->value == '1' && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
        return avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    return avcodec_find_decoder(id);
}

static gboolean open_file(decoder *self, GError **error)
{
    g_clear_pointer(&self->file, demuxer_free);
    if (!(self->file = demuxer_open(self->job, error)))
        return FALSE;
    const AVFormatContext *format = self->file->format;
    if (!(self->stream = self->choose(self->file)))
        return FAIL(error, "it has no video stream");
    track_keys_read(self->file, self->stream);
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (format->streams[i] != self->stream)
            demuxer_skip_stream(self->file, format->streams[i]);
    return TRUE;
}

static gboolean open_codec(decoder *self, GError **error)
{
    const AVCodecParameters *coded = self->stream->codecpar;
    const AVCodec *codec = find_decoder(self->stream);
    if (!codec)
        return FAIL(error, "FFmpeg has no decoder for its video, which is %s",
                    coded->codec_id ? avcodec_get_name(coded->codec_id)
                                    : av_fourcc2str(coded->codec_tag));
    if ((gint64)coded->width * coded->height > SPATE_MAX_PIXELS)
        return FAIL(error, "%dx%d is past the limit of %d pixels", coded->width, coded->height,
                    SPATE_MAX_PIXELS);
    avcodec_free_context(&self->codec);
    self->codec = avcodec_alloc_context3(codec);
    avcodec_parameters_to_context(self->codec, coded);
    self->codec->pkt_timebase = self->stream->time_base;
    self->codec->thread_count = 0;
    self->codec->max_pixels = SPATE_MAX_PIXELS;
    error_log_watch(&self->log, &self->codec->opaque);
    const int code = avcodec_open2(self->codec, codec, NULL);
    if (code < 0)
        return av_failure(error, "its video cannot be decoded", code, &self->log);
    error_log_take(&self->log);
    self->last_pts = self->next_pts = self->sent_to = AV_NOPTS_VALUE;
    self->has_key = FALSE;
    self->unusable = 0;
    return TRUE;
}

decoder *decoder_open(const video_job *job, stream_chooser *choose, GError **error)
{
    decoder *self = g_new0(decoder, 1);
    self->job = job;
    self->choose = choose;
    self->packet = av_packet_alloc();
    if (open_file(self, error))
        return self;
    decoder_free(self);
    return NULL;
}

void decoder_free(decoder *self)
{
    avcodec_free_context(&self->codec);
    error_log_forget(&self->log);
    av_packet_free(&self->packet);
    g_clear_pointer(&self->file, demuxer_free);
    g_free(self);
}

/* Sends the next packet and returns the codec's result. A demuxer failure sets the error
 * instead. */
static int send_next(decoder *self, GError **error)
{
    AVPacket *packet = self->packet;
    while (demuxer_read(self->file, packet, error)) {
        if (packet->stream_index != self->stream->index || packet->size == 0)
            continue;
        if (!self->has_key && packet->flags & AV_PKT_FLAG_KEY)
            self->has_camera_data = mdpm_read(self->file, self->stream, packet);
        /* Skip to a key frame, since a recorded broadcast starts anywhere. */
        if (!(self->has_key |= packet->flags & AV_PKT_FLAG_KEY)) {
            self->unusable++;
            continue;
        }
        self->sent_to = MAX(self->sent_to, MAX(packet->pts, packet->dts));
        return avcodec_send_packet(self->codec, packet);
    }
    return avcodec_send_packet(self->codec, NULL);
}

static void stamp(decoder *self, AVFrame *frame)
{
    const AVRational rate = av_guess_frame_rate(self->file->format, self->stream, frame);
    if (FRAME_DURATION(frame) <= 0)
        FRAME_DURATION(frame) =
            MAX(rate.num ? av_rescale_q(1, av_inv_q(rate), self->stream->time_base) : 0, 1);
    frame->pts = frame->best_effort_timestamp;
    if (self->last_pts == AV_NOPTS_VALUE)
        frame->pts = frame->pts == AV_NOPTS_VALUE ? 0 : frame->pts;
    else if (frame->pts == AV_NOPTS_VALUE)
        frame->pts = self->next_pts;
    else
        frame->pts = MAX(frame->pts, self->last_pts + 1);
    self->last_pts = frame->pts;
    self->next_pts = frame->pts + FRAME_DURATION(frame);
}

/* One step of decoding. Returns 0 with a frame, an error code or AVERROR(EAGAIN). */
static int decode(decoder *self, AVFrame *frame, GError **error)
{
    int code = avcodec_receive_frame(self->codec, frame);
    if (code == 0) {
        stamp(self, frame);
        return 0;
    }
    return code == AVERROR(EAGAIN) && (code = send_next(self, error)) >= 0 ? AVERROR(EAGAIN) : code;
}

/* Describes any sign of damage in the last step. */
static gboolean find_damage(decoder *self, int code, const AVFrame *frame, error_log *damage)
{
    *damage = error_log_take(&self->log);
    if (damage->has_error)
        return TRUE;
    g_strlcpy(damage->message, code == 0 ? "a frame is incomplete" : av_err2str(code),
              sizeof(damage->message));
    return code == 0 ? frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT
                     : code != AVERROR(EAGAIN) && code != AVERROR_EOF;
}

/* Decodes on to the next intact key frame. Fails unless the damage ends before the wanted part. */
static gboolean skip_damage(decoder *self, gint64 from, const char *cause, AVFrame *frame,
                            GError **error)
{
    const AVRational base = self->stream->time_base;
    gint64 spoilt_to = self->sent_to, to = AV_NOPTS_VALUE;
    g_autoptr(GError) of_file = NULL;
    for (int code = 0; code != AVERROR_EOF && !of_file && !self->job->host.interrupted();) {
        code = decode(self, frame, &of_file);
        if (find_damage(self, code, frame, &(error_log){0})) {
            spoilt_to = self->sent_to;
        } else if (code == 0 && frame_is_key(frame) && frame->pts > spoilt_to) {
            to = to_micros(frame->pts, base);
            break;
        }
    }
    if (to != AV_NOPTS_VALUE && to <= self->wanted_from)
        return TRUE;
    if (!pass_failure(error, &of_file))
        return FALSE;
    g_autofree char *span = demuxer_describe_span(
        self->file, from == AV_NOPTS_VALUE ? demuxer_start(self->file) : to_micros(from, base), to);
    return FAIL(error, "the file is damaged: frames %s are missing or corrupt (%s)", span, cause);
}

gboolean decoder_read(decoder *self, AVFrame *frame, GError **error)
{
    const gint64 from = self->next_pts;
    for (;;) {
        g_autoptr(GError) of_file = NULL;
        const int code = decode(self, frame, &of_file);
        error_log damage;
        if (!pass_failure(error, &of_file))
            return FALSE;
        if (find_damage(self, code, frame, &damage))
            return skip_damage(self, from, damage.message, frame, error);
        if (code != AVERROR(EAGAIN))
            return code == 0;
    }
}

gboolean decoder_start(decoder *self, gint64 time, AVFrame *frame, GError **error)
{
    self->wanted_from = time;
    /* Step back until a key frame is found, since some containers seek to the time itself. */
    gboolean has_moved = FALSE;
    for (gint64 back = 0; time - back > MAX(demuxer_start(self->file), 0);
         back = MAX(4 * back, AV_TIME_BASE)) {
        has_moved = self->file->file != stdin;
        if (!demuxer_seek(self->file, self->stream, time - back))
            break;
        g_autoptr(GError) failure = NULL;
        if (open_codec(self, &failure) && decoder_read(self, frame, &failure) &&
            to_micros(frame->pts, self->stream->time_base) <= time)
            return TRUE;
        if (!pass_failure(error, &failure))
            return FALSE;
    }
    if ((has_moved && !open_file(self, error)) || !open_codec(self, error))
        return FALSE;
    const gboolean has_frame = decoder_read(self, frame, error);
    if (has_frame && self->unusable)
        host_warn(self->job,
                  "its first %" G_GINT64_FORMAT " frames come before any key frame, and so cannot "
                  "be decoded",
                  self->unusable);
    return has_frame;
}
