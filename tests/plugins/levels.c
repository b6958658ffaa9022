#include "plugins/harness.h"

TestSuite(levels_element, .init = start_gstreamer);

Test(levels_element, each_frame_posts_its_own_histogram)
{
    const shape grey = {SPATE_FORMAT_GRAY8, 64, 48};
    GstHarness *harness = harness_for("spatelevels post-messages=true frame-delay=2", grey);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    push_frames(harness, grey, 0, 12);
    gst_harness_push_event(harness, gst_event_new_eos());

    for (int frame = 0; frame < 12; frame++) {
        g_autoptr(GstBuffer) input = make_frame(grey, frame);
        guint8 pixels[64 * 48];
        guint expected[256] = {0};
        gst_buffer_extract(input, 0, pixels, sizeof(pixels));
        for (size_t i = 0; i < sizeof(pixels); i++)
            expected[pixels[i]]++;

        g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
        cr_assert(message && gst_message_has_name(message, "spatelevels"));
        const GstStructure *figures = gst_message_get_structure(message);
        cr_assert_eq(g_value_get_uint64(gst_structure_get_value(figures, "timestamp")), input->pts);
        const GValue *counts = gst_structure_get_value(figures, "histogram");
        for (guint bin = 0; bin < 256; bin++)
            cr_assert_eq(g_value_get_uint(gst_value_array_get_value(counts, bin)), expected[bin]);
    }
    gst_harness_teardown(harness);
}

Test(levels_element, the_format_does_not_change)
{
    const shape i420 = {SPATE_FORMAT_I420, 64, 48};
    GstHarness *harness = harness_for("spatelevels", i420);
    gst_harness_set_sink_caps_str(harness, "video/x-raw,format=RGBA");
    cr_assert_eq(gst_harness_push(harness, make_frame(i420, 0)), GST_FLOW_NOT_NEGOTIATED);
    gst_harness_teardown(harness);
}
