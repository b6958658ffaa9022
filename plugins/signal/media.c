#include "media.h"

#include <gst/audio/audio.h>

#include "signal/sample_format.h"

#define META_NAME "GstSpateSamplesMeta"

GstCaps *gst_spate_samples_to_caps(const spate_signal *signal, const spate_tuning *tuning)
{
    g_autofree gchar *source = g_utf8_make_valid(tuning->source, -1);
    return gst_caps_new_simple(
        GST_SPATE_SAMPLES, "format", G_TYPE_STRING,
        spate_sample_format_print((spate_sample_format_name){0}, signal), "rate", G_TYPE_DOUBLE,
        signal->rate, "channels", G_TYPE_INT, signal->channels, "planes", G_TYPE_INT,
        signal->planes, "zero", G_TYPE_DOUBLE, signal->zero, "scale", G_TYPE_DOUBLE, signal->scale,
        "outer-level", G_TYPE_DOUBLE, signal->outer_level, "center", G_TYPE_DOUBLE, tuning->center,
        "step", G_TYPE_DOUBLE, tuning->step, "per-coarse", G_TYPE_INT, tuning->per_coarse,
        "inverted", G_TYPE_BOOLEAN, tuning->inverted, "start", G_TYPE_DOUBLE, tuning->start,
        "source", G_TYPE_STRING, source, "right-ascension", G_TYPE_DOUBLE, tuning->right_ascension,
        "declination", G_TYPE_DOUBLE, tuning->declination, "telescope", G_TYPE_INT,
        tuning->telescope, NULL);
}

/* Reads a number of any type, or gives NaN. GStreamer may parse one past 2^32 as a string. */
static double number_in(const GstStructure *fields, const gchar *name, double fallback)
{
    const GValue *value = gst_structure_get_value(fields, name);
    g_autofree gchar *text = value ? gst_value_serialize(value) : NULL;
    if (value && G_VALUE_HOLDS_BOOLEAN(value))
        return g_value_get_boolean(value);
    gchar *end = NULL;
    const double number = text ? g_ascii_strtod(text, &end) : fallback;
    return end && *end ? NAN : number;
}

/* GStreamer parses 2400000000 as an int, which wraps. */
static double hertz_in(const GstStructure *fields, const gchar *name)
{
    gint whole;
    return gst_structure_get_int(fields, name, &whole) ? (guint)whole : number_in(fields, name, 0);
}

static int count_in(const GstStructure *fields, const gchar *name)
{
    return (int)fmin(fmax(number_in(fields, name, 1), 1), 1 << 24);
}

static spate_status from_audio(spate_signal *signal, const GstCaps *caps, spate_error *error)
{
    GstAudioInfo audio;
    SPATE_REQUIRE(gst_audio_info_from_caps(&audio, caps), error, "the audio's caps are incomplete");
    const double half = ldexp(1, audio.finfo->depth - 1);
    const gboolean has_sign = GST_AUDIO_INFO_IS_SIGNED(&audio);
    *signal = (spate_signal){
        .rate = audio.rate,
        .encoding = GST_AUDIO_INFO_IS_FLOAT(&audio) ? SPATE_ENCODING_FLOAT
                    : has_sign                      ? SPATE_ENCODING_SIGNED
                                                    : SPATE_ENCODING_UNSIGNED,
        .bits = audio.finfo->width,
        .is_big_endian = GST_AUDIO_INFO_IS_BIG_ENDIAN(&audio),
        .channels = audio.channels,
        .planes = 1,
        .zero = has_sign ? 0 : half,
        .scale = 1 / half,
    };
    return SPATE_OK;
}

spate_status gst_spate_samples_from_caps(spate_signal *signal, spate_tuning *tuning,
                                         const GstCaps *caps, spate_error *error)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    *tuning = (spate_tuning){hertz_in(fields, "center"),
                             number_in(fields, "step", 0),
                             count_in(fields, "per-coarse"),
                             number_in(fields, "inverted", 0) != 0,
                             number_in(fields, "start", 0),
                             .right_ascension = number_in(fields, "right-ascension", 0),
                             .declination = number_in(fields, "declination", 0)};
    gst_structure_get_int(fields, "telescope", &tuning->telescope);
    if (!gst_structure_has_name(fields, GST_SPATE_SAMPLES))
        return from_audio(signal, caps, error);

    const gchar *format = gst_structure_get_string(fields, "format"),
                *source = gst_structure_get_string(fields, "source");
    g_strlcpy(tuning->source, source ? source : "", sizeof(tuning->source));
    *signal = (spate_signal){hertz_in(fields, "rate"), .channels = count_in(fields, "channels"),
                             .planes = count_in(fields, "planes")};
    SPATE_REQUIRE(format && !(signal->rate <= 0), error,
                  "the caps of samples need a format and a rate");
    SPATE_TRY(spate_sample_format_parse(signal, format, "the caps' format", error));
    signal->zero = number_in(fields, "zero", signal->zero);
    signal->scale = number_in(fields, "scale", signal->scale);
    signal->outer_level = number_in(fields, "outer-level", 0);
    SPATE_REQUIRE(isfinite(signal->rate + signal->zero + signal->scale + signal->outer_level +
                           tuning->center + tuning->step + tuning->start + tuning->right_ascension +
                           tuning->declination),
                  error, "the caps of samples take plain numbers, such as 2.4e6");
    return SPATE_OK;
}

void gst_spate_samples_register(void)
{
    static const gchar *no_tags[] = {NULL};
    gst_meta_register_custom(META_NAME, no_tags, NULL, NULL, NULL);
}

typedef struct Layout {
    gboolean all_lost;
    gsize offset, size, stride;
} Layout;

void gst_spate_samples_describe(GstBuffer *buffer, const guint8 *base, const spate_samples *samples,
                                int planes)
{
    GstStructure *fields =
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, META_NAME));
    const Layout layout = {!samples->data,
                           samples->data ? (gsize)((const guint8 *)samples->data - base) : 0,
                           samples->size, samples->stride};
    gst_spate_fields_set_struct(fields, "layout", &layout, sizeof(layout));
    if (samples->lost)
        gst_spate_fields_set_struct(fields, "lost", samples->lost, (gsize)planes);
}

spate_status gst_spate_samples_of(spate_samples *samples, const GstSpateBytes *bytes, int planes,
                                  spate_error *error)
{
    const GstMapInfo *mapping = &bytes->mapping;
    GstCustomMeta *meta = gst_buffer_get_custom_meta(bytes->buffer, META_NAME);
    const GstStructure *fields = meta ? gst_custom_meta_get_structure(meta) : NULL;
    const Layout *layout = gst_spate_fields_get_struct(fields, "layout", sizeof(*layout));
    const gsize size = mapping->size / (gsize)planes;
    *samples = (spate_samples){mapping->data, size, size, bytes->memory};
    if (!layout) {
        SPATE_REQUIRE(size * (gsize)planes == mapping->size, error,
                      "a buffer of %zu bytes is not %d equal planes", mapping->size, planes);
        return SPATE_OK;
    }
    SPATE_REQUIRE(layout->all_lost ||
                      layout->offset + (gsize)(planes - 1) * layout->stride + layout->size <=
                          mapping->size,
                  error, "a buffer is shorter than its meta says");
    *samples = (spate_samples){layout->all_lost ? NULL : mapping->data + layout->offset,
                               layout->size, layout->stride, bytes->memory,
                               gst_spate_fields_get_struct(fields, "lost", (gsize)planes)};
    return SPATE_OK;
}

/* The spectrum's pointers are stale, but `flags` still says whether it has kurtosis. */
typedef struct Description {
    spate_spectrum spectrum;
    spate_tuning tuning;
} Description;

gsize gst_spate_details_size(const spate_spectrum *spectrum)
{
    return spate_details_size(spate_spectrum_streams(spectrum), spectrum->bins, spectrum->flags);
}

void gst_spate_spectrum_describe(GstBuffer *buffer, GstBuffer *details,
                                 const spate_spectrum *spectrum, const spate_tuning *tuning)
{
    GstStructure *fields =
        gst_spate_array_add_meta(buffer, (spate_window){0, 0, spectrum->bins, spectrum->rows});
    const double sense = tuning->inverted ? -1 : 1;
    gst_structure_set(fields, "first-frequency", G_TYPE_DOUBLE,
                      tuning->center + sense * spectrum->first_frequency, "frequency-step",
                      G_TYPE_DOUBLE, sense * spectrum->frequency_step, "details", GST_TYPE_BUFFER,
                      details, NULL);
    gst_spate_fields_set_struct(fields, "spectrum", &(Description){*spectrum, *tuning},
                                sizeof(Description));
}

spate_status gst_spate_spectrum_map(GstSpateMappedSpectrum *self, const GstSpateDevice *device,
                                    GstBuffer *buffer, spate_error *error)
{
    const GstStructure *fields = gst_spate_array_fields(buffer);
    const Description *described =
        gst_spate_fields_get_struct(fields, "spectrum", sizeof(*described));
    SPATE_REQUIRE(described && gst_structure_has_field_typed(fields, "details", GST_TYPE_BUFFER),
                  error, "this array is not a spectrum from spatespectrum");
    const spate_spectrum *spectrum = &described->spectrum;
    GstBuffer *details = gst_value_get_buffer(gst_structure_get_value(fields, "details"));
    SPATE_REQUIRE(gst_buffer_get_size(buffer) >= spate_power_size(spectrum) &&
                      gst_buffer_get_size(details) >= gst_spate_details_size(spectrum),
                  error, "a spectrum's buffer is shorter than its meta says");
    SPATE_TRY(gst_spate_bytes_map(&self->power, device, buffer, GST_MAP_READ, error));
    SPATE_TRY(gst_spate_bytes_map(&self->details, device, details, GST_MAP_READ, error));
    self->tuning = described->tuning;
    self->spectrum = *spectrum;
    self->spectrum.power = (const float *)self->power.mapping.data;
    spate_attach_details(&self->spectrum, self->details.mapping.data, spectrum->flags);
    return SPATE_OK;
}

void gst_spate_spectrum_unmap(GstSpateMappedSpectrum *self)
{
    gst_spate_bytes_unmap(&self->details);
    gst_spate_bytes_unmap(&self->power);
}
