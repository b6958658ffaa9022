#include "io/video/read/loop.h"

#include "io/video/read/reader.h"

/* How long a frame lasts if its file does not say. */
#define USUAL_DURATION (GST_SECOND / 25)

struct video_loop {
    video_host host;
    video_job job;
    video_result result;
    GstAppSrc *source;
    reader *in;
    GstClockTimeDiff shift; /* from the file's times to ours, in this pass */
    GstClockTime reached;   /* the end of the last frame */
};

static void warn(void *data, const char *message)
{
    const video_loop *self = data;
    g_autofree char *named = g_strconcat(self->job.input, ": ", message, NULL);
    if (self->shift <= 0)
        self->host.warn(self->host.data, named);
}

static void ignore_progress(void *data, double fraction)
{
}

static gboolean reopen(video_loop *self, GError **error)
{
    g_autoptr(GstCaps) accepted = gst_pad_peer_query_caps(GST_BASE_SRC_PAD(self->source), NULL);
    g_clear_pointer(&self->in, reader_free);
    if (!(self->in = reader_open(&self->job, accepted, TRUE, &self->result, error)))
        return FALSE;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&self->in->info);
    gst_app_src_set_caps(self->source, caps);
    return TRUE;
}

/* If later frames are larger or deeper than the first, opens the file for those and returns to the
 * same place. */
static GstBuffer *next_in_pass(video_loop *self, GError **error)
{
    for (gint64 skipped = 0;;) {
        g_autoptr(GError) failure = NULL;
        GstBuffer *frame = reader_next(self->in, &failure);
        if (frame && skipped-- > 0) {
            gst_buffer_unref(frame);
            continue;
        }
        if (!failure || memcmp(&self->result.needs, &self->job.needs, sizeof(video_needs)) == 0) {
            pass_failure(error, &failure);
            return frame;
        }
        skipped += self->in->frames;
        self->job.needs = self->result.needs;
        if (!reopen(self, error))
            return NULL;
    }
}

static GstBuffer *next_frame(video_loop *self, GError **error)
{
    GstBuffer *frame = next_in_pass(self, error);
    const gboolean is_first = !frame || self->reached == 0;
    if (!frame && !*error && reopen(self, error))
        frame = next_in_pass(self, error);
    if (!frame)
        return NULL;
    if (is_first)
        self->shift = GST_CLOCK_DIFF(frame->pts, self->reached);
    frame->pts += (GstClockTime)self->shift;
    frame->duration = frame->duration ? frame->duration : USUAL_DURATION;
    self->reached = frame->pts + frame->duration;
    return frame;
}

static void feed(GstAppSrc *source, guint length, gpointer data)
{
    video_loop *self = data;
    g_autoptr(GError) error = NULL;
    GstBuffer *frame = next_frame(self, &error);
    if (frame) {
        gst_app_src_push_buffer(source, frame);
    } else if (error) {
        g_prefix_error(&error, "%s: ", self->job.input);
        gst_element_post_message(GST_ELEMENT(source),
                                 gst_message_new_error(GST_OBJECT(source), error, NULL));
    } else {
        gst_app_src_end_of_stream(source);
    }
}

video_loop *video_loop_open(const video_host *host, const char *path, GstAppSrc *source,
                            GError **error)
{
    error_log_install();
    video_loop *self = g_new(video_loop, 1);
    *self = (video_loop){
        .host = *host,
        .job = {{self, warn, ignore_progress, host->interrupted}, path, .moves_pixels = TRUE},
        .source = source,
    };
    if (!reopen(self, error)) {
        g_prefix_error(error, "%s: ", path);
        g_free(self);
        return NULL;
    }
    g_object_set(source, "format", GST_FORMAT_TIME, NULL);
    gst_app_src_set_callbacks(source, &(GstAppSrcCallbacks){.need_data = feed}, self, NULL);
    return self;
}

void video_loop_close(video_loop *self)
{
    g_clear_pointer(&self->in, reader_free);
    g_free(self);
}
