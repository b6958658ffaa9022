/* Formats, strides, crops and metas through the base class. */
#include "plugins/harness.h"

TestSuite(frames, .init = start_gstreamer);

static const shape rgb = {SPATE_FORMAT_RGB, 451, 30};

static void ask_for(GstHarness *harness, spate_format format)
{
    gst_harness_set_sink_caps(harness, gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                                           format_name(format), NULL));
}

Test(frames, any_format_goes_to_any_other_mid_stream_without_losing_a_frame)
{
    GstHarness *harness = harness_for("spatesobel", rgb);
    int number = 0;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++) {
        const shape input = {from, 37, 11};
        gst_harness_set_src_caps(harness, caps_for(input));
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++, number++) {
            ask_for(harness, to);
            push_frames(harness, input, number, 1);
            assert_edges(gst_harness_try_pull(harness), input, number, to, NULL);
        }
    }
    gst_harness_teardown(harness);
}

Test(frames, tiny_and_odd_sizes_work)
{
    static const spate_format formats[] = {SPATE_FORMAT_NV12, SPATE_FORMAT_I420, SPATE_FORMAT_P010,
                                           SPATE_FORMAT_RGB};
    static const int sizes[][2] = {{1, 1}, {2, 2}, {1, 6}, {7, 1}, {33, 18}, {34, 17}, {451, 301}};
    GstHarness *harness = harness_for("spatesobel", rgb);
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            const shape input = {formats[f], sizes[s][0], sizes[s][1]};
            gst_harness_set_src_caps(harness, caps_for(input));
            push_frames(harness, input, (int)s, 1);
            assert_pulls(harness, input, (int)s, 1);
        }
    }
    gst_harness_teardown(harness);
}

/* Frame 0 of `inner`, at (x, y) in a larger frame of other pixels. */
static GstBuffer *embed(shape inner, guint x, guint y, gboolean as_crop)
{
    const shape outer = {inner.format, inner.width + 29, inner.height + 10};
    GstVideoInfo outer_info = info_for(outer), window = info_for(inner);
    GstBuffer *buffer = make_frame(outer, 77);
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&window); plane++) {
        window.stride[plane] = outer_info.stride[plane];
        window.offset[plane] = outer_info.offset[plane] +
                               (gsize)(y >> (plane > 0)) * (gsize)outer_info.stride[plane] +
                               (gsize)(x >> (plane > 0)) * (gsize)window.finfo->pixel_stride[plane];
    }
    g_autoptr(GstBuffer) tight = make_frame(inner, 0);
    const GstVideoInfo tight_info = info_for(inner);
    GstVideoFrame from, to;
    cr_assert(gst_video_frame_map(&from, &tight_info, tight, GST_MAP_READ));
    cr_assert(gst_video_frame_map(&to, &window, buffer, GST_MAP_WRITE));
    cr_assert(gst_video_frame_copy(&to, &from));
    gst_video_frame_unmap(&from);
    gst_video_frame_unmap(&to);

    GstVideoInfo *described = as_crop ? &outer_info : &window;
    gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_INFO_FORMAT(described),
                                   (guint)described->width, (guint)described->height,
                                   GST_VIDEO_INFO_N_PLANES(described), described->offset,
                                   described->stride);
    if (as_crop) {
        GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
        *crop = (GstVideoCropMeta){crop->meta, x, y, (guint)inner.width, (guint)inner.height};
    }
    GST_BUFFER_PTS(buffer) = 0;
    return buffer;
}

Test(frames, padded_rows_and_a_crop_meta_give_the_pixels_of_the_tight_frame)
{
    const shape inputs[] = {rgb, {SPATE_FORMAT_NV12, 50, 21}, {SPATE_FORMAT_I420, 33, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        GstHarness *harness = harness_for("spatesobel", inputs[i]);
        for (gboolean as_crop = FALSE; as_crop <= TRUE; as_crop++) {
            GstBuffer *result = gst_harness_push_and_pull(harness, embed(inputs[i], 6, 4, as_crop));
            cr_assert_null(gst_buffer_get_video_crop_meta(result));
            assert_edges(result, inputs[i], 0, inputs[i].format, NULL);
        }
        gst_harness_teardown(harness);
    }
}

static void assert_refused(GstBuffer *buffer)
{
    GstHarness *harness = harness_for("spatesobel", rgb);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    cr_assert_eq(gst_harness_push(harness, buffer), GST_FLOW_ERROR);
    g_autofree char *message = pop_error(bus);
    cr_assert(message && strstr(message, "451x30 RGB"));
    gst_harness_teardown(harness);
}

Test(frames, a_buffer_that_contradicts_its_caps_is_an_error)
{
    assert_refused(make_frame((shape){SPATE_FORMAT_RGB, 451, 29}, 0));
    assert_refused(embed((shape){SPATE_FORMAT_RGB, 450, 30}, 0, 0, FALSE));

    GstBuffer *buffer = embed(rgb, 0, 0, TRUE);
    gst_buffer_get_video_crop_meta(buffer)->y = 11;
    assert_refused(buffer);

    buffer = embed(rgb, 0, 0, FALSE);
    gst_buffer_get_video_meta(buffer)->stride[0] *= 2;
    assert_refused(buffer);
}

Test(frames, flags_and_metas_are_kept)
{
    GstHarness *harness = harness_for("spatesobel", rgb);
    GstBuffer *buffer = make_frame(rgb, 3);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
    gst_buffer_add_video_region_of_interest_meta(buffer, "face", 1, 2, 3, 4);
    gst_buffer_add_video_time_code_meta_full(buffer, 25, 1, NULL, 0, 1, 2, 3, 4, 0);
    g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ntp");
    gst_buffer_add_reference_timestamp_meta(buffer, clock, 1234, GST_CLOCK_TIME_NONE);

    g_autoptr(GstBuffer) result = gst_harness_push_and_pull(harness, buffer);
    cr_assert(GST_BUFFER_FLAG_IS_SET(result, GST_BUFFER_FLAG_MARKER));
    cr_assert_eq(GST_BUFFER_OFFSET(result), 3);
    cr_assert_eq(gst_buffer_get_video_region_of_interest_meta(result)->h, 4);
    cr_assert_eq(gst_buffer_get_video_time_code_meta(result)->tc.seconds, 3);
    cr_assert_eq(gst_buffer_get_reference_timestamp_meta(result, clock)->timestamp, 1234);
    gst_harness_teardown(harness);
}

Test(frames, the_closest_format_is_chosen_when_the_input_format_is_refused)
{
    const shape input = {SPATE_FORMAT_P010, 8, 8};
    GstHarness *harness = harness_for("spatesobel", input);
    gst_harness_set_sink_caps_str(harness, "video/x-raw,format={RGB,GRAY8,GRAY16_LE,I420}");
    push_frames(harness, input, 0, 1);
    assert_edges(gst_harness_try_pull(harness), input, 0, SPATE_FORMAT_GRAY16, NULL);
    gst_harness_teardown(harness);
}
