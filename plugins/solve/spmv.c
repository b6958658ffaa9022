/* Each channel of a frame, or band of an array, is a vector in reading order. */
#include "common/array.h"
#include "core/plane.h"
#include "elements.h"

#define VIDEO_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE, RGBA, BGRA, RGBx, BGRx, RGB, BGR }")

enum {
    FEW_ROWS = 1 << 20, /* which cost little even if they are empty */
};

typedef struct Params {
    const char *matrix;
    int width;
} Params;

/* A buffer's layout, whether it is video or an array. */
typedef struct Layout {
    GstVideoInfo video; /* of an unknown format for an array */
    GstSpateArrayInfo array;
} Layout;

struct _GstSpateSpmv {
    GstSpateTransform parent;
    gchar *path;
    spate_spmv *spmv;
    float *x, *y; /* NULL while a matrix of mostly empty rows waits for a frame that fits */
    int rows, columns, width; /* under the object lock, and 0 while stopped */
    Layout in, out;
};

G_DEFINE_TYPE(GstSpateSpmv, gst_spate_spmv, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_spmv_parent_class)

static const spate_option options[] = {
    {"matrix", "A Matrix Market file with a column for each pixel; read at the start",
     SPATE_TEXT(Params, matrix)},
    {"width",
     "Of the result, or 0 to keep the input's shape if the rows allow it; read at the start",
     SPATE_INT(Params, width, 0, SPATE_MAX_SIDE)},
    {0},
};

static void set_defaults(void *params)
{
    *(Params *)params = (Params){0};
}

static const spate_schema schema = {"spmv", sizeof(Params), set_defaults, options};

static gboolean is_video(const Layout *layout)
{
    return layout->video.finfo != NULL;
}

static gboolean read_layout(Layout *layout, const GstCaps *caps)
{
    *layout = (Layout){0};
    if (gst_spate_array_info_from_caps(&layout->array, caps))
        return TRUE;
    if (!gst_video_info_from_caps(&layout->video, caps))
        return FALSE;
    const gboolean is_deep = GST_VIDEO_INFO_COMP_DEPTH(&layout->video, 0) > 8;
    layout->array = (GstSpateArrayInfo){is_deep ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8,
                                        (gint)GST_VIDEO_INFO_N_COMPONENTS(&layout->video),
                                        layout->video.width, layout->video.height};
    return TRUE;
}

static int result_width(const GstSpateSpmv *self, const GstSpateArrayInfo *in)
{
    const int width = (int)lround(in->width * sqrt((double)self->rows / self->columns));
    const gboolean keeps_shape =
        width > 0 && self->rows % width == 0 &&
        (gint64)width * in->height == (gint64)self->rows / width * in->width;
    return self->width ? self->width : keeps_shape ? width : self->rows;
}

/* Video comes from video of its format, and an array from anything. */
static GstCaps *possible_inputs(GstBaseTransform *transform, GstCaps *results)
{
    GstCaps *inputs = gst_caps_new_empty();
    g_autoptr(GstCaps) video = gst_caps_new_empty_simple("video/x-raw");
    for (guint i = 0; i < gst_caps_get_size(results); i++) {
        g_autoptr(GstCaps) each = gst_caps_copy_nth(results, i);
        const gboolean is_array = !gst_caps_can_intersect(each, video);
        g_autoptr(GstCaps) sources =
            gst_spate_caps_across(transform, GST_PAD_SRC, each,
                                  (const gchar *[]){"framerate", is_array ? NULL : "format", NULL});
        inputs = gst_caps_merge(inputs, gst_spate_caps_filter(sources, is_array ? NULL : video));
    }
    return inputs;
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    const GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    g_autoptr(GstCaps) result = direction == GST_PAD_SRC
                                    ? possible_inputs(transform, caps)
                                    : gst_spate_caps_across(transform, direction, caps,
                                                            (const gchar *[]){"framerate", NULL});
    Layout in;
    GST_OBJECT_LOCK(self);
    const gboolean is_known = direction == GST_PAD_SINK && self->rows && gst_caps_is_fixed(caps) &&
                              read_layout(&in, caps);
    const int width = is_known ? result_width(self, &in.array) : 1, height = self->rows / width;
    GST_OBJECT_UNLOCK(self);
    if (!is_known)
        return gst_spate_caps_filter(result, filter);

    g_autoptr(GstCaps) exact = gst_spate_array_info_to_caps(
        &(GstSpateArrayInfo){SPATE_TYPE_FLOAT32, in.array.bands, width, height});
    const GValue *rate = gst_structure_get_value(gst_caps_get_structure(caps, 0), "framerate");
    if (rate)
        gst_caps_set_value(exact, "framerate", rate);
    if (is_video(&in))
        exact = gst_caps_merge(gst_caps_copy(caps), exact);
    gst_caps_set_simple(exact, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
    return gst_spate_caps_filter(exact, filter);
}

static spate_status check_shape(const GstSpateSpmv *self, const GstSpateArrayInfo *in,
                                spate_error *error)
{
    SPATE_REQUIRE((gint64)in->width * in->height == self->columns, error,
                  "a frame of %dx%d has %" G_GINT64_FORMAT " pixels, but the matrix is %dx%d, and "
                  "needs one for each of its columns",
                  in->width, in->height, (gint64)in->width * in->height, self->rows, self->columns);
    const int width = result_width(self, in);
    return spate_check_size(width, self->rows / width, "the result", error);
}

/* Before negotiation, which could only say that it failed. */
static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstCaps *caps = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        gst_event_parse_caps(event, &caps);
    Layout in;
    spate_error error;
    if (!caps || !read_layout(&in, caps) ||
        check_shape(GST_SPATE_SPMV(transform), &in.array, &error) == SPATE_OK)
        return PARENT->sink_event(transform, event);
    gst_spate_post_error(GST_ELEMENT(transform), &error);
    gst_event_unref(event);
    return FALSE;
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    return read_layout(&self->in, in) && read_layout(&self->out, out);
}

static spate_array channel_of(const Layout *layout, const GstVideoFrame *frame, void *bands,
                              int channel)
{
    const GstSpateArrayInfo *info = &layout->array;
    spate_array array = spate_array_tight(info->type, info->width, info->height, bands);
    if (!frame) {
        array.data = (guint8 *)bands + array.stride * array.height * channel;
        return array;
    }
    array.data = GST_VIDEO_FRAME_COMP_DATA(frame, channel);
    array.stride = GST_VIDEO_FRAME_COMP_STRIDE(frame, channel);
    array.step = GST_VIDEO_FRAME_COMP_PSTRIDE(frame, channel) / (int)spate_type_size(info->type);
    return array;
}

static gboolean is_finite(const float *values, int count)
{
    int all = 1;
    for (int i = 0; i < count; i++)
        all &= fabsf(values[i]) < INFINITY;
    return all;
}

static spate_status multiply(GstSpateSpmv *self, const spate_array *from, const spate_array *to,
                             spate_error *error)
{
    for (int y = 0; y < from->height; y++)
        spate_array_read_row(from, y, self->x + (ptrdiff_t)y * from->width);
    SPATE_TRY(spate_spmv_apply(self->spmv, self->x, self->y, SPATE_MEMORY_HOST, error));
    if (!is_finite(self->y, self->rows) && is_finite(self->x, self->columns))
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the product overflows float");
    for (int y = 0; y < to->height; y++)
        spate_array_write_row(to, y, self->y + (ptrdiff_t)y * to->width);
    return SPATE_OK;
}

static spate_status multiply_all(GstSpateSpmv *self, const GstVideoFrame *in, void *bands,
                                 GstBuffer *input, GstBuffer **output, spate_error *error)
{
    const Layout *layout = &self->out;
    const gsize size = is_video(layout)
                           ? layout->video.size
                           : sizeof(float) * (gsize)self->rows * (gsize)layout->array.bands;
    SPATE_TRY(gst_spate_transform_new_output(&self->parent, input, size, output, error));
    GstMapInfo mapping;
    gst_buffer_map(*output, &mapping, GST_MAP_WRITE);
    const GstVideoFrame out = {.info = layout->video, .data = {mapping.data}};
    /* Padding has no channel to fill it. */
    memset(mapping.data, 0xff, size);
    spate_status status = SPATE_OK;
    for (int i = 0; i < layout->array.bands && status == SPATE_OK; i++) {
        const spate_array from = channel_of(&self->in, in, bands, i);
        const spate_array to = channel_of(layout, is_video(layout) ? &out : NULL, mapping.data, i);
        status = multiply(self, &from, &to, error);
    }
    gst_buffer_unmap(*output, &mapping);
    return status;
}

static spate_status check_size(void *data, int rows, int columns, int64_t stored_entries,
                               spate_error *error)
{
    GstSpateSpmv *self = data;
    if (self->rows) {
        SPATE_REQUIRE(rows == self->rows && columns == self->columns, error,
                      "the matrix's file has changed since the start");
        return SPATE_OK;
    }
    SPATE_REQUIRE(self->width == 0 || rows % self->width == 0, error,
                  "the matrix is %dx%d, and its rows do not fill lines of width %d", rows, columns,
                  self->width);
    GST_OBJECT_LOCK(self);
    self->rows = rows;
    self->columns = columns;
    GST_OBJECT_UNLOCK(self);
    return MAX(rows, columns) > MAX(stored_entries, FEW_ROWS) ? SPATE_ERROR_CANCELLED : SPATE_OK;
}

/* The first call may only learn the size, and give SPATE_ERROR_CANCELLED. */
static spate_status load_matrix(GstSpateSpmv *self, spate_error *error)
{
    spate_context *context = self->parent.device->context;
    spate_csr matrix = {0};
    SPATE_TRY(spate_csr_read_checked(&matrix, self->path, check_size, self, error));
    const spate_status status =
        spate_spmv_create(&self->spmv, context, &matrix, SPATE_TYPE_FLOAT32, error);
    spate_csr_clear(&matrix);
    SPATE_TRY(status);
    SPATE_TRY(spate_alloc(context, SPATE_MEMORY_HOST,
                          sizeof(float) * ((gsize)self->columns + (gsize)self->rows),
                          (void **)&self->x, error));
    self->y = self->x + self->columns;
    return SPATE_OK;
}

static spate_status convert(GstSpateTransform *transform, GstBuffer *input, GstBuffer **output,
                            spate_error *error)
{
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    if (!self->y) {
        g_clear_pointer(&self->spmv, spate_spmv_destroy);
        SPATE_TRY(load_matrix(self, error));
    }
    if (!is_video(&self->in)) {
        g_auto(GstSpateArrayView) view = {0};
        SPATE_TRY(gst_spate_array_view(&view, &self->in.array, input, error));
        SPATE_REQUIRE(view.is_first && view.is_last, error,
                      "the array comes in windows, and a product needs it whole");
        return multiply_all(self, NULL, view.first_band.data, input, output, error);
    }
    GstVideoFrame frame;
    SPATE_REQUIRE(gst_spate_frame_fits(input, &self->in.video) &&
                      gst_video_frame_map(&frame, &self->in.video, input, GST_MAP_READ),
                  error, "a buffer does not hold the frame that its caps describe");
    const spate_status status = multiply_all(self, &frame, NULL, input, output, error);
    gst_video_frame_unmap(&frame);
    return status;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    g_clear_pointer(&self->spmv, spate_spmv_destroy);
    if (self->x)
        spate_free(self->parent.device->context, SPATE_MEMORY_HOST, g_steal_pointer(&self->x));
    self->y = NULL;
    g_clear_pointer(&self->path, g_free);
    GST_OBJECT_LOCK(self);
    self->rows = 0;
    GST_OBJECT_UNLOCK(self);
    return PARENT->stop(transform);
}

static gboolean start(GstBaseTransform *transform)
{
    if (!PARENT->start(transform))
        return FALSE;
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    const Params *params = self->parent.frame_params;
    self->path = g_strdup(params->matrix);
    GST_OBJECT_LOCK(self);
    self->width = params->width;
    GST_OBJECT_UNLOCK(self);
    spate_error error = {SPATE_ERROR_ARGUMENT, "it is not set"};
    const spate_status status = self->path ? load_matrix(self, &error) : error.status;
    if (status == SPATE_OK || status == SPATE_ERROR_CANCELLED)
        return TRUE;
    g_autofree gchar *message =
        g_strdup_printf("%s: %s", params->matrix ? params->matrix : "matrix", error.message);
    gst_spate_post_failure(GST_ELEMENT(self), error.status, message);
    stop(transform);
    return FALSE;
}

static void gst_spate_spmv_class_init(GstSpateSpmvClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->stop = stop;
    transform->transform_caps = transform_caps;
    transform->sink_event = sink_event;
    transform->set_caps = set_caps;
    klass->parent_class.convert = convert;
    gst_spate_transform_class_set_schema(&klass->parent_class, &schema, FALSE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK,
                      gst_caps_from_string(VIDEO_CAPS "; " GST_SPATE_ANY_ARRAY_CAPS));
    gst_spate_add_pad(
        element, GST_PAD_SRC,
        gst_caps_from_string(VIDEO_CAPS "; " GST_SPATE_ARRAY_CAPS("float32", "[1, 65535]")));
    gst_element_class_set_static_metadata(element, "Sparse operator", "Filter/Converter/Video",
                                          "Multiplies each frame by a sparse matrix",
                                          GST_SPATE_AUTHOR);
}

static void gst_spate_spmv_init(GstSpateSpmv *self)
{
}
