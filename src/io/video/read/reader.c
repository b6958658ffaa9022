#include "io/video/read/reader.h"

#include <libavutil/display.h>

#include "io/video/packed.h"
#include "io/video/read/boxes.h"
#include "io/video/write/codecs.h"

static gboolean read_picture(reader *self, GError **error)
{
    const video_host *host = &self->job->host;
    video_picture given = {0};
    gint64 ticks = 0;
    if (!host->read_picture(host->data, &given, &ticks, error))
        return FALSE;
    if (!frame_from_image(self->decoded, &given.image))
        return FAIL(error, "out of memory for %dx%d pixels", given.image.width, given.image.height);
    self->decoded->sample_aspect_ratio =
        (AVRational){given.pixel_width, MAX(given.pixel_height, 1)};
    self->decoded->pts = self->next_picture;
    self->next_picture += FRAME_DURATION(self->decoded) = MAX(ticks, 1);
    return TRUE;
}

static gboolean read_any(reader *self, GError **error)
{
    if (self->job->host.interrupted())
        return FAIL(error, "interrupted");
    if (self->following) {
        av_frame_free(&self->decoded);
        self->decoded = g_steal_pointer(&self->following);
        return TRUE;
    }
    if (!self->video)
        return read_picture(self, error);
    return decoder_read(self->video, self->decoded, error) &&
           alpha_track_merge(&self->alpha, self->decoded, self->time_base, error);
}

/* Compares with some slack, because containers round their times. */
static gboolean is_before(const reader *self, gint64 time)
{
    const gint64 slack = MIN(to_micros(1, self->time_base) / 2, AV_TIME_BASE / 1000) + 1;
    return to_micros(self->decoded->pts, self->time_base) + slack < time;
}

static gboolean find_first(reader *self, GError **error)
{
    const video_job *job = self->job;
    /* Clamp at 0: sound may start earlier, but that is only a codec's delay. */
    const gint64 zero = self->video ? MAX(demuxer_start(self->video->file), 0) : 0;
    const gint64 start = job->start > 0 ? zero + llround(job->start * AV_TIME_BASE) : INT64_MIN / 2;
    self->end =
        job->duration > 0 ? MAX(start, zero) + llround(job->duration * AV_TIME_BASE) : INT64_MAX;
    g_autoptr(GError) failure = NULL;
    gboolean has_frame =
        self->video ? decoder_start(self->video, start, self->decoded, &failure) &&
                          alpha_track_merge(&self->alpha, self->decoded, self->time_base, &failure)
                    : read_picture(self, &failure);
    const gboolean has_any = has_frame;
    g_autoptr(AVFrame) showing = av_frame_alloc();
    while (has_frame && is_before(self, start)) {
        av_frame_unref(showing);
        av_frame_move_ref(showing, self->decoded);
        has_frame = read_any(self, &failure);
    }
    const gint64 cut = from_micros(MAX(start, 0), self->time_base);
    const gint64 next = has_frame ? self->decoded->pts : showing->pts + FRAME_DURATION(showing);
    const gboolean is_far =
        job->start > 0 && has_any && to_micros(next, self->time_base) > start + HOLD_MICROS;
    if (is_far && showing->buf[0]) {
        self->following = has_frame ? av_frame_clone(self->decoded) : NULL;
        av_frame_unref(self->decoded);
        av_frame_move_ref(self->decoded, showing);
        self->decoded->pts = cut;
        FRAME_DURATION(self->decoded) = next - cut;
        has_frame = TRUE;
    }
    if (!pass_failure(error, &failure))
        return FALSE;
    self->result->is_empty = !has_frame || !is_before(self, self->end);
    if (!has_frame)
        return has_any ? FAIL(error, "it has no frame from --start on")
                       : FAIL(error, "it has no frame that can be decoded");
    if (!is_before(self, self->end))
        return FAIL(error, "it has no frame within --duration");

    const gint64 first = self->decoded->pts;
    const gint64 origin = self->video ? from_micros(self->video->file->origin, self->time_base) : 0;
    self->origin = is_far ? cut : job->start > 0 ? first : MIN(origin, first);
    self->result->origin = to_micros(self->origin, self->time_base);
    self->holds_frame = TRUE;
    return TRUE;
}

/* Chooses the filters that apply the display matrix, by the signs of its four rotation terms. A
 * slanted frame is rotated within its own size, as FFmpeg does. */
static void choose_turn(reader *self)
{
    const AVFrameSideData *own = av_frame_get_side_data(self->first, AV_FRAME_DATA_DISPLAYMATRIX);
    const int32_t *matrix = own ? (const int32_t *)own->data
                                : (const int32_t *)stream_side_data(
                                      self->video->stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
    int32_t of_heif[9];
    if (read_heif_turn(self->video->file, self->video->stream, of_heif))
        matrix = of_heif;
    if (!matrix)
        return;
    static const char *const turns[2][2][2] = {
        {{"", ",vflip"}, {",hflip", ",hflip,vflip"}},
        {{",transpose=cclock_flip", ",transpose=clock"},
         {",transpose=cclock", ",transpose=clock_flip"}},
    };
    const double angle = av_display_rotation_get(matrix);
    if (fabs(remainder(angle, 90)) > 1) {
        g_snprintf(self->turn, sizeof(self->turn), ",rotate=%ld*PI/180", lround(-angle));
        return;
    }
    self->is_transposed = llabs(matrix[1]) > llabs(matrix[0]);
    g_strlcpy(self->turn,
              self->is_transposed ? turns[1][matrix[1] < 0][matrix[3] < 0]
                                  : turns[0][matrix[0] < 0][matrix[4] < 0],
              sizeof(self->turn));
}

static void read_geometry(reader *self)
{
    const demuxer *file = self->video->file;
    AVStream *stream = self->video->stream;
    self->rate = av_guess_frame_rate(file->format, stream, self->first);
    self->crop = crop_of(file, stream);
    choose_turn(self);
    self->aspect = self->crop.aspect.num
                       ? self->crop.aspect
                       : av_guess_sample_aspect_ratio(file->format, stream, self->first);
    if (self->is_transposed && self->aspect.num)
        self->aspect = av_inv_q(self->aspect);

    /* Trust the container's field order, since not every codec flags its frames. */
    const enum AVFieldOrder order = stream->codecpar->field_order;
    if (!self->is_interlaced && order > AV_FIELD_PROGRESSIVE &&
        stream->codecpar->codec_id != AV_CODEC_ID_MPEG2VIDEO) {
        self->is_interlaced = TRUE;
        self->is_top_first = order == AV_FIELD_TT || order == AV_FIELD_TB;
    }
}

/* The pixel aspect relative to the first frame's, which changes in broadcasts. Tiny changes are
 * only rounding. */
static double stretch_of(const reader *self, const AVFrame *frame)
{
    const AVRational own = frame->sample_aspect_ratio;
    /* With no aspect from the first frame or from the container, the result's pixels are square. */
    const AVRational first =
        self->aspect.num ? self->first->sample_aspect_ratio : (AVRational){1, 1};
    const double stretch = own.num && first.num ? av_q2d(own) / av_q2d(first) : 1;
    return fabs(stretch - 1) < 0.03 ? 1 : CLAMP(stretch, 0.25, 4);
}

/* The size after cropping and turning, in pixels of the first frame's shape. */
static void upright_size(const reader *self, const AVFrame *frame, int *width, int *height)
{
    const int across =
        (int)lround((frame->width - self->crop.left - self->crop.right) * stretch_of(self, frame));
    const int down = frame->height - self->crop.top - self->crop.bottom;
    *width = self->is_transposed ? down : across;
    *height = self->is_transposed ? across : down;
}

/* Fields cannot be turned or scaled as whole frames are. */
static gboolean keeps_fields(const reader *self)
{
    return !*self->turn && self->crop.top % 4 == 0 && !self->job->needs.width &&
           !self->job->moves_pixels && !self->job->gives_arrays;
}

/* Whether to carry alpha. Pictures and palettes have it whether or not they use it. An opaque first
 * frame is trusted only if alpha would change the result's codec and the job can restart. */
static gboolean expects_alpha(const reader *self)
{
    const video_job *job = self->job;
    const enum AVPixelFormat format = self->first->format;
    if (!format_has_alpha(format))
        return FALSE;
    return job->needs.has_alpha || job->encoding.codec >= CODEC_PRORES4444 ||
           (job->output &&
            (job->is_streamed || !codec_holds_alpha(&job->encoding, job->container))) ||
           (self->video && !demuxer_is(self->video->file, "gif") && format != AV_PIX_FMT_PAL8) ||
           frame_is_transparent(self->decoded);
}

/* The writer takes AYUV back to progressive 4:2:0. A filter that moves pixels gets RGB, since it
 * may leave transparent ones whose chroma would spread. */
static gboolean suits_ayuv(const reader *self, const GstCaps *accepted)
{
    g_autoptr(GstCaps) ayuv = gst_video_make_raw_caps(&(GstVideoFormat){GST_VIDEO_FORMAT_AYUV}, 1);
    return self->first->format == AV_PIX_FMT_YUVA420P && !self->is_interlaced &&
           !self->job->moves_pixels && !self->job->conversion.sets_format &&
           gst_caps_can_intersect(accepted, ayuv);
}

static gboolean choose_format(reader *self, const GstCaps *accepted, gboolean keeps_chroma,
                              GError **error)
{
    const AVFrame *first = self->first;
    const sampling own = sampling_of(first);
    if (own.matrix == AVCOL_SPC_YCGCO || own.matrix > AVCOL_SPC_BT2020_NCL)
        return FAIL(error, "its colour matrix is %s, which is not supported",
                    av_color_space_name(own.matrix));
    self->has_alpha = expects_alpha(self);
    const gboolean is_deep = format_depth(first->format) > 8;
    enum AVPixelFormat format = closest_format(accepted,
                                               first->format != AV_PIX_FMT_PAL8 ? first->format
                                               : self->has_alpha                ? AV_PIX_FMT_RGBA
                                                                                : AV_PIX_FMT_RGB24,
                                               self->has_alpha);
    /* Stay in YUV, since going through RGB would be slower and gain nothing. */
    if (format != AV_PIX_FMT_NONE && format_is_yuv(own.format) && !format_is_yuv(format) &&
        !keeps_chroma && !self->has_alpha)
        format = closest_format(accepted, is_deep ? AV_PIX_FMT_P010LE : AV_PIX_FMT_YUV420P, FALSE);
    if (format == AV_PIX_FMT_NONE)
        return FAIL(error, "the chain does not take raw video");
    /* An encoder of pictures would rather have RGB than lose bits. */
    if (self->job->coder && format_depth(format) < format_depth(first->format))
        format = AV_PIX_FMT_RGBA64LE;
    self->stored = gst_format_of(format);
    if (!format_is_yuv(format) && !keeps_chroma && suits_ayuv(self, accepted))
        self->stored = GST_VIDEO_FORMAT_AYUV;
    if (self->stored == GST_VIDEO_FORMAT_AYUV ||
        (format == AV_PIX_FMT_RGBA64LE && packs_to_rgba64(own.format)))
        format = own.format;
    self->sampled = sampling_for(format, first);
    /* The result will be in limited range, and one conversion can do both. */
    if (!keeps_chroma && format != own.format && format_is_yuv(format))
        self->sampled.range = AVCOL_RANGE_MPEG;
    return TRUE;
}

static gboolean describe_frames(reader *self, GError **error)
{
    upright_size(self, self->first, &self->width, &self->height);
    if (self->job->needs.width) {
        self->width = self->job->needs.width;
        self->height = self->job->needs.height;
    }
    if (self->is_interlaced && !keeps_fields(self))
        host_warn(self->job, "it is deinterlaced, since %s",
                  self->job->coder ? "a picture holds no fields"
                  : self->job->gives_arrays
                      ? "an array holds no fields"
                      : "its fields cannot be turned, cropped or scaled as it needs");
    AVFrame like = *self->first;
    like.width = self->width;
    like.height = self->height;
    frame_set_fields(&like,
                     (field_order){self->is_interlaced && keeps_fields(self), self->is_top_first});
    self->info = video_info_of(&like, self->stored, self->sampled);
    self->info.fps_n = self->rate.num;
    self->info.fps_d = MAX(self->rate.den, 1);
    if (self->aspect.num > 0) {
        self->info.par_n = self->aspect.num;
        self->info.par_d = self->aspect.den;
    }

    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&self->info);
    self->pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(self->pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)self->info.size, 0, 0);
    return (gst_buffer_pool_set_config(self->pool, config) &&
            gst_buffer_pool_set_active(self->pool, TRUE)) ||
           FAIL(error, "out of memory for frames of %dx%d", self->width, self->height);
}

static gboolean open_source(reader *self, GError **error)
{
    const video_job *job = self->job;
    if (job->input && (!(self->video = decoder_open(job, main_stream, error)) ||
                       !alpha_track_open(&self->alpha, self->video, error)))
        return FALSE;
    self->time_base = self->video ? self->video->stream->time_base
                                  : (AVRational){job->per_seconds, job->ticks_per_second};
    if (!find_first(self, error))
        return FALSE;
    self->first = av_frame_clone(self->decoded);
    if (job->needs.widens_format)
        self->first->format = job->needs.format;
    self->is_interlaced = frame_fields(self->first).is_interlaced;
    self->is_top_first = frame_fields(self->first).is_top_first;
    self->aspect = self->first->sample_aspect_ratio;
    if (self->video)
        read_geometry(self);
    else
        self->rate = av_div_q(av_inv_q(self->time_base),
                              (AVRational){(int)MIN(FRAME_DURATION(self->first), G_MAXINT), 1});
    return TRUE;
}

reader *reader_open(const video_job *job, const GstCaps *accepted, gboolean keeps_chroma,
                    video_result *result, GError **error)
{
    reader *self = g_new(reader, 1);
    *self = (reader){.job = job,
                     .result = result,
                     .captions = captions_new(),
                     .decoded = av_frame_alloc(),
                     .converted = av_frame_alloc()};
    if (open_source(self, error) && choose_format(self, accepted, keeps_chroma, error) &&
        describe_frames(self, error))
        return self;
    reader_free(self);
    return NULL;
}

void reader_free(reader *self)
{
    if (self->pool)
        gst_buffer_pool_set_active(self->pool, FALSE);
    gst_clear_object(&self->pool);
    graph_clear(&self->converter);
    alpha_track_clear(&self->alpha);
    captions_free(self->captions);
    av_frame_free(&self->first);
    av_frame_free(&self->decoded);
    av_frame_free(&self->converted);
    av_frame_free(&self->following);
    g_clear_pointer(&self->video, decoder_free);
    g_free(self);
}

/* A container has one frame size. Smaller frames are scaled up to it. Larger ones restart the job,
 * since shrinking them would lose detail. */
static gboolean check_size(reader *self, int width, int height, GError **error)
{
    if (width > self->width || height > self->height) {
        self->result->needs.width = MAX(width, self->width);
        self->result->needs.height = MAX(height, self->height);
        return FAIL(error, "its frames grow from %dx%d to %dx%d", self->width, self->height, width,
                    height);
    }
    if (!self->has_warned_of_size)
        host_warn(self->job, "its frames change size, and the smaller are scaled to %dx%d",
                  self->width, self->height);
    return self->has_warned_of_size = TRUE;
}

static gboolean has_color(enum AVPixelFormat format)
{
    return av_pix_fmt_desc_get(format)->nb_components > 2 || format == AV_PIX_FMT_PAL8;
}

/* Whether `format` has the colour and the depth of `other`, and alpha if that is wanted. */
static gboolean holds(enum AVPixelFormat format, enum AVPixelFormat other, gboolean with_alpha)
{
    return has_color(format) >= has_color(other) && format_has_alpha(format) >= with_alpha &&
           MAX(format_depth(format), 8) >= format_depth(other);
}

/* Asks for a restart if a frame has more colour, depth or alpha than the first, for which the
 * filter and the encoder were set up. */
static gboolean check_format(reader *self, GError **error)
{
    const enum AVPixelFormat first = self->first->format, own = self->decoded->format;
    const gboolean gains_alpha = !self->has_alpha && frame_is_transparent(self->decoded);
    video_needs *needs = &self->result->needs;
    if (!holds(first, own, gains_alpha)) {
        needs->widens_format = TRUE;
        needs->format = holds(own, first, self->has_alpha) ? own : AV_PIX_FMT_RGBA64LE;
    } else if (!gains_alpha) {
        return TRUE;
    }
    needs->has_alpha |= gains_alpha || self->has_alpha;
    return FAIL(error, "its later frames have %s than its first",
                gains_alpha ? "more transparency" : "more colour or depth");
}

static gboolean open_converter(reader *self, GError **error)
{
    const AVFrame *frame = self->decoded;
    const frame_crop *crop = &self->crop;
    int width = 0, height = 0;
    upright_size(self, frame, &width, &height);
    const gboolean is_scaled =
        width != self->width || height != self->height || stretch_of(self, frame) != 1;
    if (is_scaled && !check_size(self, width, height, error))
        return FALSE;

    g_autoptr(GString) filters = g_string_new(NULL);
    if (self->is_interlaced && !keeps_fields(self))
        g_string_append_printf(filters, ",bwdif=send_frame:%s", self->is_top_first ? "tff" : "bff");
    const gboolean has_fields = GST_VIDEO_INFO_IS_INTERLACED(&self->info);
    append_conversion(filters, sampling_of(frame), self->sampled, NULL, has_fields);
    if (crop->left || crop->top || crop->right || crop->bottom)
        g_string_append_printf(filters, ",crop=iw-%d:ih-%d:%d:%d:exact=1", crop->left + crop->right,
                               crop->top + crop->bottom, crop->left, crop->top);
    g_string_append(filters, self->turn);
    const double scale = MIN((double)self->width / width, (double)self->height / height);
    if (is_scaled)
        g_string_append_printf(
            filters, ",scale=%d:%d:interl=%d,pad=%d:%d:-1:-1,crop=%d:%d:0:0:exact=1",
            GST_ROUND_UP_2(MAX((int)(scale * width + 0.01), 1)),
            GST_ROUND_UP_2(MAX((int)(scale * height + 0.01), 1)), has_fields,
            GST_ROUND_UP_2(self->width), GST_ROUND_UP_2(self->height), self->width, self->height);
    g_string_append_printf(filters, ",format=%s", av_get_pix_fmt_name(self->sampled.format));
    return graph_open(&self->converter, frame, self->time_base, filters->str, error);
}

static void show_progress(const reader *self)
{
    const video_job *job = self->job;
    const gint64 from = to_micros(self->origin, self->time_base);
    gint64 end = self->video          ? demuxer_end(self->video->file)
                 : job->picture_count ? to_micros(job->picture_count, self->time_base)
                                      : AV_NOPTS_VALUE;
    end = end == AV_NOPTS_VALUE ? self->end : MIN(end, self->end);
    const gint64 now = to_micros(self->decoded->pts, self->time_base);
    if (end > from)
        job->host.progress(job->host.data, MIN((double)(now - from) / (double)(end - from), 1));
}

/* Pushes a frame into the converter, or else flushes it. */
static gboolean feed_converter(reader *self, GError **error)
{
    if (!self->holds_frame) {
        g_autoptr(GError) failure = NULL;
        const gboolean has_frame = !self->job->takes_one_frame && read_any(self, &failure);
        self->holds_frame = has_frame && is_before(self, self->end);
        self->is_cut_at_end = has_frame && !self->holds_frame;
        self->has_ended = !self->holds_frame;
        if (!pass_failure(error, &failure))
            return FALSE;
    }
    /* Rename YUVJ formats to plain ones, so that they are not converted needlessly. */
    if (self->holds_frame) {
        const sampling own = sampling_of(self->decoded);
        self->decoded->format = own.format;
        self->decoded->color_range = own.range;
        if (!check_format(self, error))
            return FALSE;
    }
    if (self->has_ended || !graph_takes(&self->converter, self->decoded)) {
        if (self->converter.source && !self->is_draining)
            return self->is_draining = graph_push(&self->converter, NULL, error);
        self->is_draining = FALSE;
        if (!self->has_ended && !open_converter(self, error))
            return FALSE;
    }
    show_progress(self);
    if (self->holds_frame && self->job->output)
        captions_add(self->captions, self->decoded,
                     to_micros(self->decoded->pts - self->origin, self->time_base));
    self->holds_frame = FALSE;
    return graph_push(&self->converter, self->decoded, error);
}

GstBuffer *reader_next(reader *self, GError **error)
{
    AVFrame *frame = self->converted;
    g_autoptr(GError) failure = NULL;
    while (!graph_pull(&self->converter, frame, &failure))
        if (failure || self->has_ended || !feed_converter(self, &failure)) {
            pass_failure(error, &failure);
            return NULL;
        }
    GstBuffer *buffer = NULL;
    if (gst_buffer_pool_acquire_buffer(self->pool, &buffer, NULL) != GST_FLOW_OK) {
        set_failure(error, "out of memory for frames of %dx%d", self->width, self->height);
        return NULL;
    }
    frame_to_buffer(buffer, &self->info, frame, self->sampled);
    const gint64 pts = frame->pts - self->origin;
    buffer->pts = (GstClockTime)av_rescale_q(pts, self->time_base, NANOSECOND);
    buffer->duration =
        (GstClockTime)av_rescale_q(pts + FRAME_DURATION(frame), self->time_base, NANOSECOND) -
        buffer->pts;
    self->reached = buffer->pts + buffer->duration;
    buffer->offset = (guint64)self->frames++;
    return buffer;
}
