/* Inputs that come, go, stall and move. tests/e2e/test_composite.py checks the pixels. */
#include <gst/controller/controller.h>

#include "plugins/harness.h"
#include "support/driver_calls.h"

TestSuite(composite_element, .init = start_gstreamer);
TestSuite(cuda_composite_element, .init = start_gstreamer);

#define GREY "video/x-raw, format=GRAY8, width=8, height=1, framerate=25/1"

static GstHarness *add_input(GstElement *element, const char *pad, gboolean is_live)
{
    GstHarness *input = gst_harness_new_with_element(element, pad, NULL);
    gst_harness_set_live(input, is_live);
    gst_harness_set_src_caps_str(input, GREY);
    return input;
}

static GstHarness *output_new(gboolean is_live)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("spatecomposite", NULL));
    g_object_set(element, "backend", test_backend(), "background", SPATE_BACKGROUND_BLACK, NULL);
    GstHarness *harness = gst_harness_new_with_element(element, "sink_0", "src");
    gst_harness_set_live(harness, is_live);
    gst_harness_set_caps_str(harness, GREY, GREY);
    return harness;
}

static void push_flat(GstHarness *harness, guint8 level, int number)
{
    GstBuffer *frame = gst_buffer_new_and_alloc(8);
    gst_buffer_memset(frame, 0, level, 8);
    GST_BUFFER_PTS(frame) = (GstClockTime)number * FRAME_DURATION;
    GST_BUFFER_DURATION(frame) = FRAME_DURATION;
    cr_assert_eq(gst_harness_push(harness, frame), GST_FLOW_OK);
}

static void assert_row(GstHarness *harness, const char *expected)
{
    g_autoptr(GstBuffer) frame = gst_harness_pull(harness);
    char row[9] = {0};
    cr_assert(frame && gst_buffer_extract(frame, 0, row, 8) == 8);
    cr_assert_str_eq(row, expected);
}

static GObject *pad_of(GstHarness *input)
{
    return G_OBJECT(GST_PAD_PEER(input->srcpad));
}

Test(composite_element, a_layer_moves_sinks_and_leaves_while_playing)
{
    GstHarness *lower = output_new(FALSE), *upper = add_input(lower->element, "sink_1", FALSE);
    g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
    g_object_set(source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set((gpointer)source, 0, 6);
    gst_timed_value_control_source_set((gpointer)source, 2 * FRAME_DURATION, 2);
    gst_object_add_control_binding(
        GST_OBJECT(pad_of(upper)),
        gst_direct_control_binding_new_absolute(GST_OBJECT(pad_of(upper)), "xpos", source));

    const char *rows[] = {"aaaaaacc", "aaaacccc", "aacccaaa", "aabbbaaa", "aaaaaaaa"};
    for (int i = 0; i < 5; i++) {
        g_object_set(pad_of(upper), "width", i < 2 ? -1 : 3, "alpha", i < 3 ? 1.0 : 0.5, NULL);
        g_object_set(pad_of(lower), "zorder", i < 4 ? 0 : 7, NULL);
        push_flat(lower, 'a', i), push_flat(upper, 'c', i);
        assert_row(lower, rows[i]);
    }
    gst_harness_teardown(upper);
    push_flat(lower, 'd', 5);
    assert_row(lower, "dddddddd");
    gst_harness_teardown(lower);
}

Test(composite_element, a_live_layer_that_stalls_stays_and_one_that_ends_goes)
{
    GstHarness *lower = output_new(TRUE), *upper = add_input(lower->element, "sink_1", TRUE);
    g_object_set(pad_of(upper), "xpos", 4, NULL);
    push_flat(lower, 'a', 0), push_flat(upper, 'x', 0);
    assert_row(lower, "aaaaxxxx");

    /* Only the clock can end the wait for the second input. */
    push_flat(lower, 'b', 1);
    g_autoptr(GstTestClock) clock = (GstTestClock *)gst_element_get_clock(lower->element);
    gst_test_clock_set_time(clock, 5 * FRAME_DURATION / 2);
    while (gst_harness_buffers_received(lower) < 2) {
        GstClockID due = gst_test_clock_process_next_clock_id(clock);
        g_clear_pointer(&due, gst_clock_id_unref);
        g_usleep(500);
    }
    assert_row(lower, "bbbbxxxx");

    gst_harness_push_event(upper, gst_event_new_eos());
    push_flat(lower, 'c', 2);
    assert_row(lower, "cccccccc");
    gst_harness_teardown(upper);
    gst_harness_teardown(lower);
}

/* Each frame goes up once, and nothing comes down. */
Test(cuda_composite_element, layers_and_their_tensor_stay_on_the_device)
{
    GstHarness *harness = harness_new(
        "videotestsrc num-buffers=12 ! video/x-raw, format=GRAY8, width=64, height=48"
        " ! spatesobel BACKEND ! tee name=tee ! queue ! mix. tee. ! queue ! mix."
        " tee. ! queue ! spateconvert BACKEND ! video/x-raw, format=NV12 ! mix."
        " spatecomposite name=mix BACKEND sink_1::width=100 sink_1::alpha=0.5 sink_2::xpos=7"
        " ! spatetensor BACKEND device-pointer=true batch-size=4 ! identity");
    gst_harness_play(harness);
    for (int i = 0; i < 3; i++)
        gst_buffer_unref(gst_harness_pull(harness));
    gst_harness_teardown(harness);
    cr_assert_eq(take_driver_calls().transfers, 12);
}
