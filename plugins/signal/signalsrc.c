#include "elements.h"
#include "events.h"

struct _GstSpateSignalSrc {
    GstBaseSrc parent;
    GstSpateFileSettings file; /* these two are under the object lock */
    spate_recording_params params;

    spate_recording *recording;
    const spate_recording_info *info;
    GstSpateBytePool pool;
    double seconds;
    double duration;  /* under the object lock */
    gint is_unlocked; /* atomic */
};

G_DEFINE_TYPE(GstSpateSignalSrc, gst_spate_signal_src, GST_TYPE_BASE_SRC)

/* Only a pipe can keep a read waiting. */
static int should_stop(void *data)
{
    GstSpateSignalSrc *self = data;
    return self->info && self->info->is_pipe && g_atomic_int_get(&self->is_unlocked);
}

static gboolean unlock(GstBaseSrc *source)
{
    g_atomic_int_set(&GST_SPATE_SIGNAL_SRC(source)->is_unlocked, TRUE);
    return TRUE;
}

static gboolean unlock_stop(GstBaseSrc *source)
{
    g_atomic_int_set(&GST_SPATE_SIGNAL_SRC(source)->is_unlocked, FALSE);
    return TRUE;
}

static gboolean start(GstBaseSrc *source)
{
    GstSpateSignalSrc *self = GST_SPATE_SIGNAL_SRC(source);
    GST_OBJECT_LOCK(self);
    const gchar *location = self->file.location;
    spate_recording_params params = self->params;
    GST_OBJECT_UNLOCK(self);
    params.should_stop = should_stop;
    params.stop_data = self;
    self->info = NULL;
    unlock_stop(source);
    if (!gst_spate_file_is_named(GST_ELEMENT(self), location))
        return FALSE;
    spate_error error;
    if (spate_recording_open(&self->recording, location, &params, &error) != SPATE_OK) {
        g_autoptr(GString) message = g_string_new(error.message);
        g_string_replace(message, "--", "the property ", 1);
        gst_spate_post_failure(GST_ELEMENT(self), error.status,
                               g_string_prepend(g_string_prepend(message, ": "), location)->str);
        return FALSE;
    }
    self->info = spate_recording_describe(self->recording);
    self->seconds = 0;
    GST_OBJECT_LOCK(self);
    self->duration = self->info->duration;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseSrc *source)
{
    GstSpateSignalSrc *self = GST_SPATE_SIGNAL_SRC(source);
    gst_spate_byte_pool_clear(&self->pool);
    g_clear_pointer(&self->recording, spate_recording_close);
    return TRUE;
}

static gboolean negotiate(GstBaseSrc *source)
{
    const spate_recording_info *info = GST_SPATE_SIGNAL_SRC(source)->info;
    g_autoptr(GstCaps) caps = gst_spate_samples_to_caps(&info->signal, &info->tuning);
    return gst_base_src_set_caps(source, caps);
}

static spate_status make_pool(GstSpateSignalSrc *self, spate_error *error)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_BASE_SRC_PAD(self));
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
    gst_structure_set(gst_query_writable_structure(query), GST_SPATE_KEEPS_POOL, G_TYPE_BOOLEAN,
                      TRUE, NULL);
    g_autoptr(GstAllocator) allocator = NULL;
    if (gst_pad_peer_query(GST_BASE_SRC_PAD(self), query) &&
        gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    return gst_spate_byte_pool_open(&self->pool, allocator, self->info->read_size, error);
}

/* Leaves no buffer at the end. */
static spate_status read_buffer(GstSpateSignalSrc *self, GstBuffer **out, spate_error *error)
{
    const spate_signal *signal = &self->info->signal;
    if (!self->pool.pool)
        SPATE_TRY(make_pool(self, error));
    g_autoptr(GstBuffer) buffer = NULL;
    SPATE_TRY(gst_spate_byte_pool_acquire(&self->pool, self->info->read_size, &buffer, error));
    GstMapInfo mapping;
    spate_samples samples;
    gst_buffer_map(buffer, &mapping, GST_MAP_WRITE);
    const spate_status status =
        spate_recording_read(self->recording, mapping.data, &samples, error);
    const guint8 *base = mapping.data;
    gst_buffer_unmap(buffer, &mapping);
    if (status != SPATE_OK || samples.size == 0)
        return status;

    if (signal->planes == 1 && samples.data == base && !(samples.lost && *samples.lost))
        gst_buffer_set_size(buffer, (gssize)samples.size);
    else
        gst_spate_samples_describe(buffer, base, &samples, signal->planes);
    GST_BUFFER_PTS(buffer) = gst_spate_time(self->seconds);
    self->seconds += (double)samples.size / spate_bytes_per_second(signal);
    GST_BUFFER_DURATION(buffer) = gst_spate_time(self->seconds) - GST_BUFFER_PTS(buffer);
    *out = g_steal_pointer(&buffer);
    return SPATE_OK;
}

static GstFlowReturn create(GstBaseSrc *source, guint64 offset, guint length, GstBuffer **buffer)
{
    GstSpateSignalSrc *self = GST_SPATE_SIGNAL_SRC(source);
    spate_error error;
    *buffer = NULL;
    if (read_buffer(self, buffer, &error) != SPATE_OK) {
        gst_spate_fail_stream(GST_BASE_SRC_PAD(self));
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return GST_FLOW_ERROR;
    }
    if (!*buffer && should_stop(self))
        return GST_FLOW_FLUSHING;
    if (!*buffer && *self->info->warning)
        GST_ELEMENT_WARNING(self, STREAM, FORMAT, ("%s", self->info->warning), (NULL));
    return *buffer ? GST_FLOW_OK : GST_FLOW_EOS;
}

static gboolean query(GstBaseSrc *source, GstQuery *asked)
{
    GstFormat format = GST_FORMAT_UNDEFINED;
    if (GST_QUERY_TYPE(asked) == GST_QUERY_DURATION)
        gst_query_parse_duration(asked, &format, NULL);
    GST_OBJECT_LOCK(source);
    const double duration = GST_SPATE_SIGNAL_SRC(source)->duration;
    GST_OBJECT_UNLOCK(source);
    if (format != GST_FORMAT_TIME || duration == 0)
        return GST_BASE_SRC_CLASS(gst_spate_signal_src_parent_class)->query(source, asked);
    gst_query_set_duration(asked, format, (gint64)gst_spate_time(duration));
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateSignalSrc *self = GST_SPATE_SIGNAL_SRC(object);
    gst_spate_set_plain(object, &gst_spate_location_schema, &self->file, spec, value);
    gst_spate_set_plain(object, &spate_recording_schema, &self->params, spec, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstSpateSignalSrc *self = GST_SPATE_SIGNAL_SRC(object);
    gst_spate_get_plain(object, &gst_spate_location_schema, &self->file, spec, value);
    gst_spate_get_plain(object, &spate_recording_schema, &self->params, spec, value);
}

static void gst_spate_signal_src_class_init(GstSpateSignalSrcClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_new_empty_simple(GST_SPATE_SAMPLES));
    gst_element_class_set_static_metadata(element, "Signal source", "Source/File",
                                          "Reads raw IQ, SigMF, WAV, GUPPI RAW, DADA or VDIF",
                                          GST_SPATE_AUTHOR);
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    const guint next =
        gst_spate_install_options(object, &gst_spate_location_schema, 1, GST_PARAM_MUTABLE_READY);
    gst_spate_install_options(object, &spate_recording_schema, next, GST_PARAM_MUTABLE_READY);

    GST_BASE_SRC_CLASS(klass)->start = start;
    GST_BASE_SRC_CLASS(klass)->stop = stop;
    GST_BASE_SRC_CLASS(klass)->negotiate = negotiate;
    GST_BASE_SRC_CLASS(klass)->create = create;
    GST_BASE_SRC_CLASS(klass)->query = query;
    GST_BASE_SRC_CLASS(klass)->unlock = unlock;
    GST_BASE_SRC_CLASS(klass)->unlock_stop = unlock_stop;
}

static void gst_spate_signal_src_init(GstSpateSignalSrc *self)
{
    self->params = spate_recording_defaults();
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}
