#include <glib/gstdio.h>

#include "plugins/harness.h"
#include "support/driver_calls.h"

TestSuite(simulations, .init = start_gstreamer);
TestSuite(cuda_simulations, .init = start_gstreamer);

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

enum {
    FRAMES = 6,
};

#define LEVELS "spatelevels BACKEND frame-delay=0"
#define SOBEL "spatesobel BACKEND frame-delay=0"

static char *write_temporary(const char *name, const GString *text)
{
    char *path = NULL;
    g_close(g_file_open_tmp(name, &path, NULL), NULL);
    cr_assert(g_file_set_contents(path, text->str, (gssize)text->len, NULL));
    return path;
}

/* Twice the identity. */
static char *write_matrix(int rows)
{
    g_autoptr(GString) text = g_string_new("%%MatrixMarket matrix coordinate real general\n");
    g_string_append_printf(text, "%d %d %d\n", rows, rows, rows);
    for (int row = 1; row <= rows; row++)
        g_string_append_printf(text, "%d %d 2\n", row, row);
    return write_temporary("XXXXXX.mtx", text);
}

static char *write_source(void)
{
    g_autoptr(GString) text = g_string_new("P5 16 12 255\n");
    for (int i = 0; i < 16 * 12; i++)
        g_string_append_c(text, (char)(i * i));
    return write_temporary("XXXXXX.pgm", text);
}

/* For FRAMES frames through `middle` between two other elements, once the pools are full. Any
 * `property` of spateheat gets a new value for each frame. */
static driver_calls calls_with(const char *middle, const char *property)
{
    g_autofree char *description = g_strconcat(LEVELS " ! ", middle, " ! " SOBEL, NULL);
    GstHarness *harness = harness_new(description);
    gst_harness_set_src_caps(harness, caps_for(grey));
    g_autoptr(GstElement) heat = gst_harness_find_element(harness, "spateheat");
    for (int i = 0; i < 2 * FRAMES; i++) {
        if (i == FRAMES)
            take_driver_calls();
        if (property)
            g_object_set(heat, property, 10.0 + i, NULL);
        push_frames(harness, grey, i, 1);
        gst_buffer_unref(gst_harness_pull(harness));
    }
    const driver_calls calls = take_driver_calls();
    gst_harness_teardown(harness);
    return calls;
}

/* The solvers read their scalars through CUDA's run-time library, so those are not counted. */
Test(cuda_simulations, frames_and_state_stay_on_the_device)
{
    g_autofree char *source = write_source();
    g_autofree char *blend = g_strdup_printf("spatepoisson BACKEND source=%s x=5 y=5", source);
    const driver_calls plain = calls_with("identity", NULL);
    cr_assert_eq(plain.transfers, 2 * FRAMES);
    cr_assert_eq(calls_with(blend, NULL).transfers, plain.transfers);
    cr_assert_eq(calls_with("spateheat BACKEND t-left=1", NULL).transfers, plain.transfers);
    cr_assert_eq(calls_with("spateheat BACKEND", "diffusivity").transfers, plain.transfers);
    g_unlink(source);
}

Test(cuda_simulations, a_product_adds_no_transfer_and_no_wait)
{
    g_autofree char *pixels = write_matrix(grey.width * grey.height);
    g_autofree char *bins = write_matrix(256);
    g_autofree char *of_video = g_strdup_printf("spatespmv BACKEND matrix=%s", pixels);
    g_autofree char *of_table = g_strdup_printf(
        "spatehistogram BACKEND ! spatespmv BACKEND matrix=%s ! spatecolormap BACKEND", bins);
    const driver_calls plain = calls_with("identity", NULL);
    const char *const middles[] = {of_video, of_table};
    for (size_t i = 0; i < G_N_ELEMENTS(middles); i++) {
        const driver_calls calls = calls_with(middles[i], NULL);
        cr_assert_eq(calls.transfers, plain.transfers, "%s", middles[i]);
        cr_assert_eq(calls.waits, plain.waits, "%s", middles[i]);
    }
    g_unlink(pixels);
    g_unlink(bins);
}

Test(cuda_simulations, only_the_last_element_after_the_bubbles_downloads)
{
    take_driver_calls();
    GstHarness *harness = harness_new("spateftmsrc BACKEND grid=16x32 end-time=0.1 duration=0.2 ! "
                                      "video/x-raw,width=32,height=64,framerate=25/1 ! " SOBEL);
    gst_harness_play(harness);
    for (int i = 0; i < 5; i++)
        gst_buffer_unref(gst_harness_pull(harness));
    cr_assert_eq(take_driver_calls().transfers, 5);
    gst_harness_teardown(harness);
}

Test(cuda_simulations, a_product_follows_its_input_to_another_context)
{
    const shape input = {SPATE_FORMAT_RGBA, 16, 12};
    g_autofree char *path = write_matrix(input.width * input.height);
    g_autofree char *description = g_strdup_printf("spatespmv BACKEND matrix=%s", path);
    g_autofree char *first =
        g_strconcat(description, " ! video/x-raw(memory:CUDAMemory) ! identity", NULL);
    GstHarness *product = harness_new(description);
    g_autoptr(GstBuffer) frame = make_frame(input, 0);
    guint8 given[16 * 12 * 4], expected[sizeof(given)];
    gst_buffer_extract(frame, 0, given, sizeof(given));
    for (size_t i = 0; i < sizeof(given); i++)
        expected[i] = (guint8)MIN(4 * given[i], 255);

    gst_harness_set_sink_caps_str(product, "video/x-raw");
    for (int i = 0; i < 2; i++) {
        GstHarness *upstream = harness_new(first);
        gst_harness_set_src_caps(upstream, caps_for(input));
        push_frames(upstream, input, 0, 1);
        if (i == 0)
            gst_harness_set_src_caps(product, gst_pad_get_current_caps(upstream->sinkpad));
        cr_assert_eq(gst_harness_push(product, gst_harness_pull(upstream)), GST_FLOW_OK);
        g_autoptr(GstBuffer) result = gst_harness_pull(product);
        cr_assert_eq(gst_buffer_memcmp(result, 0, expected, sizeof(expected)), 0);
        gst_harness_teardown(upstream);
    }
    gst_harness_teardown(product);
    g_unlink(path);
}
