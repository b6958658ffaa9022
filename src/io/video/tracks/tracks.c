#include "io/video/tracks/tracks.h"

#include "io/video/read/boxes.h"
#include "io/video/write/codecs.h"
#include "io/video/write/grafts.h"
#include "io/video/write/tags.h"

/* How far apart a container's streams may lie, and how long before a cut a subtitle may start. */
#define SEARCH_MICROS ((gint64)10 * AV_TIME_BASE)

struct tracks {
    demuxer *file;
    muxer *result;
    excerpt part;
    track *each; /* by the input's index */
    int count;
    AVPacket *packet;
    gboolean holds_packet, has_ended, has_written_covers;
    tracks *next;  /* reads the file of a further video */
    video_job job; /* of such a file */
};

void track_copy_stream(track *self)
{
    self->out = avformat_new_stream(self->result->format, NULL);
    avcodec_parameters_copy(self->out->codecpar, self->in->codecpar);
    self->out->codecpar->codec_tag = 0;
    self->out->time_base = self->in->time_base;
}

gboolean track_write_coded(track *self, AVPacket *packet, GError **error)
{
    const gint64 origin = from_micros(self->part.origin, self->in->time_base);
    if (!packet || self->read_to >= self->part.end ||
        (self->result->job->start > 0 && packet->pts + packet->duration < origin))
        return TRUE;
    if (self->shown_to && self->shown_to > packet->pts)
        packet->duration = MIN(packet->duration, self->shown_to - packet->pts);
    packet->pts -= origin;
    packet->dts -= packet->dts == AV_NOPTS_VALUE ? 0 : origin;
    return muxer_write(self->result, self->out, packet, self->in->time_base, error);
}

AVCodecContext *track_open_decoder(track *self)
{
    const AVCodec *codec = avcodec_find_decoder(self->in->codecpar->codec_id);
    g_autoptr(AVCodecContext) decoder = avcodec_alloc_context3(codec);
    avcodec_parameters_to_context(decoder, self->in->codecpar);
    decoder->pkt_timebase = self->in->time_base;
    error_log_watch(&self->log, &decoder->opaque);
    return codec && avcodec_open2(decoder, codec, NULL) >= 0 ? g_steal_pointer(&decoder) : NULL;
}

void track_leave_out(const track *self, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    g_autofree char *why = g_strdup_vprintf(reason, arguments);
    va_end(arguments);
    const AVCodecParameters *coded = self->in->codecpar;
    const char *type = self->in->disposition & AV_DISPOSITION_ATTACHED_PIC
                           ? "cover picture"
                           : av_get_media_type_string(coded->codec_type);
    const gboolean has_name = coded->codec_id && coded->codec_id != AV_CODEC_ID_BIN_DATA;
    host_warn(self->result->job, "stream %d, %s of type %s, is left out: %s", self->in->index,
              type ? type : "data",
              has_name || !coded->codec_tag ? avcodec_get_name(coded->codec_id)
                                            : av_fourcc2str(coded->codec_tag),
              why);
}

/* Matroska holds a cover as an attached file, and QuickTime as a tag. FFmpeg writes that only in an
 * MP4 with no free-form tags. */
static void attach(track *self)
{
    const file_type container = self->result->job->container;
    const AVPacket *cover = &self->in->attached_pic;
    const enum AVCodecID id = self->in->codecpar->codec_id;
    const gboolean is_usual = id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_PNG;
    const gboolean fits_tag =
        muxer_is_quicktime(self->result) && cover->size && (is_usual || id == AV_CODEC_ID_BMP);
    if (fits_tag && (container == FILE_MOV || self->result->has_free_tags)) {
        grafts_add_cover(self->result, id, cover);
        return;
    }
    if (container != FILE_MKV && !fits_tag) {
        track_leave_out(self, "%s cannot hold it", container_name(container));
        return;
    }
    track_copy_stream(self);
    AVCodecParameters *coded = self->out->codecpar;
    if (container == FILE_MKV && cover->size) {
        coded->codec_type = AVMEDIA_TYPE_ATTACHMENT;
        av_free(coded->extradata);
        coded->extradata = av_mallocz((size_t)cover->size + AV_INPUT_BUFFER_PADDING_SIZE);
        coded->extradata_size = cover->size;
        memcpy(coded->extradata, cover->data, (size_t)cover->size);
        const char *format = id == AV_CODEC_ID_MJPEG ? "jpg" : avcodec_get_name(id);
        av_dict_set(&self->out->metadata, "filename", av_asprintf("cover.%s", format),
                    AV_DICT_DONT_STRDUP_VAL);
        if (!is_usual)
            av_dict_set(&self->out->metadata, "mimetype", av_asprintf("image/%s", format),
                        AV_DICT_DONT_STRDUP_VAL);
    }
}

/* Whether it is a QuickTime timecode or chapter track, which is copied as tags or chapters. */
static gboolean is_carried_otherwise(const AVStream *stream)
{
    const guint32 tag = stream->codecpar->codec_tag;
    return tag == MKTAG('t', 'm', 'c', 'd') ||
           (stream->codecpar->codec_type == AVMEDIA_TYPE_DATA &&
            (tag == MKTAG('t', 'e', 'x', 't') || tag == MKTAG('t', 'x', '3', 'g')));
}

static gboolean data_open(track *self, GError **error)
{
    /* Streaming hints, MPEG-4's descriptors, GoPro's index for recovery, and dynamic HDR data. */
    static const char outdated[] = "rtp ,mp4s,fdsc,it35";
    const video_job *job = self->result->job;
    if (job->encoding.strips_metadata || is_carried_otherwise(self->in))
        return TRUE;
    if (is_listed(av_fourcc2str(self->in->codecpar->codec_tag), outdated))
        track_leave_out(self, "it describes the frames as they were encoded");
    else if (opaque_fits(self))
        return opaque_open(self, error);
    else
        track_leave_out(self, "FFmpeg cannot write it to %s", container_name(job->container));
    return TRUE;
}

static tracks *tracks_new(muxer *result, excerpt part)
{
    tracks *self = g_new(tracks, 1);
    *self =
        (tracks){.result = result, .part = part, .packet = av_packet_alloc(), .has_ended = TRUE};
    return self;
}

/* Gives the track the stream of the file that its frames were filtered into. */
static gboolean add_filtered(tracks *self, track *original, const further_video *filtered,
                             GError **error)
{
    static const enum AVPacketSideDataType kept[] = {AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
                                                     AV_PKT_DATA_CONTENT_LIGHT_LEVEL};
    const excerpt part = {MIN(self->part.origin - filtered->origin, 0), INT64_MAX};
    while (self->next)
        self = self->next;
    self = self->next = tracks_new(self->result, part);
    self->job = (video_job){self->result->job->host, filtered->path};
    if (!(self->file = demuxer_open(&self->job, error)))
        return FALSE;
    self->count = self->file->stream_count;
    self->has_ended = FALSE;
    track *one = self->each = g_new0(track, self->count);
    const AVStream *in = self->file->format->streams[0];
    *one = (track){self->file, self->result, in, .part = part, .write = track_write_coded};
    /* A last frame with no duration of its own must not make the clip longer. */
    const AVStream *old = original->in;
    if (old->duration > 0 && old->start_time != AV_NOPTS_VALUE && demuxer_is(original->file, "mov"))
        one->shown_to = from_micros(to_micros(old->start_time + old->duration, old->time_base) -
                                        filtered->origin + AV_TIME_BASE / 1000,
                                    in->time_base);
    track_copy_stream(one);
    AVStream *out = original->out = one->out;
    out->codecpar->codec_tag = muxer_is_quicktime(self->result) ? in->codecpar->codec_tag : 0;
    if (av_dict_get(in->metadata, "alpha_mode", NULL, 0))
        av_dict_set(&out->metadata, "alpha_mode", "1", 0);
    out->avg_frame_rate = in->avg_frame_rate;
    out->sample_aspect_ratio = in->sample_aspect_ratio;
    for (size_t i = 0, size = 0; i < G_N_ELEMENTS(kept); i++) {
        const uint8_t *data = stream_side_data(in, kept[i], &size);
        tags_add_side_data(out, kept[i], data, size);
    }
    return TRUE;
}

static gboolean further_open(tracks *all, track *self, GError **error)
{
    const video_job *job = self->result->job;
    for (guint i = 0; job->further && i < job->further->len; i++) {
        const further_video *filtered = &g_array_index(job->further, further_video, i);
        if (filtered->stream == self->in->index)
            return !filtered->path || add_filtered(all, self, filtered, error);
    }
    if (job->encoding.strips_metadata)
        return TRUE;
    if (job->container == FILE_Y4M) {
        track_leave_out(self, "Y4M holds one video");
    } else if (is_auxiliary(self->file, self->in)) {
        track_leave_out(self, "it is a map of the frames as they were");
    } else {
        self->result->needs->further = self->in->index + 1;
        return FAIL(error, "it has a further video");
    }
    return TRUE;
}

/* FFmpeg takes some of Matroska's pictures, such as WebP, for ordinary attached files. */
static gboolean is_cover(const AVStream *stream)
{
    const AVDictionaryEntry *type = av_dict_get(stream->metadata, "mimetype", NULL, 0);
    return stream->disposition & AV_DISPOSITION_ATTACHED_PIC ||
           (stream->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT && type &&
            g_str_has_prefix(type->value, "image/"));
}

static gboolean open_track(tracks *all, track *self, GError **error)
{
    const enum AVMediaType type = self->in->codecpar->codec_type;
    if (type == AVMEDIA_TYPE_AUDIO)
        return audio_open(self, error);
    if (type == AVMEDIA_TYPE_SUBTITLE)
        return subtitles_open(self, error);
    if (is_cover(self->in) && !self->result->keeps_covers)
        track_leave_out(self, "it could show what the filter hid");
    else if (is_cover(self->in) || type == AVMEDIA_TYPE_ATTACHMENT)
        attach(self);
    else if (type == AVMEDIA_TYPE_VIDEO)
        return further_open(all, self, error);
    else
        return data_open(self, error);
    return TRUE;
}

static gboolean open_all(tracks *self, int video, GError **error)
{
    if (!(self->file = demuxer_open(self->result->job, error)))
        return FALSE;
    const AVFormatContext *format = self->file->format;
    self->count = self->file->stream_count;
    self->each = g_new0(track, self->count);
    self->has_ended = TRUE;
    const AVStream *alpha = alpha_stream(self->file);
    for (int i = 0; i < self->count; i++) {
        track *one = &self->each[i];
        *one = (track){self->file, self->result, format->streams[i], .part = self->part};
        if (i != video && one->in != alpha && !open_track(self, one, error))
            return FALSE;
        if (one->out)
            tags_copy_stream(self->result, one->out, one->in);
        if (!one->write)
            demuxer_skip_stream(self->file, format->streams[i]);
        self->has_ended &= !one->write;
    }
    for (int i = 0; i < self->count; i++)
        if (self->each[i].is_opaque)
            opaque_link(&self->each[i], self->each, self->count, video);
    if (video < self->count && self->part.origin - SEARCH_MICROS > demuxer_start(self->file))
        demuxer_seek(self->file, format->streams[video], self->part.origin - SEARCH_MICROS);
    return TRUE;
}

tracks *tracks_open(const AVStream *video, const AVFormatContext *source, muxer *result,
                    excerpt part, GError **error)
{
    tracks *self = tracks_new(result, part);
    if (source->nb_streams == 1 || open_all(self, video->index, error))
        return self;
    tracks_free(self);
    return NULL;
}

static void free_one(tracks *self)
{
    for (int i = 0; i < self->count; i++) {
        track *one = &self->each[i];
        avcodec_free_context(&one->decoder);
        avcodec_free_context(&one->encoder);
        error_log_forget(&one->log);
        graph_clear(&one->converter);
        g_clear_pointer(&one->queue, av_audio_fifo_free);
    }
    g_free(self->each);
    av_packet_free(&self->packet);
    g_clear_pointer(&self->file, demuxer_free);
    g_free(self);
}

void tracks_free(tracks *self)
{
    for (tracks *next; self; self = next) {
        next = self->next;
        free_one(self);
    }
}

void tracks_cut(tracks *self, gint64 length)
{
    for (; self; self = self->next) {
        self->part.end = MIN(self->part.end, self->part.origin + length);
        for (int i = 0; i < self->count; i++)
            self->each[i].part.end = self->part.end;
    }
}

static gboolean write_covers(tracks *self, GError **error)
{
    self->has_written_covers = TRUE;
    for (int i = 0; i < self->count; i++) {
        const track *one = &self->each[i];
        if (!one->out || !(one->out->disposition & AV_DISPOSITION_ATTACHED_PIC))
            continue;
        g_autoptr(AVPacket) cover = av_packet_clone(&one->in->attached_pic);
        cover->pts = cover->dts = 0;
        if (!muxer_write(self->result, one->out, cover, one->out->time_base, error))
            return FALSE;
    }
    return TRUE;
}

/* Whether every stream but subtitles has passed the end of the excerpt. */
static gboolean is_done(const tracks *self, gint64 time)
{
    gboolean all_passed = TRUE;
    for (int i = 0; i < self->count; i++)
        all_passed &= !self->each[i].write || self->each[i].read_to >= self->part.end ||
                      self->each[i].in->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE;
    return time >= self->part.end && (all_passed || time - SEARCH_MICROS >= self->part.end);
}

static gboolean write_one(tracks *self, gint64 until, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!self->has_written_covers)
        write_covers(self, &failure);
    while (!self->has_ended && !failure) {
        AVPacket *packet = self->packet;
        if (self->result->job->host.interrupted())
            return FAIL(error, "interrupted");
        if (!self->holds_packet && !demuxer_read(self->file, packet, &failure)) {
            self->has_ended = TRUE;
            break;
        }
        track *one = &self->each[packet->stream_index];
        const gint64 stamp = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
        const gint64 time =
            stamp != AV_NOPTS_VALUE ? to_micros(stamp, one->in->time_base) : NO_TIME;
        if ((self->holds_packet = one->write && time - self->part.origin > until))
            break;
        const gboolean is_wanted = one->write && one->read_to < self->part.end;
        one->read_to = MAX(one->read_to, time);
        if (is_wanted)
            one->write(one, packet, &failure);
        self->has_ended = is_done(self, time);
    }
    return pass_failure(error, &failure);
}

gboolean tracks_write(tracks *self, gint64 until, GError **error)
{
    while (self && write_one(self, until, error))
        self = self->next;
    return !self;
}

gboolean tracks_finish(tracks *self, GError **error)
{
    gboolean is_whole = tracks_write(self, INT64_MAX, error);
    for (int i = 0; i < self->count && is_whole; i++)
        is_whole = !self->each[i].write || self->each[i].write(&self->each[i], NULL, error);
    return is_whole;
}
