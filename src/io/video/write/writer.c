#include "io/video/write/writer.h"

#include "io/video/packed.h"
#include "io/video/write/codecs.h"
#include "io/video/write/encoder.h"
#include "io/video/write/retag.h"

struct writer {
    const video_job *job;
    const reader *source;
    video_result *result;
    AVFrame *frame;
    AVFrame *original; /* with no data: the input's tags, as far as the result keeps them */
    frame_spec spec;
    graph converter;
    encoder *file; /* NULL for pictures */
    gint64 last_pts, next_pts;
    int width, height; /* of the first frame */
    gboolean has_started, flattens, deinterlaces, has_warned_of_size;
    gboolean awaits_alpha; /* the result has none, and the frames so far are opaque */
};

writer *writer_new(const video_job *job, const reader *source, video_result *result)
{
    writer *self = g_new(writer, 1);
    *self = (writer){job, source, result, av_frame_alloc(), av_frame_alloc(), .last_pts = -1};
    return self;
}

void writer_free(writer *self)
{
    g_clear_pointer(&self->file, encoder_free);
    graph_clear(&self->converter);
    av_frame_free(&self->frame);
    av_frame_free(&self->original);
    g_free(self);
}

static void find_original(writer *self)
{
    const AVFrame *first = self->source ? self->source->first : self->frame;
    av_frame_copy_props(self->original, first);
    self->original->format = first->format;
    if (!self->source) {
        self->original->color_primaries = AVCOL_PRI_BT709;
        self->original->color_trc = AVCOL_TRC_IEC61966_2_1;
    }
    retag(self->original, &self->job->conversion, self->frame);
}

static void choose_timing(frame_spec *spec, const reader *source, const GstVideoInfo *info)
{
    spec->rate = info->fps_n ? (AVRational){info->fps_n, info->fps_d}
                 : source    ? source->rate
                             : (AVRational){0, 1};
    if (!spec->rate.num)
        spec->rate = (AVRational){25, 1};
    /* A chain that changes the rate has times of its own. */
    const gboolean keeps_times =
        source && (!info->fps_n || av_cmp_q(spec->rate, source->rate) == 0);
    spec->time_base = keeps_times ? source->time_base : av_inv_q(spec->rate);
}

static void choose_picture_format(writer *self)
{
    const AVFrame *frame = self->frame;
    frame_spec *spec = &self->spec;
    const gboolean is_deep = format_depth(self->original->format) > 8;
    const gboolean is_grey = av_pix_fmt_desc_get(frame->format)->nb_components == 1;
    const enum AVPixelFormat format = is_grey   ? (is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8)
                                      : is_deep ? AV_PIX_FMT_RGBA64LE
                                      : spec->has_alpha ? AV_PIX_FMT_RGBA
                                                        : AV_PIX_FMT_RGB24;
    spec->sampled = sampling_for(format, self->original);
    if (spec->is_interlaced)
        host_warn(self->job, "it is deinterlaced, since a picture holds no fields");
    spec->is_interlaced = FALSE;
}

static gboolean start(writer *self, const GstVideoInfo *info, GError **error)
{
    const video_job *job = self->job;
    const AVFrame *frame = self->frame;
    self->has_started = TRUE;
    find_original(self);
    /* A format with alpha does not prove that alpha is used: it may have been chosen for its
     * depth. */
    const gboolean has_alpha = self->source && job->alpha != ALPHA_REMOVED &&
                               format_has_alpha(frame->format) &&
                               (job->alpha == ALPHA_MADE || job->needs.has_alpha ||
                                self->source->has_alpha || frame_is_transparent(frame));
    self->spec = (frame_spec){
        .width = frame->width,
        .height = frame->height,
        .sampled = sampling_of(frame),
        .aspect = frame->sample_aspect_ratio,
        .has_alpha = has_alpha,
        .is_interlaced = GST_VIDEO_INFO_IS_INTERLACED(info),
        .is_top_first = frame_fields(frame).is_top_first,
    };
    self->width = frame->width;
    self->height = frame->height;
    choose_timing(&self->spec, self->source, info);
    if (!job->output)
        choose_picture_format(self);
    else if (!(self->file = encoder_open(job, self->source, self->original, &self->spec,
                                         self->result, error)))
        return FALSE;
    if (!retag_check(self->original, &job->conversion, self->spec.sampled, self->result->codec,
                     error))
        return FALSE;
    self->flattens = has_alpha && !self->spec.has_alpha;
    /* The reader checks the input's own alpha, but a chain may add some. */
    self->awaits_alpha =
        self->flattens || (!has_alpha && self->source && job->alpha == ALPHA_KEPT &&
                           !format_has_alpha(self->original->format));
    self->deinterlaces = GST_VIDEO_INFO_IS_INTERLACED(info) && !self->spec.is_interlaced;
    self->result->width = self->spec.width;
    self->result->height = self->spec.height;
    return TRUE;
}

static gboolean open_converter(writer *self, GError **error)
{
    const AVFrame *frame = self->frame;
    const frame_spec *spec = &self->spec;
    g_autoptr(GString) filters = g_string_new(NULL);
    sampling from = sampling_of(frame);
    if (self->deinterlaces)
        g_string_append_printf(filters, ",bwdif=send_frame:%s", spec->is_top_first ? "tff" : "bff");
    if (self->flattens && format_has_alpha(from.format)) {
        const sampling rgb = {format_depth(from.format) > 8 ? AV_PIX_FMT_GBRAP16LE
                                                            : AV_PIX_FMT_GBRAP,
                              AVCOL_SPC_RGB, AVCOL_RANGE_JPEG};
        append_conversion(filters, from, rgb, NULL, spec->is_interlaced);
        g_string_append(filters, ",premultiply=inplace=1");
        from = rgb;
    }
    const gboolean is_scaled = frame->width != self->width || frame->height != self->height;
    g_autofree char *size = is_scaled ? g_strdup_printf("%d:%d", self->width, self->height) : NULL;
    if (is_scaled && !self->has_warned_of_size)
        host_warn(self->job, "the chain's frames change size, and are scaled to the first, %dx%d",
                  self->width, self->height);
    self->has_warned_of_size |= is_scaled;
    append_conversion(filters, from, spec->sampled, size, spec->is_interlaced);
    return graph_open(&self->converter, frame, spec->time_base, filters->str, error);
}

static gboolean deliver(writer *self, AVFrame *frame, GError **error)
{
    if (self->job->takes_one_frame && self->result->frames)
        return TRUE;
    self->result->frames++;
    if (self->file)
        return encoder_write(self->file, frame, error);
    const video_picture picture = {
        frame_as_image(frame),
        self->spec.has_alpha,
        {.transfer = gst_video_transfer_function_from_iso(self->original->color_trc),
         .primaries = gst_video_color_primaries_from_iso(self->original->color_primaries)},
        self->spec.aspect.num,
        self->spec.aspect.den,
    };
    return self->job->host.write_picture(self->job->host.data, &picture, error);
}

/* NULL drains the converter. */
static gboolean convert(writer *self, AVFrame *frame, GError **error)
{
    g_autoptr(AVFrame) converted = av_frame_alloc();
    g_autoptr(GError) failure = NULL;
    graph_push(&self->converter, frame, &failure);
    while (!failure && graph_pull(&self->converter, converted, &failure))
        deliver(self, converted, &failure);
    return pass_failure(error, &failure);
}

static void stamp(writer *self, GstSample *sample)
{
    const GstBuffer *buffer = gst_sample_get_buffer(sample);
    const AVRational base = self->spec.time_base;
    const GstClockTime time =
        gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, buffer->pts);
    const gint64 pts = GST_CLOCK_TIME_IS_VALID(time) ? av_rescale_q((gint64)time, NANOSECOND, base)
                                                     : self->next_pts;
    const gint64 duration = GST_BUFFER_DURATION_IS_VALID(buffer)
                                ? av_rescale_q((gint64)buffer->duration, NANOSECOND, base)
                                : av_rescale_q(1, av_inv_q(self->spec.rate), base);
    self->last_pts = self->frame->pts = MAX(pts, self->last_pts + 1);
    FRAME_DURATION(self->frame) = MAX(duration, 1);
    self->next_pts = self->frame->pts + FRAME_DURATION(self->frame);
}

static gboolean handle_late_alpha(writer *self, GError **error)
{
    self->awaits_alpha = FALSE;
    if (!self->flattens) {
        self->result->needs.has_alpha = TRUE;
        return FAIL(error, "the chain's later frames have more transparency than its first");
    }
    if (self->job->is_default_container && !self->job->encoding.codec && self->source->has_alpha)
        return FAIL(error,
                    "it has alpha, which MP4 would lose; --format mov, mkv or webm keeps it, "
                    "and --format mp4 lays it over black");
    host_warn(self->job, "%s in %s holds no alpha, so what is transparent is black; " ALPHA_ADVICE,
              self->result->codec, container_name(self->job->container));
    return TRUE;
}

/* Does the converter's work on RGBA64 more quickly, where packed.h can. */
static gboolean unpack(writer *self, GError **error)
{
    if (self->frame->format != AV_PIX_FMT_RGBA64LE || !packs_to_rgba64(self->spec.sampled.format) ||
        self->flattens)
        return TRUE;
    g_autoptr(AVFrame) packed = g_steal_pointer(&self->frame);
    self->frame = av_frame_alloc();
    return unpack_rgba64(self->frame, self->spec.sampled, packed) ||
           FAIL(error, "out of memory for a frame");
}

gboolean writer_write(writer *self, GstSample *sample, GError **error)
{
    GstVideoInfo info;
    av_frame_unref(self->frame);
    if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !frame_from_buffer(self->frame, gst_sample_get_buffer(sample), &info))
        return FAIL(error, "the chain gave a frame that its caps do not describe");
    if (!self->has_started && !start(self, &info, error))
        return FALSE;
    stamp(self, sample);
    if (self->awaits_alpha && frame_is_transparent(self->frame) && !handle_late_alpha(self, error))
        return FALSE;
    return unpack(self, error) &&
           (graph_takes(&self->converter, self->frame) ||
            (convert(self, NULL, error) && open_converter(self, error))) &&
           convert(self, self->frame, error);
}

gboolean writer_finish(writer *self, GError **error)
{
    const reader *source = self->source;
    const double length = to_seconds(to_micros(self->next_pts, self->spec.time_base));
    if (self->file && source && source->video && source->video->file->stream_count > 1 &&
        fabs(length - (double)source->reached / GST_SECOND) > 1)
        host_warn(self->job,
                  "the chain makes %.1f s of video into %.1f s, but its sound and subtitles "
                  "keep their times",
                  (double)source->reached / GST_SECOND, length);
    return (self->has_started || FAIL(error, "the chain gave no frame")) &&
           convert(self, NULL, error) && (!self->file || encoder_finish(self->file, error));
}
