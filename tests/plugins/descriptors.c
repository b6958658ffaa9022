/* Elements from descriptors of the kinds that no released operation has. */
#include "base/element.h"
#include "core/context.h"
#include "ops/run.h"
#include "plugins/harness.h"

typedef struct spate_flat_params {
    uint32_t struct_size;
    int level;
} spate_flat_params;

static spate_flat_params spate_flat_defaults(void)
{
    return (spate_flat_params){sizeof(spate_flat_params), 2};
}

static const spate_option options[] = {
    {"level", "", SPATE_INT(spate_flat_params, level, 1, 255)},
    {0},
};

SPATE_DEFINE_SCHEMA(flat, level, options);

/* A source, which gets brighter by `level` in each second. */
static spate_status run_fade(const spate_call *call, spate_error *error)
{
    const spate_plane plane = spate_image_plane(&call->out.image, 0);
    const double level = ((const spate_flat_params *)call->params)->level * call->time;
    return call->context->backend.fill(call->context, &plane, 1, (unsigned)lround(level), error);
}

/* The top left corner, `level` times smaller. */
static void shape_corner(spate_view *out, const spate_view *first, const void *params)
{
    out->width /= ((const spate_flat_params *)params)->level;
    out->height /= ((const spate_flat_params *)params)->level;
}

static spate_status run_corner(const spate_call *call, spate_error *error)
{
    const spate_plane from = spate_image_plane(&call->in[0].image, 0);
    const spate_plane to = spate_image_plane(&call->out.image, 0);
    spate_plane corner = from;
    corner.row_bytes = to.row_bytes, corner.rows = to.rows;
    return call->context->backend.copy(call->context, &corner, &to, error);
}

static spate_status check_corner(const spate_view *first, const void *params, spate_error *error)
{
    SPATE_REQUIRE(first->height >= ((const spate_flat_params *)params)->level, error, "too small");
    return SPATE_OK;
}

static void register_operations(void)
{
    const uint32_t grey = SPATE_BIT(SPATE_FORMAT_GRAY8);
    static spate_op fade, corner;
    fade = corner = (spate_op){.title = "Test",
                               .summary = "A test",
                               .schema = &spate_flat_schema,
                               .output = {"dst", SPATE_PICTURE, grey}};
    fade.name = "fade", fade.run = run_fade;
    corner.name = "corner", corner.run = run_corner, corner.shape = shape_corner;
    corner.check = check_corner;
    corner.inputs[0] = (spate_port){"src", SPATE_PICTURE, grey};
    start_gstreamer();
    cr_assert(gst_spate_register_op(NULL, &fade) && gst_spate_register_op(NULL, &corner));
}

TestSuite(descriptors, .init = register_operations);

/* Takes the buffer, and gives one of its bytes. */
static int byte_at(GstBuffer *buffer, gsize offset)
{
    guint8 byte = 0;
    cr_assert_eq(gst_buffer_extract(buffer, offset, &byte, 1), 1);
    gst_buffer_unref(buffer);
    return byte;
}

Test(descriptors, one_with_no_input_is_a_source)
{
    GstHarness *harness = harness_new("spatefade BACKEND level=50 num-buffers=5 ! identity");
    gst_harness_set_sink_caps_str(harness, "video/x-raw, width=16, height=4, framerate=5/1");
    gst_harness_play(harness);
    for (int i = 0; i < 5; i++)
        cr_assert_eq(byte_at(gst_harness_pull(harness), 63), 10 * i);
    gst_harness_teardown(harness);
}

Test(descriptors, the_output_has_the_size_that_the_options_call_for)
{
    const shape input = {SPATE_FORMAT_GRAY8, 96, 48};
    GstHarness *harness = harness_for("spatecorner frame-delay=0", input);
    for (int divisor = 2; divisor <= 4; divisor++) {
        const gsize width = 96 / (gsize)divisor, height = 48 / (gsize)divisor;
        g_object_set(harness->element, "level", divisor, NULL);
        push_frames(harness, input, divisor, 1);
        GstBuffer *result = gst_harness_try_pull(harness);
        cr_assert_eq(gst_buffer_get_size(result), width * height);
        cr_assert_eq(byte_at(result, width * height - 1),
                     byte_at(make_frame(input, divisor), 96 * (height - 1) + width - 1));
    }
    gst_harness_teardown(harness);
}

Test(descriptors, an_output_of_no_size_fails_with_the_operations_own_reason)
{
    const shape input = {SPATE_FORMAT_GRAY8, 96, 48};
    GstHarness *harness = harness_for("spatecorner level=49", input);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    cr_assert_eq(gst_harness_push(harness, make_frame(input, 0)), GST_FLOW_ERROR);
    g_autofree char *error = pop_error(bus);
    cr_assert(strstr(error, "too small"), "%s", error);
    gst_harness_teardown(harness);
}

Test(descriptors, an_output_keeps_the_inputs_depth)
{
    const uint32_t greys = SPATE_BIT(SPATE_FORMAT_GRAY8) | SPATE_BIT(SPATE_FORMAT_GRAY16);
    const spate_op to_grey = {.output = {"dst", SPATE_PICTURE, greys}};
    const spate_op to_color = {.output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
                               .traits = SPATE_MAKES_COLOR};
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        const spate_view in = spate_view_of_image(&(spate_image){format, 8, 8});
        const bool is_deep = format_depth(format) > 8;
        cr_assert_eq(spate_op_output(&to_grey, &in, NULL).image.format,
                     is_deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8);
        const spate_format color = spate_op_output(&to_color, &in, NULL).image.format;
        cr_assert(color > SPATE_FORMAT_GRAY16 && format_depth(color) == format_depth(format));
    }
}

Test(descriptors, a_size_that_does_not_suit_the_frame_is_ignored_while_playing)
{
    const shape input = {SPATE_FORMAT_GRAY8, 96, 48};
    GstHarness *harness = harness_for("spatecorner frame-delay=0", input);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    for (int i = 0; i < 3; i++) {
        push_frames(harness, input, i, 1);
        g_autoptr(GstBuffer) result = gst_harness_try_pull(harness);
        cr_assert_eq(gst_buffer_get_size(result), (gsize)48 * 24);
        g_object_set(harness->element, "level", 49, NULL);
    }
    g_autoptr(GstMessage) warning = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING);
    cr_assert_not_null(warning);
    gst_harness_teardown(harness);
}
