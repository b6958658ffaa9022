/* Batches and their meta. tests/e2e/test_tensor.py checks the values. */
#include <spate/gst/tensor_meta.h>

#include "plugins/harness.h"

TestSuite(tensor_element, .init = start_gstreamer);

static const shape input = {SPATE_FORMAT_NV12, 64, 48};

static GstHarness *tensor_new(const char *properties)
{
    g_autofree char *description = g_strconcat("spatetensor size=16x16 ", properties, NULL);
    return harness_for(description, input);
}

static spate_tensor_params small_params(void)
{
    spate_tensor_params params = spate_tensor_defaults();
    params.size = (spate_size){16, 16};
    return params;
}

/* Against the library, for the frame and the region that the meta names. */
static GstSpateTensorItem assert_item(GstBuffer *batch, int index,
                                      const spate_tensor_params *params)
{
    GstSpateTensorItem item;
    cr_assert(gst_spate_tensor_get_item(batch, index, &item));
    g_autoptr(GstBuffer) frame = make_frame(input, (int)(item.pts / FRAME_DURATION));
    const GstVideoInfo info = info_for(input);
    GstVideoFrame mapped;
    cr_assert(gst_video_frame_map(&mapped, &info, frame, GST_MAP_READ));
    spate_image image = image_of(&mapped, input.format);
    image.chroma_site = SPATE_CHROMA_SITE_CENTER; /* as GStreamer takes small frames to have */
    const size_t size = spate_tensor_item_size(params);
    g_autofree void *expected = g_malloc(size);
    spate_context *reference = open_reference();
    const spate_tensor_item wanted = {&image, {item.x, item.y, item.width, item.height}};
    assert_ok(
        spate_tensor(reference, &wanted, 1, expected, SPATE_MEMORY_HOST, params, NULL, &error));
    cr_assert_eq(gst_buffer_memcmp(batch, size * (size_t)index, expected, size), 0);
    spate_context_destroy(reference);
    gst_video_frame_unmap(&mapped);
    return item;
}

static GstBuffer *pull_batch(GstHarness *harness, int count, const spate_tensor_params *params)
{
    GstBuffer *batch = gst_harness_try_pull(harness);
    GstSpateTensorBatch about;
    cr_assert(batch && gst_spate_tensor_get_batch(batch, &about));
    cr_assert_eq(about.count, count);
    cr_assert_eq(gst_buffer_get_size(batch), spate_tensor_item_size(params) * (size_t)count);
    cr_assert_not(gst_spate_tensor_get_item(batch, count, &(GstSpateTensorItem){0}));
    return batch;
}

Test(tensor_element, frames_fill_batches_and_the_last_is_short)
{
    GstHarness *harness = tensor_new("batch-size=3");
    const spate_tensor_params params = small_params();
    push_frames(harness, input, 0, 7);
    gst_harness_push_event(harness, gst_event_new_eos());
    for (int first = 0; first < 7; first += 3) {
        const int count = MIN(3, 7 - first);
        g_autoptr(GstBuffer) batch = pull_batch(harness, count, &params);
        cr_assert_eq(batch->pts, (GstClockTime)first * FRAME_DURATION);
        cr_assert_eq(batch->duration, (GstClockTime)count * FRAME_DURATION);
        for (int i = 0; i < count; i++)
            cr_assert_eq(assert_item(batch, i, &params).pts,
                         (GstClockTime)(first + i) * FRAME_DURATION);
    }
    cr_assert_eq(gst_harness_query_latency(harness), 2 * FRAME_DURATION);
    gst_harness_teardown(harness);
}

Test(tensor_element, options_change_between_batches_and_a_flush_drops_one)
{
    GstHarness *harness = tensor_new("batch-size=2");
    spate_tensor_params params = small_params();
    push_frames(harness, input, 0, 1);
    g_object_set(harness->element, "size", "9x16", "mean", "0.5", NULL);
    push_frames(harness, input, 1, 2);
    g_autoptr(GstBuffer) before = pull_batch(harness, 2, &params);
    assert_item(before, 1, &params);

    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_flush_start());
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
    push_frames(harness, input, 5, 2);
    params.size.width = 9, params.mean = (spate_numbers){1, {0.5f}};
    g_autoptr(GstBuffer) after = pull_batch(harness, 2, &params);
    cr_assert_eq(assert_item(after, 0, &params).pts, 5 * FRAME_DURATION);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    gint width = 0;
    cr_assert(gst_structure_get_int(gst_caps_get_structure(caps, 0), "width", &width) &&
              width == 9);
    gst_harness_teardown(harness);
}

Test(tensor_element, regions_are_clipped_and_split_into_batches)
{
    GstHarness *harness = tensor_new("regions=true batch-size=2 mode=fit");
    spate_tensor_params params = small_params();
    params.mode = SPATE_RESIZE_FIT;
    push_frames(harness, input, 0, 1);
    cr_assert_eq(gst_harness_buffers_received(harness), 0);

    const spate_window boxes[] = {{8, 4, 32, 16}, {70, 0, 9, 9}, {-4, 40, 12, 20}, {1, 1, 1, 1}};
    GstBuffer *frame = make_frame(input, 1);
    for (int i = 0; i < 4; i++)
        gst_buffer_add_video_region_of_interest_meta(frame, "cat", (guint)boxes[i].x,
                                                     (guint)boxes[i].y, (guint)boxes[i].width,
                                                     (guint)boxes[i].height)
            ->id = i;
    cr_assert_eq(gst_harness_push(harness, frame), GST_FLOW_OK);
    g_autoptr(GstBuffer) first = pull_batch(harness, 2, &params);
    g_autoptr(GstBuffer) second = pull_batch(harness, 1, &params);
    const GstSpateTensorItem wide = assert_item(first, 0, &params),
                             cut = assert_item(first, 1, &params);
    cr_assert(wide.scale_x == 2 && wide.scale_y == 2 && wide.offset_x == 8 && wide.offset_y == -4);
    cr_assert(cut.id == 2 && cut.x == 0 && cut.y == 40 && cut.width == 8 && cut.height == 8);
    cr_assert_str_eq(cut.label, "cat");
    cr_assert_eq(assert_item(second, 0, &params).id, 3);
    gst_harness_teardown(harness);
}

Test(tensor_element, there_is_a_device_pointer_only_on_a_gpu)
{
    GstHarness *harness = tensor_new("device-pointer=true batch-size=2");
    const spate_tensor_params params = small_params();
    push_frames(harness, input, 0, 2);
    g_autoptr(GstBuffer) batch = pull_batch(harness, 2, &params);
    GstSpateTensorBatch about;
    cr_assert(gst_spate_tensor_get_batch(batch, &about));
    cr_assert_eq(about.device_pointer != NULL, test_backend() == SPATE_BACKEND_CUDA);
    assert_item(batch, 1, &params);
    if (about.device_pointer) {
        spate_context_params settings = test_params();
        settings.cuda_context = about.cuda_context;
        spate_context *context = open_context(settings);
        canvas copy =
            canvas_new(SPATE_FORMAT_GRAY8, (int)gst_buffer_get_size(batch), 1, LAYOUT_TIGHT);
        spate_image on_gpu = copy.image;
        on_gpu.data[0] = about.device_pointer, on_gpu.memory = SPATE_MEMORY_DEVICE;
        assert_ok(spate_image_copy(context, &on_gpu, &copy.image, &error));
        cr_assert_eq(gst_buffer_memcmp(batch, 0, copy.image.data[0], (gsize)on_gpu.width), 0);
        canvas_free(&copy);
        spate_context_destroy(context);
    }
    gst_harness_teardown(harness);
}
