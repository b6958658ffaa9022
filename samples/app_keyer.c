/* An application's own frames through the keyer and back: appsrc, appsink, a property that changes
 * while playing, and messages from the bus. */
#include <gst/app/app.h>
#include <stdio.h>

enum {
    WIDTH = 64,
    HEIGHT = 48,
    FRAMES = 6,
};

/* A red square that crosses a green screen. */
static GstBuffer *make_frame(int number)
{
    guint8(*pixels)[WIDTH][4] = g_malloc(sizeof(*pixels) * HEIGHT);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const gboolean inside = ABS(x - 20 - 4 * number) < 8 && ABS(y - HEIGHT / 2) < 8;
            memcpy(pixels[y][x], inside ? "\xc0\x30\x30\xff" : "\x20\xc0\x40\xff", 4);
        }
    GstBuffer *buffer = gst_buffer_new_wrapped(pixels, sizeof(*pixels) * HEIGHT);
    GST_BUFFER_PTS(buffer) = (GstClockTime)number * GST_SECOND / 25;
    return buffer;
}

/* Returns whether all is well. */
static gboolean read_bus(GstBus *bus)
{
    for (;;) {
        g_autoptr(GstMessage) message =
            gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR | GST_MESSAGE_ELEMENT);
        if (!message)
            return TRUE;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            g_autoptr(GError) error = NULL;
            gst_message_parse_error(message, &error, NULL);
            fprintf(stderr, "%s\n", error->message);
            return FALSE;
        }
        if (gst_message_has_name(message, "spatechromakey"))
            printf("screen %s\n",
                   gst_structure_get_string(gst_message_get_structure(message), "screen-color"));
    }
}

static gboolean play(GstBin *pipeline)
{
    g_autoptr(GstElement) source = gst_bin_get_by_name(pipeline, "source");
    g_autoptr(GstElement) key = gst_bin_get_by_name(pipeline, "key");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(pipeline, "sink");
    g_autoptr(GstBus) bus = gst_element_get_bus(GST_ELEMENT(pipeline));
    gst_element_set_state(GST_ELEMENT(pipeline), GST_STATE_PLAYING);

    for (int number = 0; number < FRAMES; number++) {
        if (number == FRAMES / 2)
            g_object_set(key, "background-color", "#0000ff", NULL);
        gst_app_src_push_buffer(GST_APP_SRC(source), make_frame(number));
        g_autoptr(GstSample) sample = NULL;
        do {
            sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10);
            if (!read_bus(bus))
                return FALSE;
        } while (!sample);
        guint8 corner[3];
        gst_buffer_extract(gst_sample_get_buffer(sample), 0, corner, sizeof(corner));
        printf("frame %d: corner #%02x%02x%02x\n", number, corner[0], corner[1], corner[2]);
    }
    return TRUE;
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    /* With no frame delay, each frame comes out before the next must go in. */
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "appsrc name=source format=time"
        " ! video/x-raw, format=RGBA, width=64, height=48, framerate=25/1"
        " ! spatechromakey name=key background-color=white post-messages=true frame-delay=0"
        " ! appsink name=sink sync=false caps=video/x-raw,format=RGBA",
        &error);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    const gboolean played = play(GST_BIN(pipeline));
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return !played;
}
