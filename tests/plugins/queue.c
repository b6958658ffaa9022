/* Frames in flight: latency, draining and flushing. */
#include "plugins/harness.h"

TestSuite(queue, .init = start_gstreamer);

static const shape nv12 = {SPATE_FORMAT_NV12, 64, 48};

static GstHarness *holding_two(void)
{
    GstHarness *harness = harness_for("spatesobel frame-delay=2", nv12);
    push_frames(harness, nv12, 0, 5);
    assert_pulls(harness, nv12, 0, 3);
    return harness;
}

Test(queue, the_delay_is_reported_and_drained_at_the_end)
{
    GstHarness *harness = holding_two();
    cr_assert_eq(gst_harness_query_latency(harness), 2 * FRAME_DURATION);
    gst_harness_push_event(harness, gst_event_new_eos());
    assert_pulls(harness, nv12, 3, 2);
    gst_harness_teardown(harness);
}

Test(queue, a_flush_drops_what_is_held)
{
    GstHarness *harness = holding_two();
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_flush_start());
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
    push_frames(harness, nv12, 100, 3);
    assert_pulls(harness, nv12, 100, 1);
    gst_harness_teardown(harness);
}

Test(queue, new_caps_lose_no_frame)
{
    const shape bgra = {SPATE_FORMAT_BGRA, 19, 7};
    GstHarness *harness = holding_two();
    gst_harness_set_src_caps(harness, caps_for(bgra));
    assert_pulls(harness, nv12, 3, 2);
    push_frames(harness, bgra, 5, 3);
    assert_pulls(harness, bgra, 5, 1);
    gst_harness_teardown(harness);
}

Test(queue, a_new_wish_from_downstream_loses_no_frame)
{
    GstHarness *harness = holding_two();
    gst_harness_set_sink_caps_str(harness, "video/x-raw,format=GRAY8");
    push_frames(harness, nv12, 5, 1);
    assert_pulls(harness, nv12, 3, 2);
    gst_harness_push_event(harness, gst_event_new_eos());
    assert_edges(gst_harness_try_pull(harness), nv12, 5, SPATE_FORMAT_GRAY8, NULL);
    gst_harness_teardown(harness);
}

Test(queue, a_discontinuity_stays_on_its_own_frame)
{
    GstHarness *harness = holding_two();
    GstBuffer *jump = make_frame(nv12, 50);
    GST_BUFFER_FLAG_SET(jump, GST_BUFFER_FLAG_DISCONT);
    cr_assert_eq(gst_harness_push(harness, jump), GST_FLOW_OK);
    push_frames(harness, nv12, 51, 3);
    cr_assert_eq(gst_harness_buffers_in_queue(harness), 4);
    for (int i = 0; i < 4; i++) {
        g_autoptr(GstBuffer) result = gst_harness_try_pull(harness);
        cr_assert_eq(GST_BUFFER_IS_DISCONT(result), GST_BUFFER_OFFSET(result) == 50);
    }
    gst_harness_teardown(harness);
}

Test(queue, the_delay_can_change_while_playing)
{
    GstHarness *harness = holding_two();
    g_object_set(harness->element, "frame-delay", 0, NULL);
    push_frames(harness, nv12, 5, 1);
    assert_pulls(harness, nv12, 3, 3);
    cr_assert_eq(gst_harness_query_latency(harness), 0);
    g_object_set(harness->element, "frame-delay", 8, NULL);
    push_frames(harness, nv12, 6, 20);
    assert_pulls(harness, nv12, 6, 12);
    gst_harness_teardown(harness);
}

Test(queue, by_default_only_a_gpu_behind_a_source_that_is_not_live_holds_frames)
{
    for (gboolean live = FALSE; live <= TRUE; live++) {
        GstHarness *harness = harness_for("spatesobel", (shape){SPATE_FORMAT_RGB, 8, 8});
        gst_harness_set_live(harness, live);
        gst_harness_set_src_caps(harness, caps_for(nv12));
        const int delay = !live && test_backend() == SPATE_BACKEND_CUDA ? 2 : 0;
        push_frames(harness, nv12, 0, 4);
        assert_pulls(harness, nv12, 0, 4 - delay);
        cr_assert_eq(gst_harness_query_latency(harness), (GstClockTime)delay * FRAME_DURATION);
        gst_harness_teardown(harness);
    }
}

Test(queue, late_frames_are_dropped)
{
    GstHarness *harness = harness_for("spatesobel", nv12);
    gst_harness_push_upstream_event(harness, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2,
                                                               (GstClockTimeDiff)FRAME_DURATION / 2,
                                                               2 * FRAME_DURATION));
    push_frames(harness, nv12, 0, 6);
    assert_pulls(harness, nv12, 3, 3);
    gst_harness_teardown(harness);
}

Test(queue, the_pool_offered_upstream_covers_the_held_frames)
{
    GstHarness *harness = harness_for("spatesobel frame-delay=2", nv12);
    g_autoptr(GstCaps) caps = caps_for(nv12);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    cr_assert(gst_pad_peer_query(harness->srcpad, query));
    g_autoptr(GstBufferPool) pool = NULL;
    guint min = 0;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, &min, NULL);
    cr_assert_eq(min, 2);
    cr_assert_eq(strstr(G_OBJECT_TYPE_NAME(pool), "Spate") != NULL,
                 test_backend() == SPATE_BACKEND_CUDA);

    /* Its buffers must outlive the element. */
    GstBuffer *buffer = NULL;
    cr_assert(gst_buffer_pool_set_active(pool, TRUE));
    cr_assert_eq(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
    gst_harness_teardown(harness);
    cr_assert_eq(gst_buffer_memset(buffer, 0, 1, 64 * 48 * 3 / 2), 64 * 48 * 3 / 2);
    gst_buffer_unref(buffer);
    cr_assert(gst_buffer_pool_set_active(pool, FALSE));
}
