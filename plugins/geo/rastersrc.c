#include "base/properties.h"
#include "elements.h"
#include "io/ordered_workers.h"

struct _GstSpateRasterSrc {
    GstBaseSrc parent;
    GstSpateFileSettings file; /* under the object lock */

    spate_scene *scene;
    const spate_scene_info *info;
    gboolean for_index;
    spate_ndvi_params params;
    GstSpateBytePool pool;
    spate_ordered_workers *workers;
    GPtrArray *slots; /* of buffers that have been read */
    int pushed;
};

G_DEFINE_TYPE(GstSpateRasterSrc, gst_spate_raster_src, GST_TYPE_BASE_SRC)

static GstSpateFileSettings file_settings(GstSpateRasterSrc *self)
{
    GST_OBJECT_LOCK(self);
    const GstSpateFileSettings settings = self->file;
    GST_OBJECT_UNLOCK(self);
    return settings;
}

/* Rewrites the command's flags in a library message as spatendvi's properties. */
static gchar *as_properties(GstSpateRasterSrc *self, const gchar *message)
{
    GString *text = g_string_new(" ");
    g_string_replace(g_string_append(text, message), " --", " spatendvi's ", 0);
    g_string_prepend(g_string_prepend_c(text, ':'), file_settings(self).location);
    return g_string_free(text, FALSE);
}

static void post_failure(GstSpateRasterSrc *self, spate_error *error)
{
    g_autofree gchar *message = as_properties(self, error->message);
    gst_spate_post_failure(GST_ELEMENT(self), error->status, message);
}

static void post_choices(GstSpateRasterSrc *self)
{
    GstStructure *message = gst_structure_new_empty("spaterastersrc");
    for (const spate_choice *choice = self->info->choices; choice->subject; choice++) {
        g_autofree gchar *text = g_strdup_printf("%s (%s)", choice->value, choice->source);
        g_autofree gchar *valid = g_utf8_make_valid(text, -1);
        gst_structure_set(message, choice->subject, G_TYPE_STRING, valid, NULL);
    }
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
    for (const char *const *warning = self->info->warnings; *warning; warning++) {
        g_autofree gchar *text = as_properties(self, *warning);
        GST_ELEMENT_WARNING(self, STREAM, FORMAT, ("%s", text), (NULL));
    }
}

static spate_status open_scene(GstSpateRasterSrc *self, spate_error *error)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(GST_SPATE_BANDS_QUERY));
    gst_pad_peer_query(GST_BASE_SRC_PAD(self), query);
    const spate_ndvi_params *wanted =
        gst_spate_fields_get_struct(gst_query_get_structure(query), "params", sizeof(*wanted));
    const gchar *location = file_settings(self).location;
    SPATE_TRY(wanted ? spate_scene_open(&self->scene, location, wanted, error)
                     : spate_scene_open_raster(&self->scene, location, error));
    self->info = spate_scene_describe(self->scene);
    self->for_index = wanted != NULL;
    if (wanted) {
        self->params = *wanted;
        post_choices(self);
    }
    return SPATE_OK;
}

static gboolean ensure_scene(GstSpateRasterSrc *self)
{
    spate_error error;
    if (self->scene || open_scene(self, &error) == SPATE_OK)
        return TRUE;
    post_failure(self, &error);
    return FALSE;
}

static gboolean negotiate(GstBaseSrc *source)
{
    GstSpateRasterSrc *self = GST_SPATE_RASTER_SRC(source);
    if (!ensure_scene(self))
        return FALSE;
    const spate_scene_info *info = self->info;
    g_autoptr(GstCaps) caps = gst_spate_array_info_to_caps(
        &(GstSpateArrayInfo){info->type, info->band_count, info->width, info->height});
    return gst_base_src_set_caps(source, caps);
}

void gst_spate_bands_move(spate_bands *bands, guintptr distance)
{
    spate_array *arrays[SPATE_MAX_ROLES + 2] = {&bands->alpha, &bands->mask};
    for (int role = 0; role < SPATE_MAX_ROLES; role++)
        arrays[role + 2] = &bands->bands[role].samples;
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        if (arrays[i]->type)
            arrays[i]->data = (void *)((guintptr)arrays[i]->data + distance);
}

static spate_status read_window(void *data, int number, int slot, spate_error *error)
{
    GstSpateRasterSrc *self = data;
    const spate_scene_info *info = self->info;
    const spate_window window = spate_scene_window(self->scene, number);
    const gsize band_size =
        (gsize)window.width * (gsize)window.height * spate_type_size(info->type);
    g_autoptr(GstBuffer) buffer = NULL;
    SPATE_TRY(gst_spate_byte_pool_acquire(
        &self->pool, self->for_index ? info->window_size : band_size * (gsize)info->band_count,
        &buffer, error));

    GstMapInfo mapping;
    GstSpateChosenBands chosen = {self->params};
    gst_buffer_map(buffer, &mapping, GST_MAP_WRITE);
    const spate_status status = spate_scene_read(self->scene, number, mapping.data,
                                                 self->for_index ? &chosen.bands : NULL, error);
    gst_spate_bands_move(&chosen.bands, -(guintptr)mapping.data);
    gst_buffer_unmap(buffer, &mapping);
    SPATE_TRY(status);

    GstStructure *fields = gst_spate_array_add_meta(buffer, window);
    if (self->for_index)
        gst_spate_fields_set_struct(fields, "bands", &chosen, sizeof(chosen));
    if (!isnan(info->nodata))
        gst_structure_set(fields, "nodata", G_TYPE_DOUBLE, info->nodata, NULL);
    if (number == 0)
        gst_structure_set(fields, "header", G_TYPE_STRING, info->header, "files", G_TYPE_STRV,
                          info->files, NULL);
    GST_BUFFER_PTS(buffer) = 0;
    self->slots->pdata[slot] = g_steal_pointer(&buffer);
    return SPATE_OK;
}

static void drop_buffer(gpointer buffer)
{
    if (buffer)
        gst_buffer_unref(buffer);
}

static spate_status start_reading(GstSpateRasterSrc *self, spate_error *error)
{
    g_autoptr(GstAllocator) allocator = NULL;
    gst_base_src_get_allocator(GST_BASE_SRC(self), &allocator, NULL);
    const spate_scene_info *info = self->info;
    SPATE_TRY(gst_spate_byte_pool_open(&self->pool, allocator, info->window_size, error));

    const int threads = spate_thread_count(file_settings(self).threads);
    const int slots = spate_ordered_workers_slots(threads, info->window_count, info->window_size);
    self->slots = g_ptr_array_new_with_free_func(drop_buffer);
    g_ptr_array_set_size(self->slots, slots);
    self->workers =
        spate_ordered_workers_start(info->window_count, slots, threads, read_window, self);
    return SPATE_OK;
}

static GstFlowReturn create(GstBaseSrc *source, guint64 offset, guint length, GstBuffer **buffer)
{
    GstSpateRasterSrc *self = GST_SPATE_RASTER_SRC(source);
    if (!self->scene)
        return GST_FLOW_NOT_NEGOTIATED;
    if (self->pushed == self->info->window_count)
        return GST_FLOW_EOS;
    int slot = 0;
    spate_error error;
    if ((!self->workers && start_reading(self, &error)) ||
        spate_ordered_workers_next(self->workers, &slot, &error)) {
        post_failure(self, &error);
        return GST_FLOW_ERROR;
    }
    self->pushed++;
    *buffer = g_steal_pointer(&self->slots->pdata[slot]);
    return GST_FLOW_OK;
}

/* Opens the scene now, so that a bad file fails the state change, as in filesrc. If the pad is not
 * linked yet, the bands cannot be asked for, so opening waits. */
static gboolean start(GstBaseSrc *source)
{
    GstSpateRasterSrc *self = GST_SPATE_RASTER_SRC(source);
    return gst_spate_file_is_named(GST_ELEMENT(self), file_settings(self).location) &&
           (!gst_pad_is_linked(GST_BASE_SRC_PAD(self)) || ensure_scene(self));
}

static gboolean stop(GstBaseSrc *source)
{
    GstSpateRasterSrc *self = GST_SPATE_RASTER_SRC(source);
    g_clear_pointer(&self->workers, spate_ordered_workers_stop);
    g_clear_pointer(&self->slots, g_ptr_array_unref);
    gst_spate_byte_pool_clear(&self->pool);
    g_clear_pointer(&self->scene, spate_scene_close);
    self->pushed = 0;
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gst_spate_set_plain(object, &gst_spate_file_schema, &GST_SPATE_RASTER_SRC(object)->file, spec,
                        value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    gst_spate_get_plain(object, &gst_spate_file_schema, &GST_SPATE_RASTER_SRC(object)->file, spec,
                        value);
}

static void gst_spate_raster_src_class_init(GstSpateRasterSrcClass *klass)
{
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    gst_spate_install_options(G_OBJECT_CLASS(klass), &gst_spate_file_schema, 1,
                              GST_PARAM_MUTABLE_READY);

    GstBaseSrcClass *source = GST_BASE_SRC_CLASS(klass);
    source->start = start;
    source->stop = stop;
    source->negotiate = negotiate;
    source->create = create;

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_from_string(GST_SPATE_ANY_ARRAY_CAPS));
    gst_element_class_set_static_metadata(
        element, "Raster source", "Source/File",
        "Reads a raster, or the bands of a product that spatendvi needs", GST_SPATE_AUTHOR);
}

static void gst_spate_raster_src_init(GstSpateRasterSrc *self)
{
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}
