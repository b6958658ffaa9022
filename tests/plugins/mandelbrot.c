#include <gst/video/navigation.h>

#include "plugins/harness.h"

TestSuite(mandelbrot_element, .init = start_gstreamer);

#define CAPS "video/x-raw,format=RGBA,width=64,height=48,framerate=25/1"

static GstHarness *play(const char *properties, const char *caps)
{
    g_autofree char *text = g_strconcat("spatemandelbrotsrc ", properties, NULL);
    g_autoptr(GstElement) source = gst_object_ref_sink(gst_parse_launch(text, NULL));
    g_object_set(source, "backend", test_backend(), NULL);
    GstHarness *harness = gst_harness_new_with_element(source, NULL, "src");
    gst_harness_set_sink_caps_str(harness, caps);
    gst_harness_set_blocking_push_mode(harness);
    gst_harness_play(harness);
    return harness;
}

/* Takes the buffer, which must be the library's picture of c = i at this span. */
static void assert_view(GstBuffer *buffer, double span)
{
    spate_context *context = open_context(test_params());
    spate_mandelbrot *mandelbrot = NULL;
    assert_ok(spate_mandelbrot_create(&mandelbrot, context, &error));
    g_autofree char *text = g_strdup_printf("%.17g", span);
    spate_mandelbrot_params view = spate_mandelbrot_defaults();
    view.re = "0";
    view.im = "1";
    view.span = text;
    guint8 expected[64 * 48 * 4], actual[sizeof(expected)];
    const spate_image image = {SPATE_FORMAT_RGBA, 64, 48, .data = {expected}, .stride = {256}};
    assert_ok(spate_mandelbrot_draw(mandelbrot, &image, &view, &error));
    cr_assert_eq(gst_buffer_extract(buffer, 0, actual, sizeof(actual)), sizeof(actual));
    int differing = 0;
    for (gsize i = 0; i < sizeof(actual); i++)
        differing += abs(actual[i] - expected[i]) > 3;
    cr_assert_lt(differing, 20, "%d samples differ at a span of %g", differing, span);
    gst_buffer_unref(buffer);
    spate_mandelbrot_destroy(mandelbrot);
    spate_context_destroy(context);
}

Test(mandelbrot_element, a_zoom_runs_at_its_speed_from_the_span)
{
    GstHarness *harness = play("re=0 im=1 span=0.5 zoom-speed=1e50", CAPS);
    for (int frame = 0; frame < 12; frame++) {
        GstBuffer *buffer = gst_harness_pull(harness);
        cr_assert_eq(buffer->pts, frame * FRAME_DURATION);
        assert_view(buffer, 0.5 * pow(1e-2, frame));
    }
    gst_harness_teardown(harness);
}

Test(mandelbrot_element, a_duration_ends_at_the_span)
{
    GstHarness *harness = play("re=0 im=1 span=4.2e-40 duration=0.2", CAPS);
    gint64 duration = 0;
    cr_assert(gst_element_query_duration(harness->element, GST_FORMAT_TIME, &duration));
    cr_assert_eq(duration, GST_SECOND / 5);
    for (int frame = 0; frame < 5; frame++)
        assert_view(gst_harness_pull(harness), 4.2 * pow(1e-10, frame));
    GstBuffer *extra = NULL;
    cr_assert(gst_harness_pull_until_eos(harness, &extra) && !extra);
    gst_harness_teardown(harness);
}

static GstElement *paused(const char *properties, const char *caps, GstElement **sink)
{
    g_autofree char *text =
        g_strdup_printf("spatemandelbrotsrc name=source backend=%d %s ! %s ! fakesink name=sink",
                        test_backend(), properties, caps);
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(text, NULL));
    *sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    cr_assert_neq(gst_element_set_state(pipeline, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    return pipeline;
}

static GstBuffer *prerolled(GstElement *pipeline, GstElement *sink)
{
    cr_assert_eq(gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                 GST_STATE_CHANGE_SUCCESS);
    g_autoptr(GstSample) sample = NULL;
    g_object_get(sink, "last-sample", &sample, NULL);
    return gst_buffer_ref(gst_sample_get_buffer(sample));
}

Test(mandelbrot_element, a_seek_gives_the_frame_of_its_time)
{
    g_autoptr(GstElement) sink = NULL;
    g_autoptr(GstElement) pipeline =
        paused("re=0 im=1 span=1 zoom-speed=10 duration=90", CAPS, &sink);
    assert_view(prerolled(pipeline, sink), 1);
    cr_assert(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      60 * GST_SECOND + FRAME_DURATION / 2));
    assert_view(prerolled(pipeline, sink), 1e-60);
    cr_assert(gst_element_seek(pipeline, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET,
                               2 * GST_SECOND + FRAME_DURATION));
    assert_view(prerolled(pipeline, sink), 1e-2);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

/* The frame would take many minutes. */
Test(mandelbrot_element, a_state_change_stops_a_slow_frame, .timeout = 60)
{
    g_autoptr(GstElement) sink = NULL;
    g_autoptr(GstElement) pipeline =
        paused("re=0.25 im=0 span=1e-10000 iterations=16000000", CAPS, &sink);
    cr_assert_eq(gst_element_get_state(pipeline, NULL, NULL, GST_SECOND / 2),
                 GST_STATE_CHANGE_ASYNC);
    cr_assert_eq(gst_element_set_state(pipeline, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    cr_assert_null(pop_error(bus));
}

static void assert_place(GstHarness *harness, GstEvent *event, double re, double im, double span)
{
    cr_assert(gst_harness_push_upstream_event(harness, event));
    g_autofree char *x = NULL, *y = NULL, *width = NULL;
    g_object_get(harness->element, "re", &x, "im", &y, "span", &width, NULL);
    cr_assert(fabs(g_ascii_strtod(x, NULL) - re) + fabs(g_ascii_strtod(y, NULL) - im) +
                      fabs(g_ascii_strtod(width, NULL) - span) <
                  1e-9,
              "%s, %s, %s", x, y, width);
}

Test(mandelbrot_element, the_pointer_and_keys_move_the_view)
{
    GstHarness *harness = play("re=0 im=0 span=6.4", CAPS);
    gst_buffer_unref(gst_harness_pull(harness));
    assert_place(harness, gst_navigation_event_new_mouse_move(9, 9, 0), 0, 0, 6.4);
    assert_place(harness, gst_navigation_event_new_mouse_button_press(1, 10, 10, 0), 0, 0, 6.4);
    assert_place(harness, gst_navigation_event_new_mouse_move(20, 15, 0), -1, 0.5, 6.4);
    assert_place(harness, gst_navigation_event_new_mouse_button_release(1, 20, 15, 0), -1, 0.5,
                 6.4);
    assert_place(harness, gst_navigation_event_new_mouse_button_press(1, 52, 4, 0), -1, 0.5, 6.4);
    assert_place(harness, gst_navigation_event_new_mouse_button_release(1, 52, 4, 0), 0, 1.5, 3.2);
    assert_place(harness, gst_navigation_event_new_mouse_scroll(32, 24, 0, -1, 0), 0, 1.5, 4);
    assert_place(harness, gst_navigation_event_new_key_press("Down", 0), 0, 1.1, 4);
    assert_place(harness, gst_navigation_event_new_key_press("q", 0), 0, 1.1, 4);
    gst_harness_teardown(harness);
}

Test(mandelbrot_element, a_half_typed_number_keeps_the_last_view)
{
    GstHarness *harness = play("re=0 im=1 span=0.5", CAPS);
    gst_buffer_unref(gst_harness_pull(harness));
    g_object_set(harness->element, "span", "1e-", NULL);
    for (int frame = 0; frame < 4; frame++)
        assert_view(gst_harness_pull(harness), 0.5);
    g_object_set(harness->element, "span", "1e-30", NULL);
    for (int frame = 0; frame < 2; frame++)
        gst_buffer_unref(gst_harness_pull(harness));
    assert_view(gst_harness_pull(harness), 1e-30);
    gst_harness_teardown(harness);
}

Test(mandelbrot_element, a_live_source_leaves_out_late_frames)
{
    GstHarness *harness = play("re=0 im=1 span=1 zoom-speed=10 is-live=true", CAPS);
    cr_assert(gst_harness_wait_for_clock_id_waits(harness, 1, 60));
    cr_assert(gst_harness_set_time(harness, 3 * GST_SECOND));
    cr_assert(gst_harness_crank_single_clock_wait(harness));
    assert_view(gst_harness_pull(harness), 1);
    cr_assert(gst_harness_crank_single_clock_wait(harness));
    assert_view(gst_harness_pull(harness), 1e-3);
    gst_harness_teardown(harness);
}

Test(mandelbrot_element, pausing_a_live_source_abandons_a_slow_frame, .timeout = 60)
{
    GstHarness *harness = play("re=0.25 im=0 span=1e-10000 iterations=16000000 is-live=true", CAPS);
    g_usleep(G_USEC_PER_SEC / 5);
    gst_element_set_state(harness->element, GST_STATE_PAUSED);
    g_object_set(harness->element, "re", "0", "im", "1", "span", "1", "iterations", 0, NULL);
    g_usleep(G_USEC_PER_SEC / 5);
    gst_element_set_state(harness->element, GST_STATE_PLAYING);
    cr_assert(gst_harness_crank_single_clock_wait(harness));
    assert_view(gst_harness_pull(harness), 1);
    gst_harness_teardown(harness);
}
