#include "io/video/write/encoder.h"

#include "io/video/read/boxes.h"
#include "io/video/tracks/tracks.h"
#include "io/video/write/codecs.h"
#include "io/video/write/tags.h"
#include "io/video/write/track_keys.h"
#include "io/video/write/user_data.h"

/* Kept for each frame, because encoders drop durations and the last packet needs one. */
typedef struct timing {
    gint64 pts, duration;
} timing;

struct encoder {
    const video_job *job;
    frame_spec spec;
    AVCodecContext *codec;
    muxer *file;
    AVStream *stream;
    tracks *others;  /* or NULL */
    GArray *timings; /* of the frames in the codec */
    AVPacket *last;  /* held back, since it may have to last to the excerpt's end */
    const reader *source;
    gint64 frames, first_pts;
    gboolean has_warned_of_rate;
};

static const void *find_side_data(const reader *source, const AVFrame *original,
                                  enum AVFrameSideDataType in_frame,
                                  enum AVPacketSideDataType in_stream)
{
    /* It describes the input's curve. */
    if (source && source->first->color_trc != original->color_trc)
        return NULL;
    const AVFrameSideData *own = av_frame_get_side_data(original, in_frame);
    return own                       ? own->data
           : source && source->video ? stream_side_data(source->video->stream, in_stream, NULL)
                                     : NULL;
}

static video_traits traits_of(const reader *source, const AVFrame *original, const frame_spec *spec)
{
    /* Prefer the input's format, because the filter may have been given more depth or chroma than
     * that. Use the filter's only if it has alpha, or has lost or gained colour. */
    const enum AVPixelFormat filtered = spec->sampled.format, own = sampling_of(original).format;
    const gboolean is_grey = av_pix_fmt_desc_get(filtered)->nb_components == 1;
    const gboolean is_own = (format_is_yuv(own) && !is_grey && !spec->has_alpha) || filtered == own;
    return (video_traits){
        is_own ? own : filtered,
        spec->has_alpha,
        frame_is_hdr(original),
        find_side_data(source, original, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                       AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
        find_side_data(source, original, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
                       AV_PKT_DATA_CONTENT_LIGHT_LEVEL),
    };
}

static void warn_of_losses(const video_job *job, const codec_choice *choice,
                           const video_traits *traits, const AVFrame *original,
                           const frame_spec *spec)
{
    const int depth = format_depth(original->format);
    if (depth > 8 && format_depth(choice->format) == 8)
        host_warn(job, "its %d bits become 8 in %s; --codec chooses one that keeps more", depth,
                  choice->name);
    if (spec->is_interlaced && !choice->holds_fields)
        host_warn(job, "it is deinterlaced, since %s holds no fields", choice->name);
    if (traits->is_hdr && job->container == FILE_Y4M)
        host_warn(job, "Y4M cannot say that it is HDR");
    if (av_frame_get_side_data(original, AV_FRAME_DATA_DYNAMIC_HDR_PLUS))
        host_warn(job, "its HDR10+ data is left out, since it describes the frames as they were");
}

static void fit_spec(const video_job *job, const codec_choice *choice, const AVFrame *original,
                     frame_spec *spec)
{
    spec->sampled = sampling_for(choice->format, original);
    if (format_is_yuv(choice->format) && !choice->keeps_range)
        spec->sampled.range = AVCOL_RANGE_MPEG;
    if (format_is_yuv(choice->format) && choice->needs_bt601)
        spec->sampled.matrix = AVCOL_SPC_BT470BG;
    spec->has_alpha = format_has_alpha(choice->format);
    spec->is_interlaced &= choice->holds_fields;

    const int rows = spec->is_interlaced ? 4 : 2;
    if (choice->needs_even_size && (spec->width % 2 || spec->height % rows)) {
        host_warn(job, "%s cannot be %dx%d at 4:2:0, so its edge is repeated to make it %dx%d",
                  choice->name, spec->width, spec->height, FFALIGN(spec->width, 2),
                  FFALIGN(spec->height, rows));
        spec->width = FFALIGN(spec->width, 2);
        spec->height = FFALIGN(spec->height, rows);
    }
}

static void describe(AVCodecContext *codec, const frame_spec *spec, const AVFrame *original)
{
    codec->time_base = spec->time_base;
    codec->framerate = spec->rate;
    codec->sample_aspect_ratio = spec->aspect;
    codec->color_primaries =
        original->color_primaries ? original->color_primaries : AVCOL_PRI_UNSPECIFIED;
    codec->color_trc = original->color_trc ? original->color_trc : AVCOL_TRC_UNSPECIFIED;
    codec->color_range = spec->sampled.range;
    /* Leave the matrix unspecified if it was, so that players guess as they did before. */
    const gboolean is_yuv = format_is_yuv(codec->pix_fmt);
    const gboolean had_none =
        format_is_yuv(original->format) && sampling_of(original).matrix != original->colorspace;
    codec->colorspace = is_yuv && had_none ? AVCOL_SPC_UNSPECIFIED : spec->sampled.matrix;
    if (is_yuv && sampling_of(original).format == codec->pix_fmt)
        codec->chroma_sample_location = original->chroma_location;
    codec->field_order = !spec->is_interlaced ? AV_FIELD_PROGRESSIVE
                         : spec->is_top_first ? AV_FIELD_TT
                                              : AV_FIELD_BB;
    if (spec->is_interlaced)
        codec->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
}

static gboolean add_stream(encoder *self, const video_traits *traits, GError **error)
{
    AVStream *stream = self->stream = muxer_add_encoder(self->file, self->codec, error);
    if (!stream)
        return FALSE;
    stream->avg_frame_rate = self->spec.rate;
    stream->sample_aspect_ratio = self->spec.aspect;
    stream->disposition = AV_DISPOSITION_DEFAULT;
    if (self->job->container == FILE_Y4M)
        stream->time_base = av_inv_q(self->spec.rate);
    /* Apple's players take HEVC only under this tag. */
    if (self->codec->codec_id == AV_CODEC_ID_HEVC && muxer_is_quicktime(self->file))
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    tags_add_side_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, traits->display,
                       sizeof(*traits->display));
    tags_add_side_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, traits->light,
                       sizeof(*traits->light));
    return TRUE;
}

static gboolean carry_over(encoder *self, const reader *source, GError **error)
{
    if (self->job->tags)
        tags_add_to_file(self->file, self->job->tags);
    if (!source)
        return TRUE;
    const AVFormatContext *format = source->video->file->format;
    const excerpt part = {to_micros(source->origin, source->time_base), source->end};
    if (has_further_layers(source->video->file, source->video->stream) &&
        !self->job->encoding.strips_metadata)
        return FAIL(error, "it has a second layer, such as a spatial video's other eye, which is "
                           "not decoded; --strip-metadata lets it go");
    tags_copy_stream(self->file, self->stream, source->video->stream);
    if (self->job->only_stream)
        return TRUE;
    track_keys_copy(self->file, self->stream, source->video->file, source->video->stream);
    tags_copy_file(self->file, self->stream, format, part, self->job->start > 0);
    user_data_copy(self->file, source->video->file);
    if (source->video->has_camera_data && !self->job->encoding.strips_metadata)
        host_warn(self->job, "of the camera's data within its frames, all but the date and "
                             "timecode is left out, such as the exposure and any place");
    self->file->keeps_covers = source->info.width <= self->job->max_unhidden.width &&
                               source->info.height <= self->job->max_unhidden.height;
    return (self->others = tracks_open(source->video->stream, format, self->file, part, error)) !=
           NULL;
}

encoder *encoder_open(const video_job *job, const reader *source, const AVFrame *original,
                      frame_spec *spec, video_result *result, GError **error)
{
    const video_traits traits = traits_of(source, original, spec);
    const codec_choice choice = codec_choose(&job->encoding, job->container, &traits);
    result->codec = choice.name;
    warn_of_losses(job, &choice, &traits, original, spec);
    fit_spec(job, &choice, original, spec);

    encoder *self = g_new(encoder, 1);
    *self = (encoder){job, *spec, .source = source,
                      .timings = g_array_new(FALSE, FALSE, sizeof(timing))};
    self->codec = codec_create(&choice, &job->encoding, &traits, spec->width, spec->height, error);
    if (self->codec)
        describe(self->codec, spec, original);
    const reader *companion = source && source->video ? source : job->companion;
    if (self->codec && (self->file = muxer_open(job, &result->needs, error)) &&
        add_stream(self, &traits, error) && carry_over(self, companion, error) &&
        muxer_start(self->file, error))
        return self;
    encoder_free(self);
    return NULL;
}

/* SVT-AV1 never returns from closing if it was given no frame. */
static void work_around_closing(AVCodecContext *codec)
{
    g_autoptr(AVFrame) blank = av_frame_alloc();
    blank->format = codec->pix_fmt, blank->width = codec->width, blank->height = codec->height;
    blank->pts = 0;
    if (av_frame_get_buffer(blank, 0) < 0)
        return;
    memset(blank->buf[0]->data, 0, blank->buf[0]->size);
    avcodec_send_frame(codec, blank);
}

void encoder_free(encoder *self)
{
    if (self->stream && self->frames == 0 && self->codec->codec_id == AV_CODEC_ID_AV1)
        work_around_closing(self->codec);
    avcodec_free_context(&self->codec);
    g_clear_pointer(&self->others, tracks_free);
    g_clear_pointer(&self->file, muxer_free);
    av_packet_free(&self->last);
    g_array_unref(self->timings);
    g_free(self);
}

static gboolean write_last(encoder *self, GError **error)
{
    g_autoptr(AVPacket) packet = g_steal_pointer(&self->last);
    const AVRational base = self->codec->time_base;
    return (!self->others || tracks_write(self->others, to_micros(packet->dts, base), error)) &&
           muxer_write(self->file, self->stream, packet, base, error);
}

static gboolean embed_captions(encoder *self, AVPacket *packet, GError **error)
{
    const gint64 time = to_micros(packet->pts, self->codec->time_base);
    return !self->source ||
           captions_embed(self->source->captions, time, self->codec->codec_id, packet) ||
           self->job->encoding.strips_metadata ||
           FAIL(error, "it has closed captions, which only --codec h264 and hevc hold; "
                       "--strip-metadata lets them go");
}

static gboolean write_packet(encoder *self, AVPacket *packet, GError **error)
{
    for (guint i = 0; i < self->timings->len; i++) {
        if (g_array_index(self->timings, timing, i).pts == packet->pts) {
            packet->duration = g_array_index(self->timings, timing, i).duration;
            g_array_remove_index(self->timings, i);
            break;
        }
    }
    if (!embed_captions(self, packet, error))
        return FALSE;
    const gboolean is_written = !self->last || write_last(self, error);
    self->last = av_packet_clone(packet);
    return is_written;
}

static gboolean encode(encoder *self, const AVFrame *frame, GError **error)
{
    g_autoptr(AVPacket) packet = av_packet_alloc();
    int code = avcodec_send_frame(self->codec, frame);
    while (code >= 0 && (code = avcodec_receive_packet(self->codec, packet)) >= 0)
        if (!write_packet(self, packet, error))
            return FALSE;
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ||
           av_failure(error, "a frame cannot be encoded", code, &self->file->log);
}

/* Repeats the last column and the last rows of a planar frame. */
static AVFrame *pad(const AVFrame *frame, int width, int height)
{
    g_autoptr(AVFrame) padded = av_frame_alloc();
    padded->format = frame->format;
    padded->width = width;
    padded->height = height;
    if (av_frame_get_buffer(padded, 0) < 0 || av_frame_copy_props(padded, frame) < 0)
        return NULL;
    const size_t sample = format_depth(frame->format) > 8 ? 2 : 1;
    for (int plane = 0; plane < 3; plane++) {
        const int halved = plane > 0, rows = AV_CEIL_RSHIFT(frame->height, halved);
        const size_t bytes = (size_t)AV_CEIL_RSHIFT(frame->width, halved) * sample;
        for (ptrdiff_t y = 0; y < height >> halved; y++) {
            uint8_t *row = padded->data[plane] + y * padded->linesize[plane];
            memcpy(row, frame->data[plane] + MIN(y, rows - 1) * frame->linesize[plane], bytes);
            if (bytes < (size_t)(width >> halved) * sample)
                memcpy(row + bytes, row + bytes - sample, sample);
        }
    }
    return g_steal_pointer(&padded);
}

/* Spaces the frames evenly, because Y4M has a rate but no timestamps. */
static void stamp_evenly(encoder *self, AVFrame *frame)
{
    const AVRational base = self->spec.time_base, period = av_inv_q(self->spec.rate);
    if (self->frames == 0)
        self->first_pts = frame->pts;
    if (av_rescale_q(frame->pts - self->first_pts, base, period) != self->frames &&
        !self->has_warned_of_rate) {
        host_warn(self->job, "its frame rate varies, which Y4M cannot hold");
        self->has_warned_of_rate = TRUE;
    }
    frame->pts = av_rescale_q(self->frames, period, base);
}

gboolean encoder_write(encoder *self, AVFrame *frame, GError **error)
{
    const AVCodecContext *codec = self->codec;
    if (self->job->container == FILE_Y4M)
        stamp_evenly(self, frame);
    self->frames++;
    g_array_append_vals(self->timings, &(timing){frame->pts, FRAME_DURATION(frame)}, 1);
    frame->colorspace = codec->colorspace;
    frame->color_range = codec->color_range;
    frame->color_primaries = codec->color_primaries;
    frame->color_trc = codec->color_trc;
    frame->sample_aspect_ratio = codec->sample_aspect_ratio;
    frame_set_fields(frame, (field_order){self->spec.is_interlaced, self->spec.is_top_first});
    if (frame->width == codec->width && frame->height == codec->height)
        return encode(self, frame, error);
    g_autoptr(AVFrame) padded = pad(frame, codec->width, codec->height);
    return padded ? encode(self, padded, error) : FAIL(error, "out of memory for a frame");
}

gboolean encoder_finish(encoder *self, GError **error)
{
    if (!encode(self, NULL, error))
        return FALSE;
    const reader *source = self->source;
    if (self->last && source && source->is_cut_at_end) {
        const gint64 length = source->end - to_micros(source->origin, source->time_base);
        const gint64 left = length - to_micros(self->last->pts, self->codec->time_base);
        if (left > HOLD_MICROS)
            self->last->duration = from_micros(left, self->codec->time_base);
    }
    if (self->last && self->others && self->job->ends_with_frames)
        tracks_cut(self->others,
                   to_micros(self->last->pts + self->last->duration, self->codec->time_base));
    return (!self->last || write_last(self, error)) &&
           (!self->others || tracks_finish(self->others, error)) && muxer_finish(self->file, error);
}
