/* spatefuse while it plays. tests/e2e/test_fuse.py holds it to its elements in every format. */
#include <gst/controller/controller.h>

#include "plugins/harness.h"

TestSuite(fuse, .init = start_gstreamer);

#define EDGES(sigma, level)                                                                     \
    "spateblur name=blur sigma=" #sigma                                                         \
    " ! spatesobel name=sobel ! spatemorph name=morph ! spatethreshold name=mask level=" #level \
    " frame-delay=0"
#define ALL_FUSED "spateblur + spatesobel + spatemorph + spatethreshold"

static const shape input = {SPATE_FORMAT_NV12, 132, 150};

typedef struct pair {
    GstHarness *fused, *apart;
    GstElement *bin;
    int frames;
} pair;

static pair pair_new(void)
{
    pair self = {harness_new("spatefuse name=fuse BACKEND chain=\"" EDGES(0.8, 90) "\""),
                 harness_new(EDGES(0.8, 90))};
    self.bin = gst_bin_get_by_name(GST_BIN(self.fused->element), "fuse");
    gst_harness_set_src_caps(self.fused, caps_for(input));
    gst_harness_set_src_caps(self.apart, caps_for(input));
    return self;
}

static void pair_free(pair *self)
{
    gst_object_unref(self->bin);
    gst_harness_teardown(self->fused);
    gst_harness_teardown(self->apart);
}

static void set(GstHarness *harness, const char *name, const char *property, const char *value)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(harness->element), name);
    gst_util_set_object_arg(G_OBJECT(element), property, value);
}

static void set_both(const pair *self, const char *name, const char *property, const char *value)
{
    set(self->fused, name, property, value);
    set(self->apart, name, property, value);
}

/* Pushes a frame through both. */
static void assert_alike(pair *self, const char *fused)
{
    push_frames(self->fused, input, self->frames, 1);
    push_frames(self->apart, input, self->frames++, 1);
    g_autoptr(GstBuffer) actual = gst_harness_try_pull(self->fused),
                         expected = gst_harness_try_pull(self->apart);
    cr_assert(actual && expected && actual->pts == expected->pts);
    const GstVideoInfo info = info_for(input);
    GstVideoFrame a, b;
    cr_assert(gst_video_frame_map(&a, &info, actual, GST_MAP_READ) &&
              gst_video_frame_map(&b, &info, expected, GST_MAP_READ));
    const spate_image got = image_of(&a, input.format), wanted = image_of(&b, input.format);
    int differences = 0;
    for (int i = 0; i < input.width * input.height; i++)
        differences += sample_at(&got, 'Y', i % input.width, i / input.width) !=
                       sample_at(&wanted, 'Y', i % input.width, i / input.width);
    gst_video_frame_unmap(&a);
    gst_video_frame_unmap(&b);
    cr_assert_eq(differences, 0, "frame %d", self->frames - 1);
    g_autofree char *text = NULL;
    g_object_get(self->bin, "fused", &text, NULL);
    cr_assert(!fused || strcmp(text, fused) == 0, "%s", text);
}

Test(fuse, every_frame_follows_the_values_that_are_set)
{
    pair both = pair_new();
    assert_alike(&both, ALL_FUSED);
    set_both(&both, "mask", "level", "200");
    assert_alike(&both, ALL_FUSED);
    set_both(&both, "blur", "sigma", "6");
    set_both(&both, "mask", "level", "otsu");
    assert_alike(&both, NULL);

    g_object_set(both.bin, "chain", EDGES(0.9, 40), NULL);
    set(both.apart, "blur", "sigma", "0.9");
    set(both.apart, "mask", "level", "40");
    assert_alike(&both, ALL_FUSED);
    gst_child_proxy_set(GST_CHILD_PROXY(both.bin), "sobel::scale", 0.5, NULL);
    set(both.apart, "sobel", "scale", "0.5");
    assert_alike(&both, ALL_FUSED);
    pair_free(&both);
}

Test(fuse, a_controller_moves_an_inner_element)
{
    pair both = pair_new();
    g_autoptr(GstControlSource) ramp = gst_interpolation_control_source_new();
    g_object_set(ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 0, 0.1);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(ramp), 4 * FRAME_DURATION, 3);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GstElement) sobel =
            gst_bin_get_by_name(GST_BIN((i ? both.fused : both.apart)->element), "sobel");
        gst_object_add_control_binding(GST_OBJECT(sobel), gst_direct_control_binding_new_absolute(
                                                              GST_OBJECT(sobel), "scale", ramp));
    }
    for (int i = 0; i < 5; i++)
        assert_alike(&both, ALL_FUSED);
    pair_free(&both);
}

Test(fuse, other_elements_are_refused_while_it_plays)
{
    pair both = pair_new();
    g_autoptr(watched_bus) bus = watch_bus(both.fused);
    assert_alike(&both, ALL_FUSED);
    const char *const chains[] = {"spatesobel", "spateblur ! nothing", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_object_set(both.bin, "chain", chains[i], NULL);
        g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
        cr_assert(warning, "%s", chains[i]);
        assert_alike(&both, ALL_FUSED);
    }
    pair_free(&both);
}

Test(fuse, a_number_outside_its_range_keeps_the_last_good_one)
{
    pair both = pair_new();
    g_autoptr(watched_bus) bus = watch_bus(both.fused);
    assert_alike(&both, ALL_FUSED);
    g_object_set(both.bin, "chain", EDGES(999, 90), NULL);
    assert_alike(&both, ALL_FUSED);
    g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
    cr_assert(warning);
    pair_free(&both);
}

Test(fuse, an_expressions_time_is_the_streams)
{
    const shape grey = {SPATE_FORMAT_GRAY8, 8, 2};
    GstHarness *harness = harness_new(
        "spatefuse BACKEND chain=\"spatemath expr=t ! spatemath expr=r+t frame-delay=0\"");
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 2 * FRAME_DURATION;
    gst_harness_set_src_caps(harness, caps_for(grey));
    cr_assert(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
    push_frames(harness, grey, 7, 1);
    g_autoptr(GstBuffer) frame = gst_harness_pull(harness);
    uint8_t level = 0;
    gst_buffer_extract(frame, 0, &level, 1);
    cr_assert_eq(level, 102); /* twice 0.2 s */
    gst_harness_teardown(harness);
}

Test(fuse, an_element_that_reports_makes_its_own_pass)
{
    pair both = pair_new();
    g_autoptr(watched_bus) bus = watch_bus(both.fused);
    set_both(&both, "mask", "post-messages", "true");
    assert_alike(&both, "spateblur + spatesobel + spatemorph ! spatethreshold");
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
    double level = 0;
    cr_assert(message &&
              gst_structure_get_double(gst_message_get_structure(message), "level", &level));
    cr_assert_eq(level, 90);
    cr_assert_str_eq(GST_MESSAGE_SRC_NAME(message), "mask");
    pair_free(&both);
}
