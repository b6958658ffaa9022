#include "elements.h"
#include "events.h"
#include "io/partial.h"

struct _GstSpateSpectrumSink {
    GstBaseSink parent;
    GstSpateFileSettings file; /* under the object lock */
    const gchar *location;     /* as it was at the start */
    spate_spectrum_file *output;
    spate_tuning tuning; /* of the output */
    gboolean failed;     /* an EOS may still follow, and must not publish */
    double next_start;   /* of the spectrum that would follow those written */
    gboolean
        is_stopped; /* but keeps its output for a capture's last spectra; under the state lock */
};

G_DEFINE_TYPE(GstSpateSpectrumSink, gst_spate_spectrum_sink, GST_TYPE_BASE_SINK)

/* Once stopped, it writes only spectra that continue the file, since a queue may have dropped some.
 */
static spate_status write_spectrum(GstSpateSpectrumSink *self, GstBuffer *buffer,
                                   spate_error *error)
{
    g_auto(GstSpateMappedSpectrum) mapped = {0};
    SPATE_TRY(gst_spate_spectrum_map(&mapped, NULL, buffer, error));
    const spate_spectrum *spectrum = &mapped.spectrum;
    const spate_tuning *tuning = &mapped.tuning;
    if (self->is_stopped && self->output &&
        fabs(spectrum->start - self->next_start) > spectrum->duration / 2)
        return SPATE_OK;
    self->next_start = spectrum->start + spectrum->duration;
    if (!self->output) {
        SPATE_TRY(spate_spectrum_file_create(&self->output, self->location, tuning, error));
        self->tuning = *tuning;
    }
    SPATE_REQUIRE(tuning->center == self->tuning.center && tuning->step == self->tuning.step &&
                      tuning->inverted == self->tuning.inverted,
                  error, "the stream is retuned, and %s holds one band", self->location);
    return spate_spectrum_file_write(self->output, spectrum, error);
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
    if (GST_SPATE_SPECTRUM_SINK(sink)->failed)
        return GST_FLOW_ERROR;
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

static spate_status keep_capture(GstSpateSpectrumSink *self, GstBufferList *last_spectra,
                                 spate_error *error)
{
    for (guint i = 0; i < gst_buffer_list_length(last_spectra); i++)
        SPATE_TRY(write_spectrum(self, gst_buffer_list_get(last_spectra, i), error));
    return self->output ? finish(self, error) : SPATE_OK;
}

/* It answers FALSE to a stop, so that a tee tells its other sinks too. */
static gboolean on_query(GstBaseSink *sink, GstQuery *query)
{
    GstSpateSpectrumSink *self = GST_SPATE_SPECTRUM_SINK(sink);
    GstBufferList *last_spectra = NULL;
    if (!gst_spate_parse_stop(query, &last_spectra))
        return GST_BASE_SINK_CLASS(gst_spate_spectrum_sink_parent_class)->query(sink, query);
    spate_error error;
    GST_STATE_LOCK(self);
    if (self->is_stopped) {
        if (last_spectra && !self->failed && keep_capture(self, last_spectra, &error) != SPATE_OK)
            gst_spate_post_error(GST_ELEMENT(self), &error);
        start_again(self);
    }
    GST_STATE_UNLOCK(self);
    return FALSE;
}

/* GstBaseSink's start and stop are not called for a pipeline that goes only as far as READY. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstSpateSpectrumSink *self = GST_SPATE_SPECTRUM_SINK(element);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED || change == GST_STATE_CHANGE_READY_TO_NULL) {
        start_again(self);
        self->is_stopped = FALSE;
    }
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
        self->is_stopped = TRUE;
    return result;
}

/* A file with a time axis has no way to skip time, so it ends here. */
static spate_status take_break(GstSpateSpectrumSink *self, spate_error *error)
{
    g_autofree char *extension = spate_output_extension(self->location);
    if (self->failed || !self->output || g_str_equal(extension, "csv"))
        return SPATE_OK;
    self->failed = TRUE;
    SPATE_TRY(finish(self, error));
    return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                      "the stream breaks for over an hour, which %s cannot hold; it has the "
                      "spectra up to the break",
                      self->location);
}

static gboolean on_event(GstBaseSink *sink, GstEvent *event)
{
    spate_error error;
    if (gst_spate_event_is_failure(event))
        GST_SPATE_SPECTRUM_SINK(sink)->failed = TRUE;
    if (gst_spate_event_is_break(event) &&
        take_break(GST_SPATE_SPECTRUM_SINK(sink), &error) != SPATE_OK)
        gst_spate_post_error(GST_ELEMENT(sink), &error);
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
    GST_BASE_SINK_CLASS(klass)->query = on_query;
}

static void gst_spate_spectrum_sink_init(GstSpateSpectrumSink *self)
{
    gst_base_sink_set_sync(GST_BASE_SINK(self), FALSE);
}
