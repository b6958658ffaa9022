#include "base/properties.h"
#include "elements.h"
#include "io/partial.h"

typedef struct Settings {
    int drop_georeferencing;
} Settings;

static const spate_option options[] = {
    {"drop-georeferencing",
     "Leave out georeferencing that could not follow the pixels, rather than stop",
     SPATE_SWITCH(Settings, drop_georeferencing)},
    {0},
};

static void set_defaults(void *settings)
{
    *(Settings *)settings = (Settings){0};
}

static const spate_schema schema = {"rastersink", sizeof(Settings), set_defaults, options};

struct _GstSpateRasterSink {
    GstBaseSink parent;
    GstSpateFileSettings file; /* these three are under the object lock */
    spate_geotiff_params params;
    Settings settings;

    GstSpateArrayInfo info;
    spate_geotiff *raster;
    gboolean finished;
};

G_DEFINE_TYPE(GstSpateRasterSink, gst_spate_raster_sink, GST_TYPE_BASE_SINK)

static gboolean set_caps(GstBaseSink *sink, GstCaps *caps)
{
    GstSpateRasterSink *self = GST_SPATE_RASTER_SINK(sink);
    GstSpateArrayInfo info;
    if (!gst_spate_array_info_from_caps(&info, caps) ||
        (self->raster && memcmp(&info, &self->info, sizeof(info)) != 0))
        return FALSE;
    self->info = info;
    return TRUE;
}

static spate_status create_raster(GstSpateRasterSink *self, const GstStructure *fields,
                                  spate_error *error)
{
    GST_OBJECT_LOCK(self);
    const GstSpateFileSettings file = self->file;
    const spate_geotiff_params params = self->params;
    const Settings settings = self->settings;
    GST_OBJECT_UNLOCK(self);
    const gchar *lost = fields ? gst_structure_get_string(fields, "lost") : NULL;
    SPATE_REQUIRE(!lost || settings.drop_georeferencing, error,
                  "the raster would lose its %s; drop-georeferencing=true allows that", lost);
    g_auto(GStrv) inputs = NULL;
    if (fields)
        gst_structure_get(fields, "files", G_TYPE_STRV, &inputs, NULL);
    SPATE_TRY(spate_spare_inputs(file.location, (const char *const *)inputs, error));
    const spate_geotiff_layout layout = {
        self->info.width, self->info.height, self->info.type, self->info.bands,
        fields ? gst_structure_get_string(fields, "header") : NULL};
    return spate_geotiff_create(&self->raster, file.location, &layout, &params, file.threads,
                                error);
}

static spate_status write_window(GstSpateRasterSink *self, GstBuffer *buffer, spate_error *error)
{
    SPATE_REQUIRE(!self->finished, error, "a GeoTIFF holds one frame, and a second has come");
    g_auto(GstSpateFrame) frame = {0};
    SPATE_TRY(gst_spate_frame_map(&frame, NULL, &(GstSpateMedia){.array = self->info}, buffer,
                                  GST_MAP_READ, error));
    const spate_view *view = &frame.view;
    const spate_window window = {view->notes.x, view->notes.y, view->width, view->height};
    if (!self->raster)
        SPATE_TRY(create_raster(self, frame.fields, error));
    SPATE_TRY(spate_geotiff_write(self->raster, window, view->array.data, error));
    self->finished = spate_view_is_last(view);
    if (!self->finished)
        return SPATE_OK;
    if (spate_geotiff_unfit(self->raster))
        GST_ELEMENT_WARNING(self, STREAM, ENCODE,
                            ("%" G_GUINT64_FORMAT
                             " values do not fit int16, and are stored as nodata",
                             spate_geotiff_unfit(self->raster)),
                            (NULL));
    return spate_geotiff_finish(self->raster, view->notes.statistics, NULL, NULL, error);
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *buffer)
{
    spate_error error;
    if (write_window(GST_SPATE_RASTER_SINK(sink), buffer, &error) == SPATE_OK)
        return GST_FLOW_OK;
    gst_spate_post_error(GST_ELEMENT(sink), &error);
    return GST_FLOW_ERROR;
}

static void start_again(GstSpateRasterSink *self)
{
    g_clear_pointer(&self->raster, spate_geotiff_destroy);
    self->finished = FALSE;
}

static gboolean on_event(GstBaseSink *sink, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        start_again(GST_SPATE_RASTER_SINK(sink));
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && GST_SPATE_RASTER_SINK(sink)->raster &&
        !GST_SPATE_RASTER_SINK(sink)->finished)
        gst_spate_post_failure(GST_ELEMENT(sink), SPATE_ERROR_WRITE,
                               "the stream ended before the raster did, so nothing is written");
    return GST_BASE_SINK_CLASS(gst_spate_raster_sink_parent_class)->event(sink, event);
}

/* GstBaseSink's start and stop are not called for a pipeline that goes only as far as READY. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstSpateRasterSink *self = GST_SPATE_RASTER_SINK(element);
    GST_OBJECT_LOCK(self);
    const gchar *location = self->file.location;
    GST_OBJECT_UNLOCK(self);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !gst_spate_file_is_named(element, location))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_spate_raster_sink_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        start_again(self);
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateRasterSink *self = GST_SPATE_RASTER_SINK(object);
    gst_spate_set_plain(object, &gst_spate_file_schema, &self->file, spec, value);
    gst_spate_set_plain(object, &spate_geotiff_schema, &self->params, spec, value);
    gst_spate_set_plain(object, &schema, &self->settings, spec, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstSpateRasterSink *self = GST_SPATE_RASTER_SINK(object);
    gst_spate_get_plain(object, &gst_spate_file_schema, &self->file, spec, value);
    gst_spate_get_plain(object, &spate_geotiff_schema, &self->params, spec, value);
    gst_spate_get_plain(object, &schema, &self->settings, spec, value);
}

static void gst_spate_raster_sink_class_init(GstSpateRasterSinkClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    guint next =
        gst_spate_install_options(object, &gst_spate_file_schema, 1, GST_PARAM_MUTABLE_READY);
    next = gst_spate_install_options(object, &spate_geotiff_schema, next, GST_PARAM_MUTABLE_READY);
    gst_spate_install_options(object, &schema, next, GST_PARAM_MUTABLE_READY);

    GstBaseSinkClass *sink = GST_BASE_SINK_CLASS(klass);
    sink->set_caps = set_caps;
    sink->render = render;
    sink->event = on_event;

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    element->change_state = change_state;
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_from_string(GST_SPATE_ANY_ARRAY_CAPS));
    gst_element_class_set_static_metadata(element, "Raster sink", "Sink/File",
                                          "Writes an array as a GeoTIFF", GST_SPATE_AUTHOR);
}

static void gst_spate_raster_sink_init(GstSpateRasterSink *self)
{
    self->params = spate_geotiff_defaults();
    gst_base_sink_set_sync(GST_BASE_SINK(self), FALSE);
}
