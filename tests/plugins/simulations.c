#include "plugins/harness.h"

TestSuite(simulations, .init = start_gstreamer);

static GstElement *paused(const char *source, const char *properties)
{
    g_autofree char *text = g_strdup_printf(
        "%s name=ours backend=%d %s ! video/x-raw,format=RGBA,width=32,height=64,framerate=25/1"
        " ! fakesink name=sink",
        source, test_backend(), properties);
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(text, NULL));
    cr_assert_neq(gst_element_set_state(pipeline, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    return pipeline;
}

static GBytes *frame_at(GstElement *pipeline, int frame)
{
    cr_assert_eq(gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                 GST_STATE_CHANGE_SUCCESS);
    cr_assert(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      frame * FRAME_DURATION));
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    g_autoptr(GstSample) sample = NULL;
    gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "sink::last-sample", &sample, NULL);
    gpointer data = NULL;
    gsize size = 0;
    gst_buffer_extract_dup(gst_sample_get_buffer(sample), 0, G_MAXSIZE, &data, &size);
    return g_bytes_new_take(data, size);
}

Test(simulations, bubbles_seek_both_ways)
{
    g_autoptr(GstElement) pipeline = paused("spateftmsrc", "grid=16x32 end-time=1 duration=0.44");
    g_autoptr(GBytes) early = frame_at(pipeline, 3);
    g_autoptr(GBytes) late = frame_at(pipeline, 10);
    g_autoptr(GBytes) early_again = frame_at(pipeline, 3);
    cr_assert(g_bytes_equal(early, early_again) && !g_bytes_equal(early, late));

    g_autoptr(GstStructure) stats = NULL;
    double time = 0;
    gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "ours::stats", &stats, NULL);
    cr_assert(gst_structure_get_double(stats, "time", &time));
    cr_assert_float_eq(time, 0.3, 0.011);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

/* The one frame would take days. */
Test(simulations, bubbles_stop_in_mid_frame, .timeout = 60)
{
    g_autoptr(GstElement) pipeline =
        paused("spateftmsrc", "grid=32x64 end-time=1e4 max-drift=1 duration=0.01");
    cr_assert_eq(gst_element_get_state(pipeline, NULL, NULL, 50 * GST_MSECOND),
                 GST_STATE_CHANGE_ASYNC);
    cr_assert_eq(gst_element_set_state(pipeline, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
}

static const shape grey = {SPATE_FORMAT_GRAY8, 40, 30};

/* Pushes a frame, and gives the range of the result's levels. */
static int contrast_after(GstHarness *harness, shape input, int number)
{
    push_frames(harness, input, number, 1);
    g_autoptr(GstBuffer) buffer = gst_harness_try_pull(harness);
    cr_assert_not_null(buffer);
    GstMapInfo map;
    cr_assert(gst_buffer_map(buffer, &map, GST_MAP_READ));
    int low = 255, high = 0;
    for (gsize i = 0; i < map.size; i += 4) {
        low = MIN(low, map.data[i]);
        high = MAX(high, map.data[i]);
    }
    gst_buffer_unmap(buffer, &map);
    return high - low;
}

Test(simulations, heat_goes_on_through_a_change_and_starts_again_at_a_flush_or_a_new_size)
{
    GstHarness *harness = harness_for("spateheat colors=grey frame-delay=0", grey);
    const int sharp = contrast_after(harness, grey, 0), soft = contrast_after(harness, grey, 1);
    cr_assert_str_eq(output_format(harness), "RGBA");
    cr_assert(sharp > 24 && soft < sharp / 2);
    g_object_set(harness->element, "diffusivity", 1e-6, NULL);
    cr_assert_leq(abs(contrast_after(harness, grey, 2) - soft), 1);

    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_flush_start());
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
    g_object_set(harness->element, "diffusivity", 200.0, NULL);
    cr_assert_eq(contrast_after(harness, grey, 0), sharp);
    cr_assert_eq(contrast_after(harness, grey, 1), soft);

    const shape larger = {SPATE_FORMAT_GRAY8, 64, 48};
    gst_harness_set_src_caps(harness, caps_for(larger));
    cr_assert_gt(contrast_after(harness, larger, 2), 24);
    gst_harness_teardown(harness);
}
