/* Batches of a video's frames for a neural network, through appsink. With a GPU they stay on it
 * from the decoder on. Finding each frame's brightest spot stands in for the network.
 *
 *     sample-app-tensors VIDEO */
#include <gst/app/app.h>
#include <spate/gst/tensor_meta.h>
#include <stdio.h>

enum {
    SIDE = 64,
};

/* Each item is three planes of SIDE x SIDE floats. */
static int brightest_in(const float *item)
{
    int best = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        best = item[i] > item[best] ? i : best;
    return best;
}

static gboolean use_batch(GstBuffer *buffer)
{
    GstSpateTensorBatch batch;
    if (!gst_spate_tensor_get_batch(buffer, &batch))
        return FALSE;
    /* A network on the GPU takes this address, and maps nothing. */
    if (batch.device_pointer)
        printf("batch of %d on the GPU at %p\n", batch.count, batch.device_pointer);
    else
        printf("batch of %d in system memory\n", batch.count);

    /* Mapping works either way, by a download if need be. */
    GstMapInfo bytes;
    if (!gst_buffer_map(buffer, &bytes, GST_MAP_READ))
        return FALSE;
    const float(*items)[3 * SIDE * SIDE] = (gconstpointer)bytes.data;
    GstSpateTensorItem item;
    for (int i = 0; gst_spate_tensor_get_item(buffer, i, &item); i++) {
        const int best = brightest_in(items[i]), x = best % SIDE, y = best / SIDE;
        printf("%.2f s: brightest at %.0f %.0f\n", (double)item.pts / GST_SECOND,
               item.offset_x + item.scale_x * (x + 0.5), item.offset_y + item.scale_y * (y + 0.5));
    }
    gst_buffer_unmap(buffer, &bytes);
    return TRUE;
}

static gboolean play(GstElement *pipeline)
{
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (;;) {
        g_autoptr(GstSample) sample =
            gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10);
        if (sample && !use_batch(gst_sample_get_buffer(sample)))
            return FALSE;
        const gboolean has_ended = gst_app_sink_is_eos(GST_APP_SINK(sink));
        g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
        if (failure) {
            g_autoptr(GError) error = NULL;
            gst_message_parse_error(failure, &error, NULL);
            fprintf(stderr, "%s\n", error->message);
        }
        if (failure || has_ended)
            return !failure;
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: sample-app-tensors VIDEO\n");
        return 2;
    }
    /* Prefer the GPU's decoders, and follow no playlist to other files or to servers. */
    g_setenv(
        "GST_PLUGIN_FEATURE_RANK",
        "nvh264dec:MAX,nvh265dec:MAX,hlsdemux:NONE,hlsdemux2:NONE,dashdemux:NONE,dashdemux2:NONE,"
        "mssdemux:NONE,mssdemux2:NONE,sdpdemux:NONE,rtspsdp:NONE",
        FALSE);
    gst_init(NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "filesrc name=file ! decodebin ! spatetensor size=64x64 mode=fit batch-size=4"
        " mean=0.485,0.456,0.406 std=0.229,0.224,0.225 device-pointer=true"
        " ! appsink name=sink sync=false max-buffers=2",
        &error);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", argv[1], NULL);
    const gboolean played = play(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return !played;
}
