/* Sound is copied if the container holds it, and otherwise encoded again. It is decoded either way,
 * to find any damage. */
#include "io/video/tracks/audio.h"

#include <libavutil/intreadwrite.h>

#include "io/video/tracks/track.h"
#include "io/video/write/codecs.h"

enum {
    /* A decoder needs the sound just before a cut: a frame of AAC or MP3, or 80 ms of Opus. */
    PREROLL_MICROS = 100000,
    /* The first packets of a stream that was cut from another may depend on packets that are
     * gone. */
    UNCHECKED_PACKETS = 4,
};

static const char *const names[] = {AUDIO_CODEC_NAMES};
static const char *const encoders[AUDIO_COUNT] = {[AUDIO_AAC] = "aac",
                                                  [AUDIO_OPUS] = "libopus",
                                                  [AUDIO_FLAC] = "flac",
                                                  [AUDIO_PCM] = "pcm_s16le"};

/* Whether players accept this codec in this container. FFmpeg itself allows more. */
static gboolean holds(file_type container, enum AVCodecID codec)
{
    const char *name = avcodec_get_name(codec);
    switch (container) {
    case FILE_MP4:
        return is_listed(name, "aac,mp3,mp2,ac3,eac3,alac,opus,flac");
    case FILE_MOV:
        return is_listed(name,
                         "aac,mp3,ac3,eac3,alac,pcm_u8,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,"
                         "pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be,pcm_alaw,pcm_mulaw");
    case FILE_MKV:
        return is_listed(name, "aac,mp3,mp2,ac3,eac3,alac,opus,flac,vorbis,dts,truehd,wavpack,tta,"
                               "pcm_u8,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,"
                               "pcm_f32le,pcm_f64le");
    case FILE_WEBM:
        return is_listed(name, "opus,vorbis");
    default:
        return FALSE;
    }
}

static gboolean is_usable(audio_codec codec, file_type container)
{
    const AVCodec *encoder = avcodec_find_encoder_by_name(encoders[codec]);
    return encoder && holds(container, encoder->id);
}

static char *list_choices(file_type container)
{
    GString *list = g_string_new(NULL);
    for (audio_codec each = AUDIO_AAC; each < AUDIO_COUNT; each++)
        if (is_usable(each, container))
            g_string_append_printf(list, "%s, ", names[each]);
    return g_string_free(g_string_append(list, list->len ? "or none" : "none"), FALSE);
}

gboolean audio_check(audio_codec codec, file_type container, GError **error)
{
    g_autofree char *choices = list_choices(container);
    return codec <= AUDIO_NONE || is_usable(codec, container) ||
           FAIL(error, "%s %s; for %s, --audio-codec may be %s", names[codec],
                avcodec_find_encoder_by_name(encoders[codec]) ? "does not fit the container"
                                                              : "has no encoder in this FFmpeg",
                container_name(container), choices);
}

static AVRational sample_of(const track *self)
{
    return (AVRational){1, self->in->codecpar->sample_rate};
}

static gboolean check_decoding(track *self, int code, const AVPacket *packet, GError **error)
{
    const error_log logged = error_log_take(&self->log);
    if (code >= 0 || code == AVERROR(EAGAIN) || code == AVERROR_EOF || !packet ||
        self->decoded <= UNCHECKED_PACKETS)
        return TRUE;
    return FAIL(error, "the file is damaged: the sound of stream %d is missing at %.2f s (%s)",
                self->in->index, to_seconds(self->read_to - demuxer_start(self->file)),
                logged.has_error ? logged.message : av_err2str(code));
}

static gboolean send_packet(track *self, const AVPacket *packet, GError **error)
{
    self->decoded++;
    return check_decoding(self, avcodec_send_packet(self->decoder, packet), packet, error);
}

static int receive_frame(track *self, AVFrame *frame)
{
    const int code = avcodec_receive_frame(self->decoder, frame);
    return code >= 0 && frame->decode_error_flags && self->decoded > UNCHECKED_PACKETS
               ? AVERROR_INVALIDDATA
               : code;
}

static gboolean verify(track *self, const AVPacket *packet, GError **error)
{
    if (!send_packet(self, packet, error))
        return FALSE;
    g_autoptr(AVFrame) frame = av_frame_alloc();
    int code = 0;
    while ((code = receive_frame(self, frame)) >= 0) {
        const AVCodecParameters *stated = self->in->codecpar;
        /* In a transport stream each frame of AAC has a header. Elsewhere one serves them all. */
        if (demuxer_is(self->file, "mpegts") &&
            (frame->sample_rate != stated->sample_rate ||
             (stated->codec_id == AV_CODEC_ID_AAC &&
              frame->ch_layout.nb_channels != stated->ch_layout.nb_channels))) {
            self->result->needs->encodes_sound |= self->result->job->encoding.audio == AUDIO_AUTO;
            return FAIL(error, "the sound of stream %d changes its format, so it cannot be copied",
                        self->in->index);
        }
    }
    return check_decoding(self, code, packet, error);
}

/* Converts the packet's times to samples from the result's start. A packet within a tick of the
 * previous one's end follows it exactly, since Matroska's milliseconds would make them overlap. */
static void restamp(track *self, AVPacket *packet)
{
    const AVRational base = self->in->time_base, sample = sample_of(self);
    const int exact = av_get_audio_frame_duration2(self->in->codecpar, packet->size);
    const gint64 tick = av_rescale_q(1, base, sample),
                 stated = av_rescale_q(packet->duration, base, sample);
    const gint64 time = packet->pts == AV_NOPTS_VALUE ? self->next_time
                                                      : av_rescale_q(packet->pts, base, sample) -
                                                            from_micros(self->part.origin, sample);
    packet->duration = exact > 0 && (!stated || llabs(stated - exact) <= tick) ? exact : stated;
    const gint64 rounding = MIN(tick, sample.den / 1000 + 1);
    packet->pts = tick > 1 && llabs(time - self->next_time) <= rounding ? self->next_time : time;
    packet->dts = packet->pts = MAX(packet->pts, self->last_time + 1);
    self->next_time = packet->pts + packet->duration;
}

/* PCM can be cut anywhere. Other codecs are told how much of a packet to drop. */
static void trim(const track *self, AVPacket *packet, gint64 end)
{
    const AVCodecParameters *sound = self->in->codecpar;
    const int bytes =
        av_get_exact_bits_per_sample(sound->codec_id) / 8 * sound->ch_layout.nb_channels;
    const gint64 head = bytes ? CLAMP(-packet->pts, 0, packet->duration) : 0;
    const gint64 tail =
        packet->pts + packet->duration > end ? packet->pts + packet->duration - end : 0;
    uint8_t *skip = NULL;
    if (bytes && (head + tail) * bytes <= packet->size) {
        packet->data += head * bytes;
        packet->size -= (int)(head + tail) * bytes;
        packet->dts = packet->pts += head;
    } else if (tail && (skip = av_packet_new_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES,
                                                       SKIP_SAMPLES_BYTES))) {
        AV_WL32(skip + 4, tail);
    }
    packet->duration -= head + tail;
}

static gboolean copy_packet(track *self, AVPacket *packet, GError **error)
{
    if (!packet)
        return TRUE;
    restamp(self, packet);
    const AVRational sample = sample_of(self);
    const gint64 end = self->part.end == INT64_MAX
                           ? INT64_MAX
                           : from_micros(self->part.end - self->part.origin, sample);
    /* Drop packets outside the excerpt, and those that an edit list keeps only for decoding. */
    if (self->next_time < -from_micros(PREROLL_MICROS, sample) || packet->pts >= end ||
        (packet->flags & AV_PKT_FLAG_DISCARD && packet->pts >= 0))
        return TRUE;
    if (self->decoder && !verify(self, packet, error))
        return FALSE;
    self->last_time = packet->pts;
    trim(self, packet, end);
    return packet->size == 0 || muxer_write(self->result, self->out, packet, sample, error);
}

static gboolean encode(track *self, const AVFrame *frame, GError **error)
{
    g_autoptr(AVPacket) packet = av_packet_alloc();
    int code = avcodec_send_frame(self->encoder, frame);
    while (code >= 0 && (code = avcodec_receive_packet(self->encoder, packet)) >= 0) {
        /* FLAC's last packet is only its updated header, which has no time. */
        if (packet->pts == AV_NOPTS_VALUE)
            packet->pts = packet->dts = self->next_time;
        self->next_time = packet->pts + packet->duration;
        if (!muxer_write(self->result, self->out, packet, self->encoder->time_base, error))
            return FALSE;
    }
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ||
           av_failure(error, "its sound cannot be encoded", code, NULL);
}

/* The converter trims to the excerpt as it was, but that may have been cut since. */
static int samples_wanted(const track *self)
{
    const int held = av_audio_fifo_size(self->queue);
    if (!held || self->part.end == INT64_MAX)
        return held;
    const gint64 end = from_micros(self->part.end - self->part.origin, self->encoder->time_base);
    return (int)CLAMP(end - self->last_time, 0, held);
}

/* Encodes whole frames from the queue. It outlasts a change of converter, because only an encoder's
 * last frame may be short. */
static gboolean drain_queue(track *self, gboolean is_last, GError **error)
{
    const AVCodecContext *encoder = self->encoder;
    const int size = encoder->frame_size ? encoder->frame_size : 1024;
    for (int held; (held = samples_wanted(self)) >= (is_last ? 1 : size);) {
        g_autoptr(AVFrame) frame = av_frame_alloc();
        frame->format = encoder->sample_fmt;
        frame->sample_rate = encoder->sample_rate;
        frame->nb_samples = MIN(held, size);
        av_channel_layout_copy(&frame->ch_layout, &encoder->ch_layout);
        if (av_frame_get_buffer(frame, 0) < 0)
            return FAIL(error, "out of memory for its sound");
        av_audio_fifo_read(self->queue, (void **)frame->extended_data, frame->nb_samples);
        frame->pts = self->last_time;
        self->last_time += frame->nb_samples;
        if (!encode(self, frame, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean convert(track *self, AVFrame *decoded, GError **error)
{
    g_autoptr(AVFrame) frame = av_frame_alloc();
    g_autoptr(GError) failure = NULL;
    graph_push(&self->converter, decoded, &failure);
    while (!failure && graph_pull(&self->converter, frame, &failure)) {
        const AVRational base = self->encoder->time_base;
        if (self->last_time == NO_TIME)
            self->last_time = MAX(av_rescale_q(frame->pts, self->in->time_base, base) -
                                      from_micros(self->part.origin, base),
                                  0);
        av_audio_fifo_write(self->queue, (void **)frame->extended_data, frame->nb_samples);
        drain_queue(self, FALSE, &failure);
    }
    return pass_failure(error, &failure);
}

/* Gaps are filled with silence, so that what follows stays in sync. More channels than the encoder
 * has restart the job, since they would be mixed down. */
static gboolean open_converter(track *self, const AVFrame *like, GError **error)
{
    const AVCodecContext *encoder = self->encoder;
    if (like->ch_layout.nb_channels > encoder->ch_layout.nb_channels) {
        video_needs *needs = self->result->needs;
        const guint64 mask = av_channel_layout_subset(&like->ch_layout, G_MAXUINT64);
        if ((size_t)self->in->index < G_N_ELEMENTS(needs->speakers) && mask <= G_MAXUINT32)
            needs->speakers[self->in->index] = (guint32)mask;
        return FAIL(error, "the sound of stream %d goes from %d channels to %d", self->in->index,
                    encoder->ch_layout.nb_channels, like->ch_layout.nb_channels);
    }
    char layout[256];
    av_channel_layout_describe(&encoder->ch_layout, layout, sizeof(layout));
    g_autoptr(GString) filters = g_string_new(NULL);
    g_string_printf(filters,
                    ",aresample=%d:async=1:min_hard_comp=0.02,aformat=f=%s:cl='%s',"
                    "atrim=start=%" G_GINT64_FORMAT "us",
                    encoder->sample_rate, av_get_sample_fmt_name(encoder->sample_fmt), layout,
                    self->part.origin);
    if (self->part.end != INT64_MAX)
        g_string_append_printf(filters, ":end=%" G_GINT64_FORMAT "us", self->part.end);
    return graph_open(&self->converter, like, self->in->time_base, filters->str, error);
}

static void name_channels(AVChannelLayout *layout)
{
    if (layout->order != AV_CHANNEL_ORDER_NATIVE) {
        const int count = layout->nb_channels;
        av_channel_layout_uninit(layout);
        av_channel_layout_default(layout, count);
    }
}

static gboolean transcode_packet(track *self, AVPacket *packet, GError **error)
{
    if (!send_packet(self, packet, error))
        return FALSE;
    g_autoptr(AVFrame) frame = av_frame_alloc();
    int code = 0;
    while ((code = receive_frame(self, frame)) >= 0) {
        frame->pts = frame->best_effort_timestamp;
        name_channels(&frame->ch_layout);
#if LIBAVUTIL_VERSION_MAJOR < 58
        G_GNUC_BEGIN_IGNORE_DEPRECATIONS
        frame->channel_layout = 0; /* which would override ch_layout */
        G_GNUC_END_IGNORE_DEPRECATIONS
#endif
        if ((!graph_takes(&self->converter, frame) &&
             !(convert(self, NULL, error) && open_converter(self, frame, error))) ||
            !convert(self, frame, error))
            return FALSE;
    }
    return packet ? check_decoding(self, code, packet, error)
                  : convert(self, NULL, error) && drain_queue(self, TRUE, error) &&
                        encode(self, NULL, error);
}

static int closest_rate(const AVCodec *codec, int rate)
{
    int best = 0;
    for (const int *each = CODEC_SAMPLE_RATES(codec); each && *each; each++)
        if (!best || (best < rate ? *each > best : *each >= rate && *each < best))
            best = *each;
    return best ? best : rate;
}

/* Never mixes channels. Side speakers become back ones if there are none, since players know only
 * that form of 5.1. Opus stores a layout that it has no name for as plain channels. */
static void choose_layout(AVCodecContext *encoder, const AVChannelLayout *source)
{
    static const char *const of_opus = "mono,stereo,3.0,quad,5.0,5.1,6.1,7.1";
    const uint64_t sides = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT,
                   backs = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
    AVChannelLayout *layout = &encoder->ch_layout;
    av_channel_layout_copy(layout, source);
    name_channels(layout);
    const gboolean is_lossy =
        encoder->codec_id == AV_CODEC_ID_AAC || encoder->codec_id == AV_CODEC_ID_OPUS;
    if (layout->nb_channels <= 2)
        av_channel_layout_default(layout, layout->nb_channels);
    else if (is_lossy && layout->order == AV_CHANNEL_ORDER_NATIVE && layout->nb_channels <= 6 &&
             (layout->u.mask & (sides | backs)) == sides)
        layout->u.mask ^= sides | backs;
    char name[256];
    av_channel_layout_describe(layout, name, sizeof(name));
    if (encoder->codec_id == AV_CODEC_ID_OPUS && !is_listed(name, of_opus))
        av_opt_set_int(encoder, "mapping_family", 255, AV_OPT_SEARCH_CHILDREN);
}

static gboolean open_encoder(track *self, audio_codec wanted, GError **error)
{
    const AVCodecContext *decoder = self->decoder;
    const gboolean is_deep = av_get_bytes_per_sample(decoder->sample_fmt) > 2;
    /* PCM that nobody asked for must lose nothing. */
    const gboolean is_exact =
        wanted == AUDIO_PCM && self->result->job->encoding.audio == AUDIO_AUTO;
    const gboolean is_wide =
        is_exact && (decoder->bits_per_raw_sample > 24 || !decoder->bits_per_raw_sample);
    const gboolean is_float =
        is_exact && is_deep && av_get_packed_sample_fmt(decoder->sample_fmt) != AV_SAMPLE_FMT_S32;
    const AVCodec *codec =
        avcodec_find_encoder_by_name(wanted != AUDIO_PCM || !is_deep ? encoders[wanted]
                                     : is_float                      ? "pcm_f32le"
                                     : is_wide                       ? "pcm_s32le"
                                                                     : "pcm_s24le");
    if (!audio_check(wanted, self->result->job->container, error))
        return FALSE;
    AVCodecContext *encoder = self->encoder = avcodec_alloc_context3(codec);
    const video_needs *needs = &self->result->job->needs;
    AVChannelLayout widest = decoder->ch_layout;
    if ((size_t)self->in->index < G_N_ELEMENTS(needs->speakers) && needs->speakers[self->in->index])
        av_channel_layout_from_mask(&widest, needs->speakers[self->in->index]);
    const int channels = widest.nb_channels;
    choose_layout(encoder, &widest);
    encoder->sample_rate = closest_rate(codec, decoder->sample_rate);
    if (encoder->sample_rate < decoder->sample_rate)
        host_warn(self->result->job, "the %d Hz of stream %d become %d Hz in %s",
                  decoder->sample_rate, self->in->index, encoder->sample_rate, names[wanted]);
    encoder->time_base = (AVRational){1, encoder->sample_rate};
    encoder->sample_fmt = wanted == AUDIO_AAC                ? AV_SAMPLE_FMT_FLTP
                          : wanted == AUDIO_OPUS || is_float ? AV_SAMPLE_FMT_FLT
                          : is_deep                          ? AV_SAMPLE_FMT_S32
                                                             : AV_SAMPLE_FMT_S16;
    encoder->bits_per_raw_sample = wanted == AUDIO_FLAC && is_deep ? 24 : 0;
    encoder->bit_rate = (wanted == AUDIO_AAC ? 96000LL : 80000LL) * channels;
    av_opt_set(encoder, "aac_coder", "fast", AV_OPT_SEARCH_CHILDREN);
    if (!(self->out = muxer_add_encoder(self->result, encoder, error))) {
        g_prefix_error(error, "stream %d has %d channels; try another --audio-codec, since ",
                       self->in->index, channels);
        return FALSE;
    }
    self->queue = av_audio_fifo_alloc(encoder->sample_fmt, channels, 1);
    self->write = transcode_packet;
    return TRUE;
}

gboolean audio_open(track *self, GError **error)
{
    const video_job *job = self->result->job;
    const AVCodecParameters *sound = self->in->codecpar;
    /* Encode FLAC again to cut it exactly. Its packets are long, and nothing is lost. */
    const gboolean recuts = sound->codec_id == AV_CODEC_ID_FLAC && (job->start || job->duration) &&
                            holds(job->container, sound->codec_id) &&
                            job->encoding.audio == AUDIO_AUTO;
    const audio_codec wanted = recuts ? AUDIO_FLAC : job->encoding.audio;
    if (wanted == AUDIO_NONE)
        return TRUE;
    if (job->container == FILE_Y4M) {
        track_leave_out(self, "Y4M holds no sound");
        return TRUE;
    }
    const gboolean is_known = sound->sample_rate > 0 && sound->ch_layout.nb_channels > 0;
    self->decoder = is_known ? track_open_decoder(self) : NULL;
    self->last_time = NO_TIME;
    if (is_known && wanted <= AUDIO_COPY && !job->needs.encodes_sound &&
        holds(job->container, sound->codec_id)) {
        track_copy_stream(self);
        self->out->time_base = sample_of(self);
        self->next_time = -sound->initial_padding;
        self->write = copy_packet;
        return TRUE;
    }
    if (!self->decoder && wanted <= AUDIO_COPY && opaque_fits(self))
        return opaque_open(self, error);
    if (!self->decoder) {
        track_leave_out(self, "FFmpeg can neither decode it nor copy it to %s",
                        container_name(job->container));
        return TRUE;
    }
    g_autofree char *choices = list_choices(job->container);
    if (wanted == AUDIO_COPY)
        return FAIL(error, "%s cannot hold its %s sound as it is; --audio-codec may be %s",
                    container_name(job->container), avcodec_get_name(sound->codec_id), choices);
    const gboolean is_quicktime = muxer_is_quicktime(self->result);
    const AVCodecDescriptor *kind = avcodec_descriptor_get(sound->codec_id);
    const gboolean is_lossless =
        !wanted && kind &&
        (!(kind->props & AV_CODEC_PROP_LOSSY) || kind->id == AV_CODEC_ID_WAVPACK);
    if (is_lossless && (job->container == FILE_MOV || job->container == FILE_MKV))
        return open_encoder(self, AUDIO_PCM, error);
    if (is_lossless)
        host_warn(
            job, "%s cannot hold its %s sound, which becomes lossy %s; --audio-codec may be %s",
            container_name(job->container), kind->name, is_quicktime ? "AAC" : "Opus", choices);
    return open_encoder(self, wanted ? wanted : is_quicktime ? AUDIO_AAC : AUDIO_OPUS, error);
}
