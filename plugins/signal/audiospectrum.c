/* GStreamer's `spectrum`, with its properties, its timing and its messages. */
#include "elements.h"

enum {
    PROP_BANDS = 1,
    PROP_INTERVAL,
    PROP_THRESHOLD,
    PROP_MULTI_CHANNEL,
    PROP_POST_MESSAGES,
    PROP_MESSAGE_MAGNITUDE,
    PROP_MESSAGE_PHASE,
    PROP_COUNT,
};

typedef struct Settings {
    guint bands;
    guint64 interval;
    gint threshold;
    gboolean switches[PROP_COUNT]; /* by property */
} Settings;

struct _GstSpateAudioSpectrum {
    GstAudioFilter parent;
    Settings wanted; /* under the object lock */
    Settings settings;

    spate_decibels *meter; /* NULL until the first buffer of these settings */
    int fft, outputs, oldest;
    float *rings;                /* by output */
    double *magnitudes, *phases; /* likewise */

    /* An interval is seldom a whole number of frames. The remainders add up to an extra frame now
     * and then. */
    guint64 frames_per_interval, leftover_per_interval, leftover;
    guint64 frames, frames_wanted;
    guint transforms;
    GstClockTime timestamp;
};

G_DEFINE_TYPE(GstSpateAudioSpectrum, gst_spate_audio_spectrum, GST_TYPE_AUDIO_FILTER)

static gboolean forget(GstBaseTransform *transform)
{
    GstSpateAudioSpectrum *self = GST_SPATE_AUDIO_SPECTRUM(transform);
    g_clear_pointer(&self->meter, spate_decibels_destroy);
    g_clear_pointer(&self->rings, g_free);
    g_clear_pointer(&self->magnitudes, g_free);
    return TRUE;
}

static gboolean setup(GstAudioFilter *filter, const GstAudioInfo *info)
{
    return forget(GST_BASE_TRANSFORM(filter));
}

static void begin_interval(GstSpateAudioSpectrum *self)
{
    memset(self->magnitudes, 0, 2 * sizeof(double) * (gsize)self->outputs * self->settings.bands);
    self->frames = self->transforms = 0;
}

static spate_status prepare(GstSpateAudioSpectrum *self, spate_error *error)
{
    const GstAudioInfo *info = &self->parent.info;
    const Settings *settings = &self->settings;
    self->fft = (int)(2 * settings->bands - 2);
    self->outputs = settings->switches[PROP_MULTI_CHANNEL] ? info->channels : 1;
    SPATE_TRY(spate_decibels_create(&self->meter, self->fft, error));
    self->rings = g_try_new0(float, (gsize)self->outputs *(gsize)self->fft);
    self->magnitudes = g_try_new(double, 2 * (gsize)self->outputs * settings->bands);
    if (!self->rings || !self->magnitudes)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %u bands", settings->bands);
    self->phases = self->magnitudes + (gsize)self->outputs * settings->bands;

    self->frames_wanted = self->frames_per_interval =
        MAX(gst_util_uint64_scale(settings->interval, (guint64)info->rate, GST_SECOND), 1);
    self->leftover_per_interval =
        settings->interval % GST_SECOND * (guint64)info->rate % GST_SECOND;
    self->leftover = 0;
    self->oldest = 0;
    begin_interval(self);
    return SPATE_OK;
}

SPATE_INLINE float sample_at(const guint8 *data, gsize index, GstAudioFormat format)
{
    switch (format) {
    case GST_AUDIO_FORMAT_S16:
        return ((const gint16 *)data)[index] * (1.0f / G_MAXINT16);
    case GST_AUDIO_FORMAT_S24:
        return (float)((gint32)((guint32)GST_READ_UINT24_LE(data + 3 * index) << 8) >> 8) *
               (1.0f / 0x7fffff);
    case GST_AUDIO_FORMAT_S32:
        return (float)((const gint32 *)data)[index] * (1.0f / (float)G_MAXINT32);
    case GST_AUDIO_FORMAT_F32:
        return ((const float *)data)[index];
    default:
        return (float)((const double *)data)[index];
    }
}

/* The mean of `mixed` channels from `first`. Mono and stereo get loops that vectorise. */
SPATE_INLINE void mix(float *restrict out, const guint8 *data, gsize count, gsize channels,
                      gsize first, gsize mixed, GstAudioFormat format)
{
    if (channels == 1)
        for (gsize i = 0; i < count; i++)
            out[i] = sample_at(data, i, format);
    else if (channels == 2 && mixed == 2)
        for (gsize i = 0; i < count; i++)
            out[i] = (sample_at(data, 2 * i, format) + sample_at(data, 2 * i + 1, format)) / 2;
    else
        for (gsize i = 0; i < count; i++) {
            float sum = 0;
            for (gsize channel = first; channel < first + mixed; channel++)
                sum += sample_at(data, i * channels + channel, format);
            out[i] = sum / (float)mixed;
        }
}

/* `count` must not pass the end of the rings. */
static void store(GstSpateAudioSpectrum *self, const guint8 *data, gsize count)
{
    const gsize channels = (gsize)self->parent.info.channels,
                mixed = channels / (gsize)self->outputs;
    for (gsize output = 0; output < (gsize)self->outputs; output++) {
        float *out = self->rings + output * (gsize)self->fft + self->oldest;
        switch (GST_AUDIO_INFO_FORMAT(&self->parent.info)) {
#define CASE(format)                                                               \
    case GST_AUDIO_FORMAT_##format:                                                \
        mix(out, data, count, channels, output, mixed, GST_AUDIO_FORMAT_##format); \
        break
            CASE(S16);
            CASE(S24);
            CASE(S32);
            CASE(F32);
#undef CASE
        default:
            mix(out, data, count, channels, output, mixed, GST_AUDIO_FORMAT_F64);
        }
    }
    self->oldest = (self->oldest + (int)count) % self->fft;
    self->frames += count;
}

static void measure(GstSpateAudioSpectrum *self)
{
    const Settings *settings = &self->settings;
    for (gsize output = 0; output < (gsize)self->outputs; output++)
        spate_decibels_add(
            self->meter, self->rings + output * (gsize)self->fft, self->oldest,
            (float)settings->threshold,
            settings->switches[PROP_MESSAGE_MAGNITUDE] ? self->magnitudes + output * settings->bands
                                                       : NULL,
            settings->switches[PROP_MESSAGE_PHASE] ? self->phases + output * settings->bands
                                                   : NULL);
    self->transforms++;
}

/* A list of floats, or with multi-channel an array of arrays. */
static void add_means(const GstSpateAudioSpectrum *self, GstStructure *message, const gchar *name,
                      const double *sums)
{
    const gboolean several = self->settings.switches[PROP_MULTI_CHANNEL];
    GValue all = G_VALUE_INIT, row = G_VALUE_INIT, mean = G_VALUE_INIT;
    if (several)
        gst_value_array_init(&all, (guint)self->outputs);
    for (int output = 0; output < self->outputs; output++) {
        (several ? gst_value_array_init : gst_value_list_init)(&row, self->settings.bands);
        for (guint band = 0; band < self->settings.bands; band++) {
            mean = (GValue){G_TYPE_FLOAT, {{.v_float = (float)(*sums++ / self->transforms)}}};
            (several ? gst_value_array_append_and_take_value
                     : gst_value_list_append_and_take_value)(&row, &mean);
        }
        if (several)
            gst_value_array_append_and_take_value(&all, &row);
    }
    gst_structure_take_value(message, name, several ? &all : &row);
}

static void post(GstSpateAudioSpectrum *self)
{
    const GstSegment *segment = &GST_BASE_TRANSFORM(self)->segment;
    const GstClockTime time = self->timestamp, duration = self->settings.interval;
    const GstClockTime stream_time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, time);
    GstStructure *message = gst_structure_new(
        "spectrum", "endtime", GST_TYPE_CLOCK_TIME, stream_time + duration, "timestamp",
        G_TYPE_UINT64, time, "stream-time", G_TYPE_UINT64, stream_time, "running-time",
        G_TYPE_UINT64, gst_segment_to_running_time(segment, GST_FORMAT_TIME, time), "duration",
        G_TYPE_UINT64, duration, NULL);
    if (self->settings.switches[PROP_MESSAGE_MAGNITUDE])
        add_means(self, message, "magnitude", self->magnitudes);
    if (self->settings.switches[PROP_MESSAGE_PHASE])
        add_means(self, message, "phase", self->phases);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
}

static void end_interval(GstSpateAudioSpectrum *self)
{
    self->frames_wanted = self->frames_per_interval + (self->leftover >= GST_SECOND);
    self->leftover = self->leftover % GST_SECOND + self->leftover_per_interval;
    if (self->settings.switches[PROP_POST_MESSAGES])
        post(self);
    if (GST_CLOCK_TIME_IS_VALID(self->timestamp))
        self->timestamp +=
            gst_util_uint64_scale(self->frames, GST_SECOND, (guint64)self->parent.info.rate);
    begin_interval(self);
}

/* Transforms follow each other from an interval's start. An interval that is shorter than a
 * transform gets one of the latest samples. */
static void analyse(GstSpateAudioSpectrum *self, const guint8 *data, gsize frames)
{
    const guint64 fft = (guint64)self->fft;
    while (frames > 0) {
        const gsize count = MIN(MIN(frames, self->frames_wanted - self->frames),
                                MIN(fft - self->frames % fft, fft - (guint64)self->oldest));
        store(self, data, count);
        data += count * (gsize)self->parent.info.bpf;
        frames -= count;
        const gboolean full = self->frames == self->frames_wanted;
        if (self->frames % fft == 0 || (full && self->transforms == 0))
            measure(self);
        if (full)
            end_interval(self);
    }
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstSpateAudioSpectrum *self = GST_SPATE_AUDIO_SPECTRUM(transform);
    const Settings old = self->settings;
    GST_OBJECT_LOCK(self);
    self->settings = self->wanted;
    GST_OBJECT_UNLOCK(self);
    if (old.bands != self->settings.bands || old.interval != self->settings.interval ||
        old.switches[PROP_MULTI_CHANNEL] != self->settings.switches[PROP_MULTI_CHANNEL])
        forget(transform);

    spate_error error;
    if (!self->meter && prepare(self, &error) != SPATE_OK) {
        forget(transform);
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return GST_FLOW_ERROR;
    }
    if (GST_BUFFER_IS_DISCONT(buffer)) {
        begin_interval(self);
        self->leftover = 0;
    }
    if (self->frames == 0)
        self->timestamp = GST_BUFFER_PTS(buffer);
    GstMapInfo mapping;
    if (!gst_buffer_map(buffer, &mapping, GST_MAP_READ))
        return GST_FLOW_ERROR;
    analyse(self, mapping.data, mapping.size / (gsize)self->parent.info.bpf);
    gst_buffer_unmap(buffer, &mapping);
    return GST_FLOW_OK;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    Settings *wanted = &GST_SPATE_AUDIO_SPECTRUM(object)->wanted;
    GST_OBJECT_LOCK(object);
    if (id == PROP_BANDS)
        wanted->bands = g_value_get_uint(value);
    else if (id == PROP_INTERVAL)
        wanted->interval = g_value_get_uint64(value);
    else if (id == PROP_THRESHOLD)
        wanted->threshold = g_value_get_int(value);
    else
        wanted->switches[id] = g_value_get_boolean(value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const Settings *wanted = &GST_SPATE_AUDIO_SPECTRUM(object)->wanted;
    GST_OBJECT_LOCK(object);
    if (id == PROP_BANDS)
        g_value_set_uint(value, wanted->bands);
    else if (id == PROP_INTERVAL)
        g_value_set_uint64(value, wanted->interval);
    else if (id == PROP_THRESHOLD)
        g_value_set_int(value, wanted->threshold);
    else
        g_value_set_boolean(value, wanted->switches[id]);
    GST_OBJECT_UNLOCK(object);
}

static void gst_spate_audio_spectrum_class_init(GstSpateAudioSpectrumClass *klass)
{
    const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;
    GParamSpec *specs[PROP_COUNT] = {
        NULL,
        g_param_spec_uint("bands", NULL, "Frequency bands, from 0 to half the rate", 2,
                          (1 << 23) + 1, 128, flags),
        g_param_spec_uint64("interval", NULL, "Nanoseconds between messages", 1, G_MAXUINT64,
                            GST_SECOND / 10, flags),
        g_param_spec_int("threshold", NULL, "The lowest magnitude, in dB", G_MININT, 0, -60, flags),
        g_param_spec_boolean("multi-channel", NULL, "Keep the channels apart, rather than mix them",
                             FALSE, flags),
        g_param_spec_boolean("post-messages", NULL, "Post a message for each interval", TRUE,
                             flags),
        g_param_spec_boolean("message-magnitude", NULL, "Put magnitudes in the message", TRUE,
                             flags),
        g_param_spec_boolean("message-phase", NULL, "Put phases in the message", FALSE, flags),
    };
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    g_object_class_install_properties(G_OBJECT_CLASS(klass), PROP_COUNT, specs);

    GST_BASE_TRANSFORM_CLASS(klass)->stop = forget;
    GST_BASE_TRANSFORM_CLASS(klass)->transform_ip = transform_ip;
    GST_BASE_TRANSFORM_CLASS(klass)->passthrough_on_same_caps = TRUE;
    GST_AUDIO_FILTER_CLASS(klass)->setup = setup;
    for (GstPadDirection direction = GST_PAD_SRC; direction <= GST_PAD_SINK; direction++)
        gst_spate_add_pad(GST_ELEMENT_CLASS(klass), direction,
                          gst_caps_from_string(GST_AUDIO_CAPS_MAKE(
                              "{ S16LE, S24LE, S32LE, F32LE, F64LE }") ", layout=interleaved"));
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Audio spectrum", "Filter/Analyzer/Audio",
        "Passes audio through, and posts its spectrum as `spectrum` does", GST_SPATE_AUTHOR);
}

static void gst_spate_audio_spectrum_init(GstSpateAudioSpectrum *self)
{
    gst_spate_flush_events_when_stopping(GST_BASE_TRANSFORM(self));
}
