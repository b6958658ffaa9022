#include "plugins/harness.h"

TestSuite(chromakey, .init = start_gstreamer);

/* A stream's frames are noise, with no screen in them. */
static const shape nv12 = {SPATE_FORMAT_NV12, 64, 48};

static guint count_warnings(GstBus *bus, const char *words)
{
    guint count = 0;
    for (GstMessage *message; (message = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING));) {
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        count += strstr(warning->message, words) != NULL;
        gst_message_unref(message);
    }
    return count;
}

Test(chromakey, a_property_that_changes_the_output_format_loses_no_frame)
{
    GstHarness *harness = harness_for("spatechromakey frame-delay=2", nv12);
    push_frames(harness, nv12, 0, 4);
    cr_assert_str_eq(output_format(harness), "RGBA");
    g_object_set(harness->element, "background-color", "#102030", NULL);
    push_frames(harness, nv12, 4, 4);
    cr_assert_str_eq(output_format(harness), "NV12");
    g_object_set(harness->element, "background-color", NULL, NULL);
    push_frames(harness, nv12, 8, 4);
    gst_harness_push_event(harness, gst_event_new_eos());

    cr_assert_eq(gst_harness_buffers_in_queue(harness), 12);
    for (guint i = 0; i < 12; i++) {
        g_autoptr(GstBuffer) result = gst_harness_try_pull(harness);
        cr_assert_eq(GST_BUFFER_OFFSET(result), i);
        cr_assert_eq(gst_buffer_get_size(result), i / 4 == 1 ? 64 * 48 * 3 / 2 : 64 * 48 * 4);
    }
    gst_harness_teardown(harness);
}

Test(chromakey, alpha_is_preferred_when_downstream_takes_several_formats)
{
    const shape deep = {SPATE_FORMAT_P010, 64, 48};
    GstHarness *harness = harness_for("spatechromakey", deep);
    gst_harness_set_sink_caps_str(harness, "video/x-raw,format={P010_10LE,NV12,BGRx,BGRA}");
    push_frames(harness, deep, 0, 1);
    cr_assert_str_eq(output_format(harness), "BGRA");
    gst_harness_teardown(harness);
}

Test(chromakey, a_missing_screen_is_warned_of_once)
{
    const shape grey = {SPATE_FORMAT_GRAY8, 64, 48};
    GstHarness *harness = harness_for("spatechromakey", grey);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    push_frames(harness, grey, 0, 5);
    cr_assert_eq(count_warnings(bus, "no screen"), 1);
    gst_harness_teardown(harness);
}

Test(chromakey, a_bad_setting_stops_a_start_but_not_a_stream)
{
    GstHarness *harness = harness_for("spatechromakey clip-white=0.5", nv12);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    g_object_set(harness->element, "clip-black", 0.7, NULL);
    push_frames(harness, nv12, 0, 3);
    cr_assert_eq(count_warnings(bus, "clip-black is 0.7"), 1);

    gst_element_set_state(harness->element, GST_STATE_READY);
    g_object_set(harness->element, "clip-black", 0.0, "key-color", "greenish", NULL);
    cr_assert_eq(gst_element_set_state(harness->element, GST_STATE_PAUSED),
                 GST_STATE_CHANGE_FAILURE);
    g_autofree char *message = pop_error(bus);
    cr_assert(message && strstr(message, "key-color is 'greenish'"));
    gst_harness_teardown(harness);
}

Test(chromakey, a_still_that_cannot_be_read_is_an_error_that_names_it)
{
    GstHarness *harness = harness_for("spatechromakey clean-plate=nowhere.png", nv12);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    cr_assert_eq(gst_harness_push(harness, make_frame(nv12, 0)), GST_FLOW_ERROR);
    g_autofree char *message = pop_error(bus);
    cr_assert_str_eq(message, "clean-plate nowhere.png: No such file or directory");
    gst_harness_teardown(harness);
}
