/* Elements from descriptors of the kinds that no released operation has. */
#include "base/element.h"
#include "core/context.h"
#include "pixel/format.h"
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
