#include "cli/media/frame_times.h"

enum {
    STEADY_RATE = 25, /* any would do, if it divides a second exactly */
};

typedef struct frame_time {
    GstClockTime start, duration;
} frame_time;

typedef struct frame_times {
    GAsyncQueue *waiting; /* of frame_time */
    guint64 count;
    int frames, seconds; /* the video's own rate */
} frame_times;

static void frame_times_free(gpointer data)
{
    frame_times *self = data;
    g_async_queue_unref(self->waiting);
    g_free(self);
}

static void replace_rate(GstPadProbeInfo *info, int frames, int seconds)
{
    g_autoptr(GstEvent) event = info->data;
    GstCaps *given = NULL;
    gst_event_parse_caps(event, &given);
    g_autoptr(GstCaps) caps = gst_caps_copy(given);
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    info->data = gst_event_new_caps(caps);
}

static GstPadProbeReturn space_evenly(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    frame_times *self = data;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
        const frame_time own = {frame->pts, frame->duration};
        g_async_queue_push(self->waiting, g_memdup2(&own, sizeof(own)));
        frame->duration = GST_SECOND / STEADY_RATE;
        frame->pts = self->count++ * frame->duration;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
        GstCaps *caps = NULL;
        gst_event_parse_caps(info->data, &caps);
        gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &self->frames,
                                   &self->seconds);
        replace_rate(info, STEADY_RATE, 1);
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_STREAM_START) {
        /* A first pass may have stopped halfway. */
        while (g_async_queue_length(self->waiting) > 0)
            g_free(g_async_queue_pop(self->waiting));
        self->count = 0;
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn restore(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    frame_times *self = data;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_autofree frame_time *own = g_async_queue_try_pop(self->waiting);
        if (!own)
            return GST_PAD_PROBE_DROP;
        GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
        frame->pts = own->start;
        frame->duration = own->duration;
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS) {
        replace_rate(info, self->frames, self->seconds);
    }
    return GST_PAD_PROBE_OK;
}

void frame_times_keep(GstPad *in, GstPad *out)
{
    const GstPadProbeType types = GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM;
    frame_times *self = g_new(frame_times, 1);
    *self = (frame_times){g_async_queue_new_full(g_free), .seconds = 1};
    gst_pad_add_probe(in, types, space_evenly, self, NULL);
    gst_pad_add_probe(out, types, restore, self, frame_times_free);
}
