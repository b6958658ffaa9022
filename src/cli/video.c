#include "cli/video.h"

#include <gst/video/video.h>

#include "cli/stream_ends.h"
#include "cli/video_encoders.h"

/* The muxer waits for the video encoder's look-ahead, and all that while the sound piles up. */
#define AUDIO_QUEUE "queue max-size-buffers=0 max-size-time=0 max-size-bytes=0"
#define VIDEO_QUEUE "queue max-size-buffers=4 max-size-time=0 max-size-bytes=0"

/* decodebin's GstAutoplugSelectResult, which is in no header. */
enum {
    AUTOPLUG_TRY,
    AUTOPLUG_EXPOSE
};

typedef struct transcode {
    task *job;
    GstElement *pipeline, *video_head, *size_filter, *muxer;
    gboolean has_video, transparent;
    guint64 frames;
    GstClockTime earliest, next_time; /* what the next timestamp may be, and should be */
    stream_ends *ends;
} transcode;

static gboolean has_type(const GstCaps *caps, const char *prefix)
{
    return g_str_has_prefix(gst_structure_get_name(gst_caps_get_structure(caps, 0)), prefix);
}

static gboolean muxer_takes_audio(const transcode *self, const GstCaps *caps)
{
    GstPadTemplate *audio = gst_element_get_pad_template(self->muxer, "audio_%u");
    return gst_caps_is_subset(caps, GST_PAD_TEMPLATE_CAPS(audio));
}

/* Parsers still run, since muxers want what they add. */
static gint choose_element(GstElement *decoder, GstPad *pad, GstCaps *caps,
                           GstElementFactory *factory, transcode *self)
{
    const gboolean decodes =
        gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER);
    return decodes && muxer_takes_audio(self, caps) ? AUTOPLUG_EXPOSE : AUTOPLUG_TRY;
}

static void leave_out(const transcode *self, const GstCaps *caps)
{
    g_autofree char *message = g_strdup_printf(
        "a stream of %s was left out", gst_structure_get_name(gst_caps_get_structure(caps, 0)));
    task_warn(self->job, message);
}

static void on_unknown_type(GstElement *decoder, GstPad *pad, GstCaps *caps, transcode *self)
{
    if (has_type(caps, "audio/") || has_type(caps, "video/"))
        pipeline_fail(decoder, "GStreamer has no decoder for its %s",
                      gst_structure_get_name(gst_caps_get_structure(caps, 0)));
}

static gboolean link_pad(GstPad *pad, GstElement *element)
{
    g_autoptr(GstPad) sink = gst_element_get_static_pad(element, "sink");
    return gst_pad_link(pad, sink) == GST_PAD_LINK_OK;
}

static gboolean add_audio(transcode *self, GstPad *pad, const GstCaps *caps, GError **error)
{
    GstElement *tail = muxer_takes_audio(self, caps)
                           ? pipeline_parse("identity", error)
                           : new_audio_encoder(self->job->output_type, error);
    if (!tail)
        return FALSE;
    GstElement *queue = pipeline_parse(AUDIO_QUEUE, NULL);
    gst_bin_add_many(GST_BIN(self->pipeline), queue, tail, NULL);
    if (!gst_element_link(queue, tail) ||
        !gst_element_link_pads(tail, "src", self->muxer, "audio_%u") || !link_pad(pad, queue))
        return FAIL(error, "its sound does not fit the output's container");
    gst_element_sync_state_with_parent(tail);
    gst_element_sync_state_with_parent(queue);
    return TRUE;
}

static void on_stream(GstElement *decoder, GstPad *pad, transcode *self)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps)
        caps = gst_pad_query_caps(pad, NULL);
    stream_ends_watch(self->ends, pad, has_type(caps, "audio/"));

    g_autoptr(GError) error = NULL;
    if (has_type(caps, "video/x-raw") && !self->has_video) {
        self->has_video = TRUE;
        if (!link_pad(pad, self->video_head))
            pipeline_fail(decoder, "the filter does not accept its frames");
    } else if (!has_type(caps, "audio/")) {
        leave_out(self, caps);
    } else if (!add_audio(self, pad, caps, &error)) {
        pipeline_fail(decoder, "%s", error->message);
    }
}

static void on_last_stream(GstElement *decoder, transcode *self)
{
    if (!self->has_video)
        pipeline_fail(decoder, "GStreamer finds no video stream in it");
    stream_ends_expect(self->ends, decoder);
}

/* The frames were turned upright, so a player must not turn them again. */
static void drop_orientation(GstPadProbeInfo *info)
{
    GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
    GstTagList *tags = NULL;
    gst_event_parse_tag(event, &tags);
    tags = gst_tag_list_copy(tags);
    gst_tag_list_remove_tag(tags, GST_TAG_IMAGE_ORIENTATION);
    gst_event_unref(event);
    info->data = gst_event_new_tag(tags);
}

/* AVI gives some frames no timestamp or an earlier frame's, and muxers refuse those. */
static void stamp_frame(transcode *self, GstPadProbeInfo *info)
{
    if (!GST_BUFFER_PTS_IS_VALID(info->data) || GST_BUFFER_PTS(info->data) < self->earliest) {
        info->data = gst_buffer_make_writable(info->data);
        GST_BUFFER_PTS(info->data) = self->next_time;
    }
    const GstBuffer *frame = info->data;
    self->next_time = frame->pts + (GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration : 1);
    self->earliest = frame->pts + 1;
    self->frames++;
}

/* A container holds one size, so later sizes are scaled to the first. */
static void keep_first_size(transcode *self, GstEvent *event)
{
    GstCaps *caps = NULL;
    GstVideoInfo video;
    gst_event_parse_caps(event, &caps);
    if (self->frames > 0 || !gst_video_info_from_caps(&video, caps))
        return;
    task_set_size(self->job, video.width, video.height);
    g_autoptr(GstCaps) size = gst_caps_new_simple(
        "video/x-raw", "width", G_TYPE_INT, video.width, "height", G_TYPE_INT, video.height,
        "pixel-aspect-ratio", GST_TYPE_FRACTION, video.par_n, video.par_d, NULL);
    g_object_set(self->size_filter, "caps", size, NULL);
}

static GstPadProbeReturn watch_result(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
        stamp_frame(data, info);
    else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT)
        ((transcode *)data)->earliest = 0;
    else if (GST_EVENT_TYPE(info->data) == GST_EVENT_TAG)
        drop_orientation(info);
    else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
        keep_first_size(data, info->data);
    return GST_PAD_PROBE_OK;
}

static GstElement *add(transcode *self, GstElement *element)
{
    if (element)
        gst_bin_add(GST_BIN(self->pipeline), element);
    return element;
}

static gboolean build_output(transcode *self, GstElement *filter, GError **error)
{
    const file_type container = self->job->output_type;
    GstElement *encoder = NULL;
    if (!(self->muxer = add(self, new_muxer(container, error))) ||
        !(encoder = add(self, new_video_encoder(container, self->transparent, error))))
        return FALSE;

    GstElement *queue = add(self, pipeline_parse(VIDEO_QUEUE " ! videoscale", NULL));
    self->size_filter = add(self, gst_element_factory_make("capsfilter", NULL));
    GstElement *sink = add(self, gst_element_factory_make("filesink", NULL));
    g_object_set(sink, "location", self->job->partial_path, NULL);
    if (!gst_element_link_many(self->video_head, filter, queue, self->size_filter, encoder, NULL) ||
        !gst_element_link_pads(encoder, "src", self->muxer, "video_%u") ||
        !gst_element_link(self->muxer, sink))
        return FAIL(error, "the filter does not give raw video in system memory");

    g_autoptr(GstPad) result = gst_element_get_static_pad(queue, "sink");
    gst_pad_add_probe(result, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_result, self, NULL);
    return TRUE;
}

static gboolean build_input(transcode *self, GError **error)
{
    GstElement *source = add(self, gst_element_factory_make("filesrc", NULL));
    GstElement *decoder = add(self, gst_element_factory_make("decodebin", NULL));
    if (!decoder || !gst_element_link(source, decoder))
        return FAIL(error, "GStreamer's decodebin is not installed");
    g_object_set(source, "location", self->job->item->input, NULL);
    g_signal_connect(decoder, "autoplug-select", G_CALLBACK(choose_element), self);
    g_signal_connect(decoder, "unknown-type", G_CALLBACK(on_unknown_type), self);
    g_signal_connect(decoder, "pad-added", G_CALLBACK(on_stream), self);
    g_signal_connect(decoder, "no-more-pads", G_CALLBACK(on_last_stream), self);
    return TRUE;
}

gboolean video_filter(task *job, GstElement *filter, gboolean transparent, GError **error)
{
    g_autoptr(stream_ends) ends = stream_ends_new();
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    transcode self = {.job = job, .pipeline = pipeline, .transparent = transparent, .ends = ends};
    add(&self, filter);
    self.video_head = add(&self, pipeline_parse(VIDEO_QUEUE " ! videoconvert ! videoflip "
                                                            "video-direction=auto ! videoconvert",
                                                error));
    if (!self.video_head || !build_output(&self, filter, error) || !build_input(&self, error) ||
        !pipeline_run(pipeline, job, error))
        return FALSE;
    json_object_set_int_member(job->figures, "frames", (gint64)self.frames);
    return self.frames ? stream_ends_check(ends, job, error) : FAIL(error, "it gave no frames");
}

gboolean video_record(task *job, GstElement *source, int width, int height, double fps,
                      GError **error)
{
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    transcode self = {.job = job, .pipeline = pipeline};
    self.video_head = add(&self, source);
    gint frames = 0, seconds = 0;
    gst_util_double_to_fraction(fps, &frames, &seconds);
    /* 4:2:0 would blur the colour of an odd size, which is encoded at 4:4:4. */
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, (width | height) & 1 ? "RGBA" : "NV12", "width",
        G_TYPE_INT, width, "height", G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, frames,
        seconds, NULL);
    GstElement *shape = add(&self, gst_element_factory_make_full("capsfilter", "caps", caps, NULL));
    if (!build_output(&self, shape, error) || !pipeline_run(pipeline, job, error))
        return FALSE;
    json_object_set_int_member(job->figures, "frames", (gint64)self.frames);
    return TRUE;
}
