#include "plugins/harness.h"

TestSuite(cuda_memory, .init = start_gstreamer);

static const spate_format on_gpu[] = {SPATE_FORMAT_NV12, SPATE_FORMAT_I420, SPATE_FORMAT_P010,
                                      SPATE_FORMAT_RGBA, SPATE_FORMAT_BGRA, SPATE_FORMAT_ARGB,
                                      SPATE_FORMAT_ABGR, SPATE_FORMAT_RGBX, SPATE_FORMAT_BGRX,
                                      SPATE_FORMAT_RGB,  SPATE_FORMAT_BGR};

#define GPU_CAPS "video/x-raw(memory:CUDAMemory)"

static gboolean is_on_gpu(GstBuffer *buffer)
{
    return gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), "gst.cuda.memory");
}

static void check_formats(const char *description, const char *out_caps)
{
    GstHarness *harness = harness_new(description);
    int number = 0;
    for (size_t from = 0; from < G_N_ELEMENTS(on_gpu); from++) {
        const shape input = {on_gpu[from], 130 + (int)from, 20 + (int)from};
        /* The library's suite covers every pair; new pools are slow. */
        for (size_t step = 0; step < 2; step++, number++) {
            const size_t to = (from + step) % G_N_ELEMENTS(on_gpu);
            g_autofree char *caps =
                g_strdup_printf("%s,format=%s", out_caps, format_name(on_gpu[to]));
            gst_harness_set_sink_caps_str(harness, caps);
            gst_harness_set_src_caps(harness, caps_for(input));
            push_frames(harness, input, number, 1);
            GstBuffer *result = gst_harness_try_pull(harness);
            cr_assert_eq(is_on_gpu(result), g_str_equal(out_caps, GPU_CAPS));
            assert_edges(result, input, number, on_gpu[to], NULL);
        }
    }
    gst_harness_teardown(harness);
}

Test(cuda_memory, gpu_to_gpu)
{
    check_formats("cudaupload ! " GPU_CAPS " ! spatesobel BACKEND", GPU_CAPS);
}

Test(cuda_memory, gpu_to_host)
{
    check_formats("cudaupload ! " GPU_CAPS " ! spatesobel BACKEND", "video/x-raw");
}

Test(cuda_memory, host_to_gpu)
{
    check_formats("spatesobel BACKEND", GPU_CAPS);
}

Test(cuda_memory, frames_stay_on_the_gpu_by_default_with_no_delay)
{
    const shape input = {SPATE_FORMAT_NV12, 64, 48};
    GstHarness *harness = harness_new("cudaupload ! " GPU_CAPS " ! spatesobel");
    gst_harness_set_live(harness, FALSE);
    gst_harness_set_src_caps(harness, caps_for(input));
    for (int i = 0; i < 3; i++) {
        push_frames(harness, input, i, 1);
        GstBuffer *result = gst_harness_try_pull(harness);
        cr_assert(result && is_on_gpu(result));
        assert_edges(result, input, i, input.format, NULL);
    }
    gst_harness_teardown(harness);
}

Test(cuda_memory, input_from_another_context_is_followed_there)
{
    const shape input = {SPATE_FORMAT_NV12, 64, 48};
    GstHarness *filter = harness_new("spatesobel BACKEND frame-delay=1");
    for (int i = 0; i < 2; i++) {
        GstHarness *uploader = harness_new("cudaupload ! " GPU_CAPS " ! identity");
        gst_harness_set_src_caps(uploader, caps_for(input));
        push_frames(uploader, input, 2 * i, 2);
        if (i == 0)
            gst_harness_set_src_caps(filter, gst_pad_get_current_caps(uploader->sinkpad));
        for (int j = 0; j < 2; j++)
            cr_assert_eq(gst_harness_push(filter, gst_harness_pull(uploader)), GST_FLOW_OK);

        g_autoptr(GstQuery) theirs = gst_query_new_context("gst.cuda.context");
        g_autoptr(GstQuery) ours = gst_query_new_context("gst.cuda.context");
        cr_assert(gst_pad_peer_query(uploader->sinkpad, theirs));
        cr_assert(gst_pad_peer_query(filter->sinkpad, ours));
        GstContext *their_context = NULL, *our_context = NULL;
        gst_query_parse_context(theirs, &their_context);
        gst_query_parse_context(ours, &our_context);
        cr_assert(gst_structure_is_equal(gst_context_get_structure(their_context),
                                         gst_context_get_structure(our_context)));
        gst_harness_teardown(uploader);
    }
    gst_harness_push_event(filter, gst_event_new_eos());
    assert_pulls(filter, input, 0, 4);
    gst_harness_teardown(filter);
}
