/* Times an element as a pipeline drives it, less the cost of making its input.
 *
 *     bench-element 'videotestsrc ! ... ! ELEMENT name=timed ! ... ! fakesink'
 *
 * The first frames to reach the element, in whatever pool was negotiated, are sent round again. All
 * that follows it is timed too. A sink named "resident" takes frames in GPU memory, whatever the
 * caps, as an element of ours does. */
#include <gst/video/video.h>

#include "base/memory.h"
#include "timing.h"

enum {
    FRAMES = 16,
};

typedef struct loop {
    GstPad *pad;
    GstElement *sink;
    GstBuffer *frames[FRAMES];
    int count, next;
} loop;

/* Mapping a frame waits for the work that is queued for it. */
static void wait_for_last_frame(GstElement *sink)
{
    const GstMapFlags without_download = GST_MAP_FLAG_LAST << 1; /* GST_MAP_CUDA */
    g_autoptr(GstSample) sample = NULL;
    g_object_get(sink, "last-sample", &sample, NULL);
    if (!sample)
        return;
    GstMapInfo mapping;
    if (!gst_buffer_map(gst_sample_get_buffer(sample), &mapping, GST_MAP_READ | without_download))
        g_error("the last frame cannot be mapped");
    gst_buffer_unmap(gst_sample_get_buffer(sample), &mapping);
}

static void run_batch(void *data, int calls)
{
    loop *self = data;
    for (int i = 0; i < calls; i++, self->next = (self->next + 1) % FRAMES) {
        const GstFlowReturn flow =
            gst_pad_chain(self->pad, gst_buffer_ref(self->frames[self->next]));
        if (flow != GST_FLOW_OK)
            g_error("the element returned %s", gst_flow_get_name(flow));
    }
    wait_for_last_frame(self->sink);
}

static GstPadProbeReturn collect(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    loop *self = data;
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (GST_BUFFER_IS_DISCONT(frame))
        return GST_PAD_PROBE_OK;
    self->frames[self->count++] = gst_buffer_ref(frame);
    if (self->count < FRAMES)
        return GST_PAD_PROBE_OK;
    print_time(run_batch, self);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

static GstPadProbeReturn offer_stream(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, gst_spate_stream_meta_api_get_type(), NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    GError *error = NULL;
    GstElement *pipeline = gst_parse_launch(argc == 2 ? argv[1] : "", &error);
    if (!error) {
        loop self = {
            gst_element_get_static_pad(gst_bin_get_by_name(GST_BIN(pipeline), "timed"), "sink")};
        for (GList *each = GST_BIN_CHILDREN(pipeline); each; each = each->next)
            if (GST_OBJECT_FLAG_IS_SET(each->data, GST_ELEMENT_FLAG_SINK))
                self.sink = each->data;
        gst_pad_add_probe(gst_pad_get_peer(self.pad), GST_PAD_PROBE_TYPE_BUFFER, collect, &self,
                          NULL);
        if (g_str_equal(GST_OBJECT_NAME(self.sink), "resident"))
            gst_pad_add_probe(self.sink->sinkpads->data, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                              offer_stream, NULL, NULL);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        gst_message_parse_error(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline),
                                                           GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR),
                                &error, NULL);
    }
    fprintf(stderr, "bench-element: %s\n", error->message);
    return EXIT_FAILURE;
}
