/* Each channel of a frame, or band of an array, is a vector in reading order. */
#include <float.h>

#include "core/context.h"
#include "elements.h"
#include "pixel/format.h"
#include "pixel/planar.h"

#define VIDEO_FORMATS \
    (SPATE_FORMATS(GRAY8, BGRA) | SPATE_BIT(SPATE_FORMAT_RGBX) | SPATE_BIT(SPATE_FORMAT_BGRX))

enum {
    FEW_ROWS = 1 << 20, /* which cost little even if they are empty */
};

typedef struct Params {
    const char *matrix;
    int width;
} Params;

/* Kernels set these if a channel's vector has a value that is not finite. */
typedef struct Report {
    int x_is_not_finite, y_is_not_finite;
} Report;

/* Caps of video or of an array, as bands. */
typedef struct Layout {
    GstVideoInfo video; /* of an unknown format for an array */
    GstSpateArrayInfo array;
} Layout;

struct _GstSpateSpmv {
    GstSpateTransform parent;
    gchar *path;
    GstSpateDevice *device; /* that the next two are on */
    spate_spmv *spmv;     /* NULL while a matrix of mostly empty rows waits for a frame that fits */
    spate_buffer vectors; /* x and then y, for every channel */
    double norm;          /* the matrix's largest sum of a row's magnitudes */
    int rows, columns, width; /* under the object lock, and 0 while stopped */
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
    g_autoptr(GstCaps) video = gst_caps_from_string("video/x-raw(ANY)");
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
    if (is_video(&in)) {
        g_autoptr(GstCaps) anywhere = gst_caps_copy(caps);
        gst_caps_set_features(anywhere, 0, gst_caps_features_new_any());
        GstCaps *allowed = gst_caps_intersect_full(result, anywhere, GST_CAPS_INTERSECT_FIRST);
        exact = gst_caps_merge(gst_caps_merge(gst_caps_copy(caps), allowed), exact);
    }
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

/* Check the size before negotiation, which could not say why it failed. */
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

static spate_planar planar_of(const GstSpateFrame *frame, const GstSpateMedia *media)
{
    const spate_view *view = &frame->view;
    spate_planar planar = {view->array, view->width, view->height, media->array.bands, 1};
    if (!media->is_video) {
        planar.packed.height *= planar.channels;
        return planar;
    }
    const GstVideoFormatInfo *format = media->video.finfo;
    planar.packed = gst_spate_frame_channel(frame, 0);
    planar.channels = (int)format->n_components;
    planar.samples = planar.packed.step;
    planar.packed.data = view->image.data[0];
    planar.packed.width *= planar.samples;
    planar.packed.step = 1;
    for (int i = 0; i < 4; i++) /* padding comes last in our formats */
        planar.places[i] = i < planar.channels ? (int)format->poffset[i] : 3;
    return planar;
}

static spate_status inspect(const void *data, spate_error *error)
{
    const Report *report = data;
    if (report->y_is_not_finite && !report->x_is_not_finite)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the product overflows float");
    return SPATE_OK;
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

static double infinity_norm(const spate_csr *matrix)
{
    double most = 0;
    for (int row = 0; row < matrix->rows; row++) {
        double sum = 0;
        for (int i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++)
            sum += fabs(matrix->values[i]);
        most = fmax(most, sum);
    }
    return most;
}

/* Integer samples are below 2^31, and a factor of 2 allows for rounding. */
static gboolean may_overflow(const GstSpateSpmv *self, spate_type type)
{
    const gboolean is_integer = type == SPATE_TYPE_UINT8 || type == SPATE_TYPE_UINT16 ||
                                type == SPATE_TYPE_INT16 || type == SPATE_TYPE_INT32;
    return !is_integer || self->norm * 0x1p32 > FLT_MAX;
}

static void drop_matrix(GstSpateSpmv *self)
{
    g_clear_pointer(&self->spmv, spate_spmv_destroy);
    if (self->device)
        spate_buffer_release(self->device->context, &self->vectors);
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

/* The first call may only learn the size, and give SPATE_ERROR_CANCELLED. */
static spate_status load_matrix(GstSpateSpmv *self, spate_error *error)
{
    drop_matrix(self);
    self->device = gst_spate_device_ref(self->parent.worker.device);
    spate_context *context = self->device->context;
    spate_csr matrix = {0};
    SPATE_TRY(spate_csr_read_checked(&matrix, self->path, check_size, self, error));
    const spate_status status =
        spate_spmv_create(&self->spmv, context, &matrix, SPATE_TYPE_FLOAT32, error);
    self->norm = infinity_norm(&matrix);
    spate_csr_clear(&matrix);
    return status;
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    const GstSpateFrame *in = &job->in[0];
    if (!self->spmv || self->device != transform->worker.device)
        SPATE_TRY(load_matrix(self, error));
    SPATE_REQUIRE(spate_view_is_first(&in->view) && spate_view_is_last(&in->view), error,
                  "the array comes in windows, and a product needs it whole");
    SPATE_TRY(gst_spate_transform_new_output(transform, job, NULL, error));

    spate_context *context = transform->worker.device->context;
    spate_planar x = planar_of(in, &transform->in), y = planar_of(&job->out, &transform->out);
    const gsize columns = (gsize)self->columns, rows = (gsize)self->rows;
    SPATE_TRY(spate_buffer_reserve(context, &self->vectors,
                                   sizeof(float) * (columns + rows) * (gsize)x.channels, error));
    x.planes = self->vectors.data;
    y.planes = x.planes + columns * (gsize)x.channels;
    /* The host would have to wait for a report, so there is none unless it can matter. */
    if (may_overflow(self, x.packed.type)) {
        Report *report = gst_spate_worker_add_report(&transform->worker, job);
        x.is_not_finite = &report->x_is_not_finite;
        y.is_not_finite = &report->y_is_not_finite;
    }
    SPATE_TRY(spate_planar_unpack(context, x, error));
    for (gsize i = 0; i < (gsize)x.channels; i++)
        SPATE_TRY(spate_spmv_apply(self->spmv, x.planes + i * columns, y.planes + i * rows,
                                   context->kernel_memory, error));
    return spate_planar_pack(context, y, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateSpmv *self = GST_SPATE_SPMV(transform);
    drop_matrix(self);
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
    const Params *params = (void *)&self->parent.worker.frame_params;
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
    klass->parent_class.process = process;
    gst_spate_class_set_schema(klass, &schema, FALSE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK,
                      gst_caps_merge(gst_spate_video_caps(VIDEO_FORMATS),
                                     gst_caps_from_string(GST_SPATE_ARRAY_CAPS(
                                         "{uint8, uint16, int16, int32, float16, float32, float64}",
                                         "[1, 65535]"))));
    gst_spate_add_pad(
        element, GST_PAD_SRC,
        gst_caps_merge(gst_spate_video_caps(VIDEO_FORMATS),
                       gst_caps_from_string(GST_SPATE_ARRAY_CAPS("float32", "[1, 65535]"))));
    gst_element_class_set_static_metadata(element, "Sparse operator", "Filter/Converter/Video",
                                          "Multiplies each frame by a sparse matrix",
                                          GST_SPATE_AUTHOR);
}

static void gst_spate_spmv_init(GstSpateSpmv *self)
{
    self->parent.worker.report_size = sizeof(Report);
    self->parent.worker.inspect = inspect;
}
