#include <glib/gstdio.h>

#include "plugins/harness.h"

static const shape grey = {SPATE_FORMAT_GRAY8, 32, 24};
static char *path;

static void write_source(int factor)
{
    g_autofree char *text = g_strdup_printf(
        "#pragma spate values level=1; shrink=1\n"
        "void kernel(int width, int height, int shrink, const unsigned char in[height][width],\n"
        "unsigned char out[height][width / shrink], int level, double time, double *frame) {\n"
        "#pragma omp parallel for collapse(2)\n"
        "for (int y = 0; y < height; y++) for (int x = 0; x < width / shrink; x++)\n"
        "out[y][x] = %d * level;\n"
        "*frame = 25 * time; }",
        factor);
    cr_assert(g_file_set_contents(path, text, -1, NULL));
}

static void begin(void)
{
    start_gstreamer();
    g_close(g_file_open_tmp("spate-XXXXXX.c", &path, NULL), NULL);
    write_source(1);
}

static void end(void)
{
    g_remove(path);
    g_free(path);
}

TestSuite(kernel_element, .init = begin, .fini = end);

static GstHarness *new_harness(void)
{
    g_autofree char *element = g_strdup_printf("spatekernel source=%s frame-delay=0", path);
    return harness_for(element, grey);
}

static void assert_gives(GstHarness *harness, int number, int level, int width)
{
    push_frames(harness, grey, number, 1);
    g_autoptr(GstBuffer) buffer = gst_harness_pull(harness);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    gint actual_width = 0;
    guint8 first = 0;
    gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &actual_width);
    gst_buffer_extract(buffer, 0, &first, 1);
    cr_assert(first == level && actual_width == width, "%d, %d wide", first, actual_width);
}

Test(kernel_element, values_change_while_playing_with_no_file_and_no_compiler)
{
    GstHarness *harness = new_harness();
    watched_bus *bus = watch_bus(harness);
    assert_gives(harness, 0, 1, 32);
    g_remove(path);
    g_setenv("PATH", "/nonexistent", TRUE);
    g_object_set(harness->element, "values", "level=7", NULL);
    assert_gives(harness, 1, 7, 32);
    g_object_set(harness->element, "values", "level=9;shrink=4", NULL);
    assert_gives(harness, 2, 9, 8);

    g_object_set(harness->element, "values", "levle=3", "post-messages", TRUE, NULL);
    assert_gives(harness, 3, 9, 8);
    g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
    g_autoptr(GstMessage) report = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
    double frame = 0;
    cr_assert(warning &&
              gst_structure_get_double(gst_message_get_structure(report), "frame", &frame));
    cr_assert_float_eq(frame, 3, 1e-9);
    watched_bus_free(bus);
    gst_harness_teardown(harness);
}

Test(kernel_element, the_file_is_read_each_time_it_starts)
{
    GstHarness *harness = new_harness();
    for (int factor = 1; factor <= 3; factor++) {
        assert_gives(harness, 0, factor, 32);
        write_source(factor + 1);
        gst_element_set_state(harness->element, GST_STATE_READY);
        gst_harness_play(harness);
        gst_harness_push_event(harness, gst_event_new_stream_start("again"));
        gst_harness_set_src_caps(harness, caps_for(grey));
    }
    gst_harness_teardown(harness);
}
