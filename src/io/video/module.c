/* Joins a reader and a writer to the ends of a pipeline, each of which has its own thread. */
#include "io/video/read/loop.h"
#include "io/video/write/codecs.h"
#include "io/video/write/writer.h"

struct transcoder {
    reader *in;
    writer *out;
    const video_coder *coder; /* which takes the frames instead, or NULL */
    video_result *result;
};

static void post_failure(gpointer element, GError *error)
{
    gst_element_post_message(element, gst_message_new_error(element, error, NULL));
}

static void feed(GstAppSrc *source, guint length, gpointer data)
{
    g_autoptr(GError) error = NULL;
    GstBuffer *frame = reader_next(data, &error);
    if (frame)
        gst_app_src_push_buffer(source, frame);
    else if (error)
        post_failure(source, error);
    else
        gst_app_src_end_of_stream(source);
}

static GstFlowReturn drain(GstAppSink *sink, gpointer data)
{
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    g_autoptr(GError) error = NULL;
    if (!sample || writer_write(data, sample, &error))
        return GST_FLOW_OK;
    post_failure(sink, error);
    return GST_FLOW_ERROR;
}

static GstFlowReturn drain_coded(GstAppSink *sink, gpointer data)
{
    const transcoder *self = data;
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    g_autoptr(GError) error = NULL;
    GstMapInfo bytes;
    if (!sample || !gst_buffer_map(gst_sample_get_buffer(sample), &bytes, GST_MAP_READ))
        return sample ? GST_FLOW_ERROR : GST_FLOW_OK;
    self->coder->write(self->coder->data, (int)self->result->frames++, bytes.data, bytes.size,
                       &error);
    gst_buffer_unmap(gst_sample_get_buffer(sample), &bytes);
    if (error)
        post_failure(sink, error);
    return error ? GST_FLOW_ERROR : GST_FLOW_OK;
}

static void start_coder(const transcoder *self)
{
    const reader *in = self->in;
    const enum AVPixelFormat format = in->first->format;
    self->result->width = in->info.width;
    self->result->height = in->info.height;
    self->coder->start(self->coder->data,
                       &(video_source){in->has_alpha, format_is_yuv(format), format_depth(format),
                                       (double)in->info.par_n / in->info.par_d});
}

static transcoder *open_job(const video_job *job, GstAppSrc *source, GstAppSink *sink,
                            video_result *result, GError **error)
{
    error_log_install();
    reader *in = NULL;
    if (source) {
        g_autoptr(GstCaps) accepted = gst_pad_peer_query_caps(GST_BASE_SRC_PAD(source), NULL);
        const gboolean keeps_chroma = !job->output || job->alpha != ALPHA_KEPT ||
                                      !codec_halves_chroma(&job->encoding, job->container);
        if (!(in = reader_open(job, accepted, keeps_chroma, result, error)))
            return NULL;
        g_autoptr(GstCaps) caps = gst_video_info_to_caps(&in->info);
        g_object_set(source, "caps", caps, "format", GST_FORMAT_TIME, NULL);
        gst_app_src_set_callbacks(source, &(GstAppSrcCallbacks){.need_data = feed}, in, NULL);
    }
    transcoder *self = g_new(transcoder, 1);
    *self = (transcoder){in, writer_new(job, in, result), job->coder, result};
    g_autoptr(GstCaps) caps =
        job->coder ? gst_caps_from_string(job->coder->caps)
                   : frame_caps(in && GST_VIDEO_INFO_FORMAT(&in->info) == GST_VIDEO_FORMAT_AYUV);
    g_object_set(sink, "caps", caps, "sync", FALSE, "enable-last-sample", FALSE, NULL);
    if (in && job->coder) {
        start_coder(self);
        gst_app_sink_set_callbacks(sink, &(GstAppSinkCallbacks){.new_sample = drain_coded}, self,
                                   NULL);
    } else {
        gst_app_sink_set_callbacks(sink, &(GstAppSinkCallbacks){.new_sample = drain}, self->out,
                                   NULL);
    }
    return self;
}

static gboolean finish_job(transcoder *self, GError **error)
{
    return self->coder || writer_finish(self->out, error);
}

static void close_job(transcoder *self)
{
    writer_free(self->out);
    g_clear_pointer(&self->in, reader_free);
    g_free(self);
}

const video_module spate_video_module = {codec_check,     codec_holds_alpha, open_job,
                                         finish_job,      close_job,         video_loop_open,
                                         video_loop_close};

static reader *open_reader(const video_job *job, const GstCaps *accepted, video_result *result,
                           GstCaps **caps, gboolean *has_alpha, GError **error)
{
    error_log_install();
    reader *in = reader_open(job, accepted, TRUE, result, error);
    *caps = in ? gst_video_info_to_caps(&in->info) : NULL;
    *has_alpha = in && in->has_alpha;
    return in;
}

const video_ends spate_video_ends = {
    codec_check, codec_holds_alpha, open_reader,   reader_next, reader_free,
    writer_new,  writer_write,      writer_finish, writer_free,
};
