/* Spectra are pushed from the spectrometer's callback, so one buffer may give any number of them.
 */
#include "core/context.h"
#include "elements.h"
#include "events.h"
#include "gap_detector.h"
#include "signal/spectrometer/chunk.h"
#include "signal/spectrometer/queued.h"

/* For integrate=auto: often enough for a display. */
#define AUTO_SECONDS (1 / 30.0)
/* In seconds. A longer break, such as a wrong timestamp, could fill a disk with lost spectra. */
#define LONGEST_GAP 3600.0

enum {
    /* Smaller buffers are gathered, for up to GATHER_SECONDS, since each push has a fixed cost. */
    GATHER_BYTES = 1 << 20,
};
#define GATHER_SECONDS 0.005

struct _GstSpateSpectrum {
    GstSpateTransform parent;
    spate_signal signal;
    spate_tuning tuning;
    spate_spectrum_params params; /* that the spectrometer has */
    spate_spectrometer *spectrometer;
    GstSpateBytePool details;
    guint8 *gathered;
    gsize gathered_size;

    GstClockTime origin; /* of the stream's first sample */
    guint64 position;    /* bytes of a plane */
    double lag;          /* seconds by which timestamps are known to lead the samples */
    GstSpateGapDetector gaps;
    guint64 lost_samples;
    gboolean is_capture;     /* upstream has no duration, so stopping is its normal end */
    GstBufferList *unpushed; /* a capture's spectra that came after downstream stopped */
    spate_error failure;
};

G_DEFINE_TYPE(GstSpateSpectrum, gst_spate_spectrum, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_spectrum_parent_class)

/* The spectrometer's output is in the same memory as the pool's buffers. */
static spate_status copy_to_buffer(GstSpateSpectrum *self, GstSpateBytePool *pool, const void *data,
                                   gsize size, GstBuffer **buffer, spate_error *error)
{
    const GstSpateDevice *device = self->parent.worker.device;
    g_auto(GstSpateBytes) bytes = {0};
    SPATE_TRY(gst_spate_byte_pool_acquire(pool, size, buffer, error));
    SPATE_TRY(gst_spate_bytes_map(&bytes, device, *buffer, GST_MAP_WRITE, error));
    if (bytes.memory == SPATE_MEMORY_HOST) {
        memcpy(bytes.mapping.data, data, size);
        return SPATE_OK;
    }
    spate_context *context = device->context;
    const spate_plane from = spate_bytes_read(data, size, bytes.memory),
                      to = spate_bytes_written(bytes.mapping.data, size, bytes.memory);
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    return context->backend.end(context, context->backend.copy(context, &from, &to, error), error);
}

/* Gives NULL once there has been a failure. */
static GstBuffer *new_buffer(GstSpateSpectrum *self, const spate_spectrum *spectrum)
{
    g_autoptr(GstBuffer) buffer = NULL, details = NULL;
    if (self->failure.status ||
        copy_to_buffer(self, &self->parent.arrays, spectrum->power, spate_power_size(spectrum),
                       &buffer, &self->failure) ||
        copy_to_buffer(self, &self->details, spectrum->whole_segments,
                       gst_spate_details_size(spectrum), &details, &self->failure))
        return NULL;
    gst_spate_spectrum_describe(buffer, details, spectrum, &self->tuning);
    GST_BUFFER_PTS(buffer) = self->origin + gst_spate_time(spectrum->start + self->lag);
    GST_BUFFER_DURATION(buffer) = gst_spate_time(spectrum->duration);
    return g_steal_pointer(&buffer);
}

static void push_spectrum(void *data, const spate_spectrum *spectrum)
{
    GstSpateSpectrum *self = data;
    GstFlowReturn *flow = &self->parent.output_flow;
    GstBuffer *buffer = *flow == GST_FLOW_OK ? new_buffer(self, spectrum) : NULL;
    if (buffer)
        *flow = gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self), buffer);
    buffer = *flow == GST_FLOW_FLUSHING && self->is_capture ? new_buffer(self, spectrum) : NULL;
    if (!buffer)
        return;
    if (!self->unpushed)
        self->unpushed = gst_buffer_list_new();
    gst_buffer_list_add(self->unpushed, buffer);
}

static spate_status set_output(GstSpateSpectrum *self, spate_error *error)
{
    return spate_private_spectrometer_set_output(
        self->spectrometer,
        self->parent.output_is_on_stream ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST, error);
}

static spate_spectrum_params params_in_force(const GstSpateSpectrum *self)
{
    spate_spectrum_params params = self->params;
    if (params.integrate == SPATE_AUTO)
        params.integrate = AUTO_SECONDS;
    return params;
}

static spate_status push_in_chunks(GstSpateSpectrum *self, spate_samples rest, spate_error *error)
{
    const spate_spectrum_params params = params_in_force(self);
    do {
        const spate_samples chunk = spate_take_chunk(&rest, &self->signal, &params);
        SPATE_TRY(spate_private_spectrometer_queue(self->spectrometer, &chunk, error));
    } while (rest.size > 0 && self->parent.output_flow == GST_FLOW_OK);
    return SPATE_OK;
}

/* This waits for the upload, so that the memory can be filled again. */
static spate_status push_gathered(GstSpateSpectrum *self, spate_error *error)
{
    const spate_samples samples = {self->gathered, self->gathered_size};
    self->gathered_size = 0;
    return samples.size ? spate_spectrometer_push(self->spectrometer, &samples, error) : SPATE_OK;
}

/* Samples that are not gathered stay with their job until the GPU has read them. */
static spate_status push_samples(GstSpateSpectrum *self, GstSpateJob *job,
                                 const spate_samples *samples, spate_error *error)
{
    self->position += samples->size;
    const gsize enough =
        (gsize)fmin(GATHER_SECONDS * spate_bytes_per_second(&self->signal), GATHER_BYTES);
    if (self->signal.planes > 1 || !samples->data || samples->lost || samples->size >= enough ||
        samples->memory != SPATE_MEMORY_HOST) {
        SPATE_TRY(push_gathered(self, error));
        return push_in_chunks(self, *samples, error);
    }
    memcpy(self->gathered + self->gathered_size, samples->data, samples->size);
    self->gathered_size += samples->size;
    gst_spate_frame_clear(&job->in[0]);
    return self->gathered_size >= enough ? push_gathered(self, error) : SPATE_OK;
}

static void drop_spectrometer(GstSpateSpectrum *self)
{
    g_clear_pointer(&self->spectrometer, spate_spectrometer_destroy);
    if (self->gathered)
        spate_free(self->parent.worker.device->context, SPATE_MEMORY_HOST,
                   g_steal_pointer(&self->gathered));
    self->gathered_size = 0;
}

static double stream_seconds(const GstSpateSpectrum *self)
{
    return (double)self->position / spate_bytes_per_second(&self->signal) + self->lag;
}

/* Returns the count of samples. */
static guint64 report_loss(GstSpateSpectrum *self, double seconds)
{
    const guint64 missing = (guint64)fmin(round(fmax(seconds, 0) * self->signal.rate), 1e15);
    self->lost_samples += missing;
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("the stream breaks by %.3f s; by its timestamps, %" G_GUINT64_FORMAT
                         " samples are lost, and %" G_GUINT64_FORMAT " in all",
                         stream_seconds(self), missing, self->lost_samples),
                        (NULL));
    return missing;
}

static void abandon_stream(GstSpateSpectrum *self)
{
    drop_spectrometer(self);
    self->is_capture = FALSE;
    gst_spate_fail_stream(GST_BASE_TRANSFORM_SRC_PAD(self));
}

static void fail(GstSpateSpectrum *self)
{
    abandon_stream(self);
    gst_spate_post_error(GST_ELEMENT(self), &self->failure);
}

/* Pushes the unfinished integration, and ends the stream. */
static void drain(GstSpateSpectrum *self)
{
    if (!self->spectrometer)
        return;
    const double lost = gst_spate_gap_detector_flush(&self->gaps);
    if (lost > 0)
        report_loss(self, lost);
    self->failure.status = SPATE_OK;
    if (push_gathered(self, &self->failure) ||
        spate_spectrometer_finish(self->spectrometer, &self->failure) || self->failure.status) {
        fail(self);
        return;
    }
    const guint64 segments = spate_private_spectrometer_lost(self->spectrometer);
    if (segments && !self->lost_samples)
        GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                            ("%" G_GUINT64_FORMAT " segments touch samples that are lost, NaN or "
                             "infinite, and are left out",
                             segments),
                            (NULL));
    drop_spectrometer(self);
}

static gboolean upstream_has_duration(GstSpateSpectrum *self, GstFormat format)
{
    gint64 duration = 0;
    return gst_pad_peer_query_duration(GST_BASE_TRANSFORM_SINK_PAD(self), format, &duration) &&
           duration > 0;
}

static spate_status begin_stream(GstSpateSpectrum *self, const GstBuffer *first, spate_error *error)
{
    spate_context *context = self->parent.worker.device->context;
    const spate_spectrum_params params = params_in_force(self);
    if (params.kurtosis > 0 &&
        params.integrate * self->signal.rate < 1.5 * params.fft * (1 - params.overlap))
        GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                            ("kurtosis flags nothing in spectra of one segment; a longer integrate "
                             "gives them more"),
                            (NULL));
    self->is_capture = !upstream_has_duration(self, GST_FORMAT_TIME) &&
                       !upstream_has_duration(self, GST_FORMAT_BYTES);
    self->origin = GST_BUFFER_PTS_IS_VALID(first) ? GST_BUFFER_PTS(first) : 0;
    self->position = 0;
    self->lag = 0;
    self->gaps = (GstSpateGapDetector){0};
    SPATE_TRY(spate_spectrometer_create(&self->spectrometer, context, &self->signal, &params,
                                        push_spectrum, self, error));
    SPATE_TRY(set_output(self, error));
    return spate_alloc(context, SPATE_MEMORY_HOST, (gsize)2 * GATHER_BYTES,
                       (void **)&self->gathered, error);
}

static spate_status start_after_break(GstSpateSpectrum *self, const GstBuffer *first,
                                      spate_error *error)
{
    SPATE_TRY(push_gathered(self, error));
    SPATE_TRY(spate_spectrometer_finish(self->spectrometer, error));
    drop_spectrometer(self);
    gst_spate_break_stream(GST_BASE_TRANSFORM_SRC_PAD(self));
    return begin_stream(self, first, error);
}

/* A leaky queue marks what it drops as a discontinuity. */
static spate_status note_loss(GstSpateSpectrum *self, GstSpateJob *job, spate_error *error)
{
    const GstBuffer *input = job->in[0].buffer;
    const double seconds = stream_seconds(self);
    const double time = GST_BUFFER_PTS_IS_VALID(input)
                            ? (double)GST_CLOCK_DIFF(self->origin, input->pts) / GST_SECOND
                            : seconds;
    double lost = time - seconds;
    if (GST_BUFFER_IS_DISCONT(input) && self->position > 0)
        self->gaps = (GstSpateGapDetector){0};
    else if ((lost = gst_spate_gap_detector_add(&self->gaps, time, lost)) <= 0)
        return SPATE_OK;

    const guint64 missing = report_loss(self, lost);
    if (lost > LONGEST_GAP)
        return start_after_break(self, input, error);
    /* Eight instants are whole bytes, and are enough to keep a segment from spanning the break. */
    const double eights = fmax(round((double)missing / 8), 1);
    const spate_samples gap = {NULL, (gsize)eights * (gsize)spate_instant_bits(&self->signal)};
    SPATE_TRY(push_samples(self, job, &gap, error));
    self->lag += lost - 8 * eights / self->signal.rate;
    return SPATE_OK;
}

static spate_status take_buffer(GstSpateSpectrum *self, GstSpateJob *job, spate_error *error)
{
    if (!self->spectrometer)
        SPATE_TRY(begin_stream(self, job->in[0].buffer, error));
    SPATE_TRY(note_loss(self, job, error));
    spate_samples samples;
    SPATE_TRY(gst_spate_samples_of(&samples, &job->in[0].bytes, self->signal.planes, error));
    return samples.size ? push_samples(self, job, &samples, error) : SPATE_OK;
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    self->failure.status = SPATE_OK;
    if (take_buffer(self, job, &self->failure) == SPATE_OK && !self->failure.status)
        return SPATE_OK;
    abandon_stream(self);
    transform->output_flow = GST_FLOW_ERROR;
    *error = self->failure;
    return error->status;
}

/* New properties start a new stream, whose spectra may have another shape. */
static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    gst_spate_worker_take_params(&self->parent.worker);
    if (!spate_schema_equal(&spate_spectrum_schema, &self->params,
                            (void *)&self->parent.worker.frame_params)) {
        drain(self);
        GST_OBJECT_LOCK(self);
        self->params = *(spate_spectrum_params *)&self->parent.worker.frame_params;
        GST_OBJECT_UNLOCK(self);
        gst_base_transform_reconfigure_src(transform);
    }
    return PARENT->submit_input_buffer(transform, discont, input);
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    GST_OBJECT_LOCK(transform);
    const spate_spectrum_params params = GST_SPATE_SPECTRUM(transform)->params;
    GST_OBJECT_UNLOCK(transform);
    g_autoptr(GstCaps) result =
        gst_spate_caps_across(transform, direction, caps, (const gchar *[]){NULL});
    spate_signal signal;
    if (direction == GST_PAD_SINK && gst_caps_is_fixed(caps) &&
        gst_spate_samples_from_caps(&signal, &(spate_tuning){0}, caps, NULL) == SPATE_OK)
        gst_caps_set_simple(
            result, "width", G_TYPE_INT, signal.is_complex ? params.fft : params.fft / 2 + 1,
            "height", G_TYPE_INT,
            (int)fmin((double)signal.channels * signal.planes * (params.stokes ? 2 : 1),
                      SPATE_MAX_SIDE),
            NULL);
    return gst_spate_caps_filter(result, filter);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    spate_error error;
    if (gst_spate_samples_from_caps(&self->signal, &self->tuning, in, &error) == SPATE_OK)
        return TRUE;
    gst_spate_post_error(GST_ELEMENT(self), &error);
    return FALSE;
}

/* Pinning is too slow to do for each buffer, so it is offered only to a source that asks for it. */
static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    if (gst_structure_has_field(gst_query_get_structure(query), GST_SPATE_KEEPS_POOL))
        gst_spate_transform_offer_pinned(GST_SPATE_TRANSFORM(transform), query);
    return TRUE;
}

static gboolean decide_allocation(GstBaseTransform *transform, GstQuery *query)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    if (!PARENT->decide_allocation(transform, query))
        return FALSE;
    gst_spate_byte_pool_open(
        &self->details, self->parent.output_is_on_stream ? self->parent.arrays.allocator : NULL, 0,
        NULL);
    if (!self->spectrometer || set_output(self, &self->failure) == SPATE_OK)
        return TRUE;
    fail(self);
    return FALSE;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    const GstSegment *segment = NULL;
    self->parent.output_flow = GST_FLOW_OK;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_STOP:
        drop_spectrometer(self);
        gst_clear_buffer_list(&self->unpushed);
        break;
    case GST_EVENT_SEGMENT:
        gst_event_parse_segment(event, &segment);
        if (segment->format != GST_FORMAT_TIME) {
            GstSegment timed;
            gst_segment_init(&timed, GST_FORMAT_TIME);
            GstEvent *replacement = gst_event_new_segment(&timed);
            gst_event_set_seqnum(replacement, gst_event_get_seqnum(event));
            gst_event_take(&event, replacement);
        }
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_CAPS:
    case GST_EVENT_EOS:
        drain(self);
        break;
    default:
        break;
    }
    return PARENT->sink_event(transform, event);
}

static gboolean query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *asked)
{
    if (!PARENT->query(transform, direction, asked))
        return FALSE;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(asked) == GST_QUERY_LATENCY) {
        const GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
        GST_OBJECT_LOCK(self);
        const double integration =
            self->params.integrate == SPATE_AUTO ? AUTO_SECONDS : self->params.integrate;
        const double segment =
            self->signal.rate > 0 ? (double)self->params.fft * self->params.taps / self->signal.rate
                                  : 0;
        GST_OBJECT_UNLOCK(self);
        gst_spate_add_latency(asked, gst_spate_time(integration + segment + GATHER_SECONDS));
    }
    return TRUE;
}

static gboolean start(GstBaseTransform *transform)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    if (!PARENT->start(transform))
        return FALSE;
    GST_OBJECT_LOCK(self);
    self->params = *(spate_spectrum_params *)&self->parent.worker.frame_params;
    self->lost_samples = 0;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateSpectrum *self = GST_SPATE_SPECTRUM(transform);
    self->parent.output_flow = GST_FLOW_FLUSHING;
    if (self->is_capture)
        drain(self);
    drop_spectrometer(self);
    g_autoptr(GstBufferList) last = self->unpushed ? self->unpushed : gst_buffer_list_new();
    gst_spate_send_stop(GST_BASE_TRANSFORM_SRC_PAD(self), self->is_capture ? last : NULL);
    self->unpushed = NULL;
    self->is_capture = FALSE;
    gst_spate_byte_pool_clear(&self->details);
    return PARENT->stop(transform);
}

static void gst_spate_spectrum_class_init(GstSpateSpectrumClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->stop = stop;
    transform->transform_caps = transform_caps;
    transform->set_caps = set_caps;
    transform->propose_allocation = propose_allocation;
    transform->submit_input_buffer = submit_input;
    transform->decide_allocation = decide_allocation;
    transform->sink_event = sink_event;
    transform->query = query;
    klass->parent_class.process = process;
    gst_spate_class_set_schema(klass, &spate_spectrum_schema, FALSE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK,
                      gst_caps_from_string(GST_SPATE_SAMPLES "; " GST_AUDIO_CAPS_MAKE(
                          "{ F32LE, S16LE, S24LE, S32LE, F64LE, S8, U8, S16BE, S24BE, S32BE, "
                          "F32BE, F64BE }") ", layout=interleaved"));
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_from_string(GST_SPATE_SPECTRA_CAPS));
    gst_element_class_set_static_metadata(element, "Spectrometer", "Filter/Analyzer",
                                          "Power spectra of samples or audio", GST_SPATE_AUTHOR);
}

static void gst_spate_spectrum_init(GstSpateSpectrum *self)
{
    self->params = spate_spectrum_defaults();
}
