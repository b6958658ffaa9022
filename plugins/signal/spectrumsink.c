#include "elements.h"

struct _GstSpateSpectrumSink {
    GstBaseSink parent;
    GstSpateFileSettings file; /* under the object lock */
    const gchar *location;     /* as it was at the start */
    spate_spectrum_file *output;
    spate_tuning tuning; /* of the output */
    gboolean failed;     /* an EOS may still follow, and must not publish */
};

G_DEFINE_TYPE(GstSpateSpectrumSink, gst_spate_spectrum_sink, GST_TYPE_BASE_SINK)

static spate_status write_spectrum(GstSpateSpectrumSink *self, GstBuffer *buffer,
                                   spate_error *error)
{
    g_auto(GstSpateArrayView) view = {0};
    spate_spectrum spectrum;
    spate_tuning tuning;
    SPATE_TRY(gst_spate_spectrum_view(&view, &spectrum, &tuning, buffer, error));
    if (!self->output) {
        SPATE_TRY(spate_spectrum_file_create(&self->output, self->location, &tuning, error));
        self->tuning = tuning;
    }
    SPATE_REQUIRE(tuning.center == self->tuning.center && tuning.step == self->tuning.step &&
                      tuning.inverted == self->tuning.inverted,
                  error, "the stream is retuned, and %s holds one band", self->location);
    return spate_spectrum_file_write(self->output, &spectrum, error);
}

static spate_status finish(GstSpateSpectrumSink *self, spate_error *error)
{
    if (!self->output)
        SPATE_TRY(spate_spectrum_file_create(&self->output, self->location, NULL, error));
    return spate_spectrum_file_finish(self->output, error);
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *buffer)
{
    spate_error error;
    if (write_spectrum(GST_SPATE_SPECTRUM_SINK(sink), buffer, &error) == SPATE_OK)
        return GST_FLOW_OK;
    GST_SPATE_SPECTRUM_SINK(sink)->failed = TRUE;
    gst_spate_post_error(GST_ELEMENT(sink), &error);
    return GST_FLOW_ERROR;
}

static void start_again(GstSpateSpectrumSink *self)
{
    g_clear_pointer(&self->output, spate_spectrum_file_destroy);
    self->failed = FALSE;
}

/* GstBaseSink's start and stop are not called for a pipeline that goes only as far as READY. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstSpateSpectrumSink *self = GST_SPATE_SPECTRUM_SINK(element);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
        GST_OBJECT_LOCK(self);
        self->location = self->file.location;
        GST_OBJECT_UNLOCK(self);
        if (!gst_spate_file_is_named(element, self->location))
            return GST_STATE_CHANGE_FAILURE;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_spate_spectrum_sink_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        start_again(self);
    return result;
}

static gboolean on_event(GstBaseSink *sink, GstEvent *event)
{
    spate_error error;
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !GST_SPATE_SPECTRUM_SINK(sink)->failed &&
        finish(GST_SPATE_SPECTRUM_SINK(sink), &error) != SPATE_OK)
        gst_spate_post_error(GST_ELEMENT(sink), &error);
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        start_again(GST_SPATE_SPECTRUM_SINK(sink));
    return GST_BASE_SINK_CLASS(gst_spate_spectrum_sink_parent_class)->event(sink, event);
}

static void set_location(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gst_spate_set_plain(object, &gst_spate_location_schema, &GST_SPATE_SPECTRUM_SINK(object)->file,
                        spec, value);
}

static void get_location(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    gst_spate_get_plain(object, &gst_spate_location_schema, &GST_SPATE_SPECTRUM_SINK(object)->file,
                        spec, value);
}

static void gst_spate_spectrum_sink_class_init(GstSpateSpectrumSinkClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_from_string(GST_SPATE_SPECTRA_CAPS));
    gst_element_class_set_static_metadata(element, "Spectrum sink", "Sink/File",
                                          "Writes spectra as .csv, .npy, .fil or .png",
                                          GST_SPATE_AUTHOR);
    G_OBJECT_CLASS(klass)->set_property = set_location;
    G_OBJECT_CLASS(klass)->get_property = get_location;
    gst_spate_install_options(G_OBJECT_CLASS(klass), &gst_spate_location_schema, 1,
                              GST_PARAM_MUTABLE_READY);

    element->change_state = change_state;
    GST_BASE_SINK_CLASS(klass)->render = render;
    GST_BASE_SINK_CLASS(klass)->event = on_event;
}

static void gst_spate_spectrum_sink_init(GstSpateSpectrumSink *self)
{
    gst_base_sink_set_sync(GST_BASE_SINK(self), FALSE);
}
