/* Several of Spate's elements in a row. */
#include "plugins/harness.h"
#include "support/driver_calls.h"

TestSuite(chains, .init = start_gstreamer);
TestSuite(cuda_chains, .init = start_gstreamer);

enum {
    FRAMES = 12,
};

#define LEVELS "spatelevels BACKEND frame-delay=0"
#define SOBEL "spatesobel BACKEND frame-delay=0"
#define CANNY "spatecanny BACKEND frame-delay=0"
#define GPU_CAPS "video/x-raw(memory:CUDAMemory)"

/* Takes both. */
static void assert_same_frame(GstBuffer *actual, GstBuffer *expected, shape frame)
{
    const GstVideoInfo info = info_for(frame);
    GstBuffer *buffers[] = {actual, expected};
    canvas copies[2];
    spate_context *reference = open_reference();
    for (int i = 0; i < 2; i++) {
        GstVideoFrame mapped;
        cr_assert(buffers[i] && gst_video_frame_map(&mapped, &info, buffers[i], GST_MAP_READ));
        const spate_image image = image_of(&mapped, frame.format);
        copies[i] = canvas_new(frame.format, frame.width, frame.height, LAYOUT_TIGHT);
        assert_ok(spate_image_copy(reference, &image, &copies[i].image, &error));
        gst_video_frame_unmap(&mapped);
        gst_buffer_unref(buffers[i]);
    }
    assert_same_canvas(&copies[0], &copies[1], format_name(frame.format));
    spate_context_destroy(reference);
    canvas_free(&copies[0]);
    canvas_free(&copies[1]);
}

static GstHarness *harness_of(const char *description, shape input)
{
    GstHarness *harness = harness_new(description);
    gst_harness_set_src_caps(harness, caps_for(input));
    return harness;
}

static GstBuffer *through(GstHarness *harness, GstBuffer *input)
{
    cr_assert_eq(gst_harness_push(harness, input), GST_FLOW_OK);
    return gst_harness_try_pull(harness);
}

/* Between two elements that are used alone, the frame is in system memory. */
Test(chains, a_chain_gives_what_its_elements_give_one_by_one)
{
    GstHarness *levels = harness_new(LEVELS), *sobel = harness_new(SOBEL);
    GstHarness *chains[] = {harness_new(LEVELS " ! " SOBEL),
                            harness_new(LEVELS " ! queue ! " SOBEL),
                            harness_new(LEVELS " ! tee ! identity ! " SOBEL)};
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        const shape input = {format, 130 + (int)format, 20 + (int)format};
        GstHarness *chain = chains[format % 3], *all[] = {chain, levels, sobel};
        for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
            gst_harness_set_src_caps(all[i], caps_for(input));
        push_frames(chain, input, 0, 3);
        for (int i = 0; i < 3; i++)
            assert_same_frame(gst_harness_pull(chain),
                              through(sobel, through(levels, make_frame(input, i))), input);
    }
    gst_harness_teardown(levels);
    gst_harness_teardown(sobel);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
        gst_harness_teardown(chains[i]);
}

static GstPadProbeReturn replace_picture(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const shape *input = data;
    GstBuffer *frame = info->data = gst_buffer_make_writable(info->data);
    const int number = (int)GST_BUFFER_OFFSET(frame);
    assert_edges(gst_buffer_ref(frame), *input, number, input->format, NULL);

    const GstVideoInfo video = info_for(*input);
    g_autoptr(GstBuffer) other = make_frame(*input, number);
    GstVideoFrame from, to;
    cr_assert(gst_video_frame_map(&from, &video, other, GST_MAP_READ));
    cr_assert(gst_video_frame_map(&to, &video, frame, GST_MAP_WRITE));
    cr_assert(gst_video_frame_copy(&to, &from));
    gst_video_frame_unmap(&from);
    gst_video_frame_unmap(&to);
    return GST_PAD_PROBE_OK;
}

Test(chains, a_probe_between_two_elements_reads_a_finished_frame_and_may_change_it)
{
    shape input = {SPATE_FORMAT_NV12, 1278, 718};
    GstHarness *harness = harness_of(SOBEL " ! identity ! " SOBEL, input);
    g_autoptr(GstElement) between = gst_harness_find_element(harness, "identity");
    gst_pad_add_probe(between->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, replace_picture, &input,
                      NULL);
    push_frames(harness, input, 0, 4);
    assert_pulls(harness, input, 0, 4);
    gst_harness_teardown(harness);
}

/* For FRAMES frames, once the pools are full. */
static driver_calls calls_of(GstHarness *harness, shape input)
{
    gst_harness_set_drop_buffers(harness, TRUE);
    gst_harness_set_src_caps(harness, caps_for(input));
    push_frames(harness, input, 0, FRAMES);
    take_driver_calls();
    push_frames(harness, input, FRAMES, FRAMES);
    return take_driver_calls();
}

static driver_calls calls_of_chain(const char *description, shape input)
{
    GstHarness *harness = harness_new(description);
    const driver_calls calls = calls_of(harness, input);
    gst_harness_teardown(harness);
    return calls;
}

Test(cuda_chains, more_elements_add_no_transfer_and_no_wait)
{
    GstHarness *shorter = harness_new(LEVELS " ! " SOBEL);
    GstHarness *longer = harness_new(LEVELS " ! " SOBEL " ! " CANNY " ! " LEVELS " ! " SOBEL);
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        const shape input = {format, 70, 38};
        const driver_calls two = calls_of(shorter, input), five = calls_of(longer, input);
        cr_assert(two.transfers >= 2 * FRAMES && two.waits >= FRAMES);
        cr_assert_eq(five.transfers, two.transfers, "%s", format_name(format));
        cr_assert_eq(five.waits, two.waits, "%s", format_name(format));
    }
    gst_harness_teardown(shorter);
    gst_harness_teardown(longer);
}

Test(cuda_chains, arrays_stay_on_the_device_too)
{
    const shape input = {SPATE_FORMAT_RGBA, 70, 38};
    const driver_calls plain = calls_of_chain(LEVELS " ! " SOBEL, input);
    const char *const middles[] = {
        "spatendvi BACKEND red=red nir=blue ! spatecolormap BACKEND contrast=stretch",
        "spatehistogram BACKEND ! spatecolormap BACKEND contrast=equalize",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(middles); i++) {
        g_autofree char *description = g_strjoin(" ! ", LEVELS, middles[i], SOBEL, NULL);
        const driver_calls calls = calls_of_chain(description, input);
        cr_assert_eq(calls.transfers, plain.transfers, "%s", middles[i]);
        cr_assert_eq(calls.waits, plain.waits, "%s", middles[i]);
    }
}

Test(cuda_chains, an_aggregator_takes_its_inputs_on_the_device)
{
    GstHarness *harness = harness_new(
        "videotestsrc num-buffers=12 ! video/x-raw, format=GRAY8, width=64, height=48 ! " SOBEL
        " ! tee name=tee ! queue ! mix. tee. ! queue ! mix. spatemix BACKEND name=mix ! identity");
    gst_harness_play(harness);
    for (int i = 0; i < FRAMES; i++)
        gst_buffer_unref(gst_harness_pull(harness));
    gst_harness_teardown(harness);
    cr_assert_eq(take_driver_calls().transfers, 2 * FRAMES);
}

/* The frame takes milliseconds to draw, and cudadownload copies on a stream of its own. */
Test(cuda_chains, an_element_that_is_not_ours_gets_a_finished_frame)
{
    const shape frame = {SPATE_FORMAT_RGBA, 1920, 1080};
#define SLOW \
    "spatemandelbrotsrc BACKEND iterations=20000 precision=double zoom-speed=2 num-buffers=4 ! "
    GstHarness *both[] = {harness_new(SLOW SOBEL " ! " GPU_CAPS " ! cudadownload"),
                          harness_new(SLOW SOBEL " ! identity")};
    for (int i = 0; i < 2; i++) {
        gst_harness_set_sink_caps_str(both[i], "video/x-raw, format=RGBA, width=1920, height=1080");
        gst_harness_play(both[i]);
    }
    for (int i = 0; i < 4; i++)
        assert_same_frame(gst_harness_pull(both[0]), gst_harness_pull(both[1]), frame);
    gst_harness_teardown(both[0]);
    gst_harness_teardown(both[1]);
}
