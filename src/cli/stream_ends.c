#include "cli/stream_ends.h"

/* Each is written by its own stream's thread alone. */
typedef struct stream_end {
    gboolean sound;
    gint64 reached;
} stream_end;

struct stream_ends {
    GPtrArray *streams;
    gint64 promised;
};

stream_ends *stream_ends_new(void)
{
    stream_ends *self = g_new0(stream_ends, 1);
    self->streams = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void stream_ends_free(stream_ends *self)
{
    g_ptr_array_unref(self->streams);
    g_free(self);
}

static GstPadProbeReturn track(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    stream_end *stream = data;
    const GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    if (!event)
        return GST_PAD_PROBE_OK;
    const GstSegment *segment = NULL;
    gst_event_parse_segment(event, &segment);

    guint64 end = buffer->pts + (GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0);
    if (GST_BUFFER_PTS_IS_VALID(buffer) && segment->format == GST_FORMAT_TIME &&
        gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, end, &end) > 0)
        stream->reached = MAX(stream->reached, (gint64)end);
    return GST_PAD_PROBE_OK;
}

void stream_ends_watch(stream_ends *self, GstPad *pad, gboolean sound)
{
    stream_end *stream = g_new0(stream_end, 1);
    stream->sound = sound;
    g_ptr_array_add(self->streams, stream);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, track, stream, NULL);
}

void stream_ends_expect(stream_ends *self, GstElement *decoder)
{
    gst_element_query_duration(decoder, GST_FORMAT_TIME, &self->promised);
}

/* Some containers only estimate their duration. */
static char *shortfall(const stream_ends *self, gint64 reached)
{
    if (self->promised - reached <= MAX(GST_SECOND / 2, self->promised / 50))
        return NULL;
    return g_strdup_printf("ends at %.1f s of %.1f s", (double)reached / GST_SECOND,
                           (double)self->promised / GST_SECOND);
}

gboolean stream_ends_check(const stream_ends *self, task *job, GError **error)
{
    gint64 latest = 0, earliest_sound = G_MAXINT64 / 2;
    for (guint i = 0; i < self->streams->len; i++) {
        const stream_end *stream = self->streams->pdata[i];
        latest = MAX(latest, stream->reached);
        if (stream->sound)
            earliest_sound = MIN(earliest_sound, stream->reached);
    }
    g_autofree char *all = shortfall(self, latest), *sound = shortfall(self, earliest_sound);
    if (all)
        return FAIL(error, "the file is cut short: it %s", all);
    if (sound) {
        g_autofree char *message = g_strconcat("its sound, as GStreamer reads it, ", sound, NULL);
        task_warn(job, message);
    }
    return TRUE;
}
