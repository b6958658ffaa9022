/* An element with two inputs. */
#include "plugins/harness.h"

TestSuite(mix_element, .init = start_gstreamer);

typedef struct inputs {
    GstHarness *first, *second;
} inputs;

static inputs inputs_new(const char *first_caps, const char *second_caps)
{
    GstHarness *first = gst_harness_new_with_padnames("spatemix", "sink_0", "src");
    GstHarness *second = gst_harness_new_with_element(first->element, "sink_1", NULL);
    gst_harness_set_live(first, FALSE);
    gst_harness_set_live(second, FALSE);
    gst_harness_set_src_caps_str(first, first_caps);
    gst_harness_set_src_caps_str(second, second_caps);
    return (inputs){first, second};
}

static void push_flat(GstHarness *harness, guint8 level, GstClockTime milliseconds)
{
    GstBuffer *frame = gst_buffer_new_and_alloc(64);
    gst_buffer_memset(frame, 0, level, 64);
    GST_BUFFER_PTS(frame) = milliseconds * GST_MSECOND;
    cr_assert_eq(gst_harness_push(harness, frame), GST_FLOW_OK);
}

static gpointer push_second(gpointer harness)
{
    for (guint8 i = 0; i < 5; i++)
        push_flat(harness, 20 * i, 5 + 30 * (GstClockTime)i);
    gst_harness_push_event(harness, gst_event_new_eos());
    return NULL;
}

#define GREY "video/x-raw, format=GRAY8, width=8, height=8, framerate=0/1"

Test(mix_element, uneven_frames_keep_their_times_and_get_the_other_frame_of_that_time)
{
    const inputs both = inputs_new(GREY, GREY ", interlace-mode=interleaved");
    GThread *other = g_thread_new("second", push_second, both.second);
    const int times[] = {0, 7, 33, 100, 101, 900}, levels[] = {100, 50, 50, 80, 80, 90};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        push_flat(both.first, 100, (GstClockTime)times[i]);
        g_autoptr(GstBuffer) result = gst_harness_pull(both.first);
        guint8 level = 0;
        gst_buffer_extract(result, 63, &level, 1);
        cr_assert_eq(GST_BUFFER_PTS(result), (GstClockTime)times[i] * GST_MSECOND);
        cr_assert_eq(level, levels[i], "%d at %d ms", level, times[i]);
    }
    g_thread_join(other);
    gst_harness_teardown(both.second);
    gst_harness_teardown(both.first);
}
