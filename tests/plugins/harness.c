#include "plugins/harness.h"

void start_gstreamer(void)
{
    gst_init(NULL, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

static char *with_backend(const char *description)
{
    GString *text = g_string_new(description);
    g_string_replace(text, "BACKEND",
                     test_backend() == SPATE_BACKEND_CUDA ? "backend=cuda" : "backend=cpu", 0);
    return g_string_free(text, FALSE);
}

GstHarness *harness_new(const char *description)
{
    g_autofree char *text = with_backend(description);
    return gst_harness_new_parse(text);
}

GstHarness *harness_for(const char *element, shape input)
{
    g_autofree char *description = g_strconcat(element, " BACKEND", NULL);
    g_autofree char *text = with_backend(description);
    g_autoptr(GstElement) made = gst_object_ref_sink(gst_parse_launch(text, NULL));
    GstHarness *harness = gst_harness_new_with_element(made, "sink", "src");
    gst_harness_set_src_caps(harness, caps_for(input));
    return harness;
}

GstVideoInfo info_for(shape frame)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_video_format_from_string(format_name(frame.format)),
                              (guint)frame.width, (guint)frame.height);
    info.fps_n = 25;
    return info;
}

GstCaps *caps_for(shape frame)
{
    const GstVideoInfo info = info_for(frame);
    return gst_video_info_to_caps(&info);
}

spate_image image_of(const GstVideoFrame *frame, spate_format format)
{
    spate_image image = {format, frame->info.width, frame->info.height};
    for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(frame); plane++) {
        image.data[plane] = frame->data[plane];
        image.stride[plane] = frame->info.stride[plane];
    }
    return image;
}

static void fill_frame(const spate_image *image, int number)
{
    uint32_t seed = (uint32_t)number * 0x9e3779b9;
    canvas_fill(&(canvas){*image}, PATTERN_GENTLE, &seed);
}

GstBuffer *make_frame(shape frame, int number)
{
    const GstVideoInfo info = info_for(frame);
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
    GstVideoFrame mapped;
    cr_assert(gst_video_frame_map(&mapped, &info, buffer, GST_MAP_WRITE));
    const spate_image image = image_of(&mapped, frame.format);
    fill_frame(&image, number);
    gst_video_frame_unmap(&mapped);
    GST_BUFFER_PTS(buffer) = (GstClockTime)number * FRAME_DURATION;
    GST_BUFFER_DURATION(buffer) = FRAME_DURATION;
    GST_BUFFER_OFFSET(buffer) = (guint64)number;
    return buffer;
}

void assert_edges(GstBuffer *buffer, shape input, int number, spate_format format,
                  const spate_sobel_params *params)
{
    cr_assert_not_null(buffer, "frame %d did not come out", number);
    cr_assert_eq(GST_BUFFER_PTS(buffer), (GstClockTime)number * FRAME_DURATION);
    cr_assert_eq(GST_BUFFER_DURATION(buffer), FRAME_DURATION);

    canvas src = canvas_new(input.format, input.width, input.height, LAYOUT_TIGHT);
    canvas expected = canvas_new(format, input.width, input.height, LAYOUT_TIGHT);
    canvas actual = canvas_new(format, input.width, input.height, LAYOUT_TIGHT);
    fill_frame(&src.image, number);
    spate_context *reference = open_reference();
    assert_ok(spate_sobel(reference, &src.image, &expected.image, params, &error));

    const GstVideoInfo info = info_for((shape){format, input.width, input.height});
    GstVideoFrame mapped;
    cr_assert(gst_video_frame_map(&mapped, &info, buffer, GST_MAP_READ));
    const spate_image result = image_of(&mapped, format);
    assert_ok(spate_image_copy(reference, &result, &actual.image, &error));
    gst_video_frame_unmap(&mapped);
    g_autofree char *what =
        g_strdup_printf("frame %d, %s to %s, %dx%d", number, format_name(input.format),
                        format_name(format), input.width, input.height);
    assert_same_canvas(&actual, &expected, what);

    spate_context_destroy(reference);
    canvas_free(&src);
    canvas_free(&expected);
    canvas_free(&actual);
    gst_buffer_unref(buffer);
}

void push_frames(GstHarness *harness, shape input, int first, int count)
{
    for (int i = first; i < first + count; i++)
        cr_assert_eq(gst_harness_push(harness, make_frame(input, i)), GST_FLOW_OK, "frame %d", i);
}

void assert_pulls(GstHarness *harness, shape input, int first, int count)
{
    cr_assert_eq(gst_harness_buffers_in_queue(harness), (guint)count, "%u frames came out, not %d",
                 gst_harness_buffers_in_queue(harness), count);
    for (int i = first; i < first + count; i++)
        assert_edges(gst_harness_try_pull(harness), input, i, input.format, NULL);
}

char *pop_error(GstBus *bus)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    if (message)
        gst_message_parse_error(message, &error, NULL);
    return error ? g_strdup(error->message) : NULL;
}

void watched_bus_free(watched_bus *bus)
{
    gst_bus_set_flushing(bus, TRUE);
    gst_object_unref(bus);
}

watched_bus *watch_bus(GstHarness *harness)
{
    GstBus *bus = gst_bus_new();
    gst_element_set_bus(harness->element, bus);
    return bus;
}

const char *output_format(GstHarness *harness)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    return g_intern_string(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"));
}
