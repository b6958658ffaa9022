#include <gst/controller/controller.h>

#include "plugins/harness.h"

TestSuite(properties, .init = start_gstreamer);

static const shape grey = {SPATE_FORMAT_GRAY8, 40, 30};

Test(properties, each_one_reaches_the_library)
{
    GstHarness *harness = harness_for("spatesobel norm=l2 scale=1.5", grey);
    spate_sobel_params params = spate_sobel_defaults();
    params.norm = SPATE_NORM_L2;
    params.scale = 1.5f;
    push_frames(harness, grey, 0, 1);
    assert_edges(gst_harness_try_pull(harness), grey, 0, grey.format, &params);

    g_object_set(harness->element, "direction", SPATE_DIRECTION_Y, "threshold", 40.0, NULL);
    params.direction = SPATE_DIRECTION_Y;
    params.threshold = 40;
    push_frames(harness, grey, 1, 1);
    assert_edges(gst_harness_try_pull(harness), grey, 1, grey.format, &params);

    gint backend = 0;
    gdouble scale = 0;
    g_object_get(harness->element, "active-backend", &backend, "scale", &scale, NULL);
    cr_assert_eq(backend, (gint)test_backend());
    cr_assert_eq(scale, 1.5);
    gst_harness_teardown(harness);
}

Test(properties, a_controller_sets_them_for_each_frame_even_while_frames_are_held)
{
    GstHarness *harness = harness_for("spatesobel frame-delay=2", grey);
    g_autoptr(GstControlSource) ramp = gst_interpolation_control_source_new();
    g_object_set(ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 0, 0);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 4 * FRAME_DURATION, 2);
    GstObject *element = GST_OBJECT(harness->element);
    gst_object_add_control_binding(element,
                                   gst_direct_control_binding_new_absolute(element, "scale", ramp));

    push_frames(harness, grey, 0, 5);
    gst_harness_push_event(harness, gst_event_new_eos());
    for (int i = 0; i < 5; i++) {
        spate_sobel_params params = spate_sobel_defaults();
        params.scale = 0.5f * (float)i;
        assert_edges(gst_harness_try_pull(harness), grey, i, grey.format, &params);
    }
    gst_harness_teardown(harness);
}

static gint stop_meddling;

static gpointer meddle(gpointer element)
{
    for (int i = 0; !g_atomic_int_get(&stop_meddling); i++) {
        g_object_set(element, "scale", 1.0, "frame-delay", i % 4, "threads", i % 3, NULL);
        g_usleep(200);
    }
    return NULL;
}

Test(properties, another_thread_may_set_them_while_playing)
{
    GstHarness *harness = harness_for("spatesobel", grey);
    GThread *thread = g_thread_new("meddler", meddle, harness->element);
    push_frames(harness, grey, 0, 500);
    g_atomic_int_set(&stop_meddling, TRUE);
    g_thread_join(thread);
    gst_harness_push_event(harness, gst_event_new_eos());
    assert_pulls(harness, grey, 0, 500);
    gst_harness_teardown(harness);
}

Test(properties, cuda_fails_with_a_reason_rather_than_fall_back)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_parse_launch("spatesobel backend=cuda cuda-device-id=99", NULL));
    g_autoptr(watched_bus) bus = gst_bus_new();
    gst_element_set_bus(element, bus);
    cr_assert_eq(gst_element_set_state(element, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);

    spate_error reason;
    cr_assert_neq(spate_backend_probe(SPATE_BACKEND_CUDA, 99, &reason), SPATE_OK);
    g_autofree char *message = pop_error(bus);
    cr_assert_str_eq(message, reason.message);
    gst_element_set_state(element, GST_STATE_NULL);
}

static gpointer run_stream(gpointer unused)
{
    GstHarness *harness = harness_for("spatesobel frame-delay=1", grey);
    push_frames(harness, grey, 0, 50);
    gst_harness_push_event(harness, gst_event_new_eos());
    return harness;
}

Test(properties, pipelines_work_side_by_side_and_one_after_another)
{
    for (int round = 0; round < 2; round++) {
        GThread *threads[] = {g_thread_new("a", run_stream, NULL),
                              g_thread_new("b", run_stream, NULL)};
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
            GstHarness *harness = g_thread_join(threads[i]);
            assert_pulls(harness, grey, 0, 50);
            gst_harness_teardown(harness);
        }
    }
}
