#include <malloc.h>

#include "plugins/harness.h"

TestSuite(math_element, .init = start_gstreamer);

#define GREY "video/x-raw, format=GRAY8, width=8, height=8, framerate=0/1"

static GstFlowReturn push_flat(GstHarness *harness, guint8 level, int milliseconds)
{
    GstBuffer *frame = gst_buffer_new_and_alloc(64);
    gst_buffer_memset(frame, 0, level, 64);
    GST_BUFFER_PTS(frame) = (GstClockTime)milliseconds * GST_MSECOND;
    return gst_harness_push(harness, frame);
}

static int level_after(GstHarness *harness, guint8 level, int milliseconds)
{
    cr_assert_eq(push_flat(harness, level, milliseconds), GST_FLOW_OK);
    g_autoptr(GstBuffer) result = gst_harness_pull(harness);
    gst_buffer_extract(result, 0, &level, 1);
    return level;
}

static GstHarness *math_new(const char *expr)
{
    GstHarness *harness = harness_for("spatemath frame-delay=0", (shape){SPATE_FORMAT_GRAY8, 8, 8});
    g_object_set(harness->element, "expr", expr, NULL);
    return harness;
}

Test(math_element, values_change_for_each_frame_and_take_no_memory)
{
    GstHarness *harness = math_new("r");
    g_object_set(harness->element, "values", "gain=0", "expr", "r * gain + t / 255", NULL);
    size_t before = 0;
    for (int i = 0; i < 3000; i++) {
        char values[80];
        g_snprintf(values, sizeof(values), "gain=%d; a_long_name_that_is_not_used=%d", i % 5, i);
        g_object_set(harness->element, "values", values, NULL);
        cr_assert_eq(level_after(harness, 20, 1000 * (i / 30)), 20 * (i % 5) + i / 30);
        before = i == 100 ? mallinfo2().uordblks : before;
    }
    cr_assert_leq(mallinfo2().uordblks, before + 20000);
    gst_harness_teardown(harness);
}

Test(math_element, a_mistake_while_playing_keeps_the_last_good_expression)
{
    GstHarness *harness = math_new("1 - r");
    g_autoptr(watched_bus) bus = watch_bus(harness);
    cr_assert_eq(level_after(harness, 55, 0), 200);
    static const char *const mistakes[] = {"1 - q", "r2"};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_object_set(harness->element, "expr", mistakes[i], NULL);
        cr_assert_eq(level_after(harness, 5, 40), 250);
        g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
        cr_assert(warning, "%s", mistakes[i]);
    }
    g_object_set(harness->element, "expr", "r / 2, 0, 0", NULL);
    cr_assert_eq(level_after(harness, 50, 80), 25);
    cr_assert_str_eq(output_format(harness), "RGBA");
    gst_harness_teardown(harness);
}

static GstHarness *second_input(GstHarness *first, gboolean is_live)
{
    GstHarness *second = gst_harness_new_with_element(first->element, "sink_1", NULL);
    gst_harness_set_live(second, is_live);
    gst_harness_set_src_caps_str(second, GREY);
    return second;
}

static gpointer push_second(gpointer harness)
{
    for (guint8 i = 0; i < 5; i++)
        push_flat(harness, 20 * i, 5 + 30 * i);
    gst_harness_push_event(harness, gst_event_new_eos());
    return NULL;
}

Test(math_element, each_frame_gets_the_second_streams_frame_of_its_time)
{
    GstHarness *first = math_new("r + r2"), *second = second_input(first, FALSE);
    GThread *other = g_thread_new("second", push_second, second);
    const int times[] = {0, 7, 36, 100, 101, 900}, levels[] = {100, 100, 120, 160, 160, 180};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        cr_assert_eq(level_after(first, 100, times[i]), levels[i], "at %d ms", times[i]);
    g_thread_join(other);
    gst_harness_teardown(second);
    gst_harness_teardown(first);
}

Test(math_element, a_live_second_stream_is_not_waited_for)
{
    GstHarness *first = math_new("r + r2"), *second = second_input(first, TRUE);
    push_flat(second, 7, 0);
    cr_assert_eq(level_after(first, 100, 500), 107);
    cr_assert_eq(level_after(first, 50, 900), 57);
    gst_harness_push_event(first, gst_event_new_eos());
    cr_assert_eq(push_flat(second, 7, 1000), GST_FLOW_EOS);
    gst_harness_teardown(second);
    gst_harness_teardown(first);
}
