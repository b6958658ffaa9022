/* Subtitles are copied if the container holds them, and text is otherwise converted. */
#include "io/video/tracks/track.h"
#include "io/video/write/codecs.h"

enum {
    MAX_TEXT_BYTES = 1 << 16,
};

static gboolean holds(const muxer *result, enum AVCodecID codec)
{
    static const char *const lists[] = {
        [FILE_MP4] = "mov_text,dvd_subtitle",
        [FILE_MOV] = "mov_text",
        [FILE_MKV] = "subrip,ass,webvtt,dvd_subtitle,dvb_subtitle,hdmv_pgs_subtitle",
        [FILE_WEBM] = "webvtt",
        [FILE_Y4M] = "",
    };
    return is_listed(avcodec_get_name(codec), lists[result->job->container]);
}

/* Moves the packet to the result's timeline. Returns FALSE if it lies outside the excerpt. */
static gboolean place(track *self, AVPacket *packet)
{
    const AVRational base = self->in->time_base;
    if (packet->pts == AV_NOPTS_VALUE)
        return FALSE;
    const gint64 origin = from_micros(self->part.origin, base);
    const gint64 last = self->part.end == INT64_MAX ? INT64_MAX : from_micros(self->part.end, base);
    const gint64 start = MAX(packet->pts, origin), end = MIN(packet->pts + packet->duration, last);
    if (end < start || (end == start && packet->duration))
        return FALSE;
    /* QuickTime's samples cannot start together. */
    const gint64 earliest = self->last_time + muxer_is_quicktime(self->result);
    packet->pts = packet->dts = self->last_time = MAX(start - origin, earliest);
    packet->duration = end - start;
    return TRUE;
}

static gboolean copy_packet(track *self, AVPacket *packet, GError **error)
{
    return !packet || !place(self, packet) ||
           muxer_write(self->result, self->out, packet, self->in->time_base, error);
}

void track_copy_timed(track *self)
{
    track_copy_stream(self);
    self->last_time = NO_TIME;
    self->write = copy_packet;
}

static gboolean convert_packet(track *self, AVPacket *packet, GError **error)
{
    if (!packet || !place(self, packet))
        return TRUE;
    AVSubtitle text = {0};
    int has_text = 0, size = 0;
    g_autoptr(AVPacket) converted = av_packet_alloc();
    int code = avcodec_decode_subtitle2(self->decoder, &text, &has_text, packet);
    if (code >= 0 && has_text && text.num_rects &&
        (code = av_new_packet(converted, MAX_TEXT_BYTES)) >= 0) {
        text.start_display_time = 0;
        code = size =
            avcodec_encode_subtitle(self->encoder, converted->data, MAX_TEXT_BYTES, &text);
    }
    avsubtitle_free(&text);
    if (code < 0)
        return av_failure(error, "a subtitle cannot be converted", code, &self->log);
    av_shrink_packet(converted, size);
    converted->pts = converted->dts = packet->pts;
    converted->duration = packet->duration;
    return size == 0 || muxer_write(self->result, self->out, converted, self->in->time_base, error);
}

gboolean subtitles_open(track *self, GError **error)
{
    const file_type container = self->result->job->container;
    const enum AVCodecID id = self->in->codecpar->codec_id;
    self->last_time = NO_TIME;
    if (holds(self->result, id)) {
        track_copy_timed(self);
        return TRUE;
    }
    const AVCodecDescriptor *kind = avcodec_descriptor_get(id);
    const AVCodec *codec = avcodec_find_encoder(container == FILE_MKV    ? AV_CODEC_ID_SUBRIP
                                                : container == FILE_WEBM ? AV_CODEC_ID_WEBVTT
                                                                         : AV_CODEC_ID_MOV_TEXT);
    if (container == FILE_Y4M || !kind || !(kind->props & AV_CODEC_PROP_TEXT_SUB) ||
        id == AV_CODEC_ID_EIA_608 || !codec || !(self->decoder = track_open_decoder(self))) {
        if (opaque_fits(self))
            return opaque_open(self, error);
        if (kind)
            track_leave_out(self, "%s cannot hold it", container_name(container));
        else
            track_leave_out(self, "FFmpeg does not know it");
        return TRUE;
    }
    self->encoder = avcodec_alloc_context3(codec);
    self->encoder->time_base = self->in->time_base;
    self->encoder->subtitle_header = (uint8_t *)av_strdup((char *)self->decoder->subtitle_header);
    self->encoder->subtitle_header_size = self->decoder->subtitle_header_size;
    self->write = convert_packet;
    return (self->out = muxer_add_encoder(self->result, self->encoder, error)) != NULL;
}
