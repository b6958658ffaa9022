#include "array.h"

#define META_NAME "GstSpateArrayMeta"

gboolean gst_spate_array_info_from_caps(GstSpateArrayInfo *info, const GstCaps *caps)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    return gst_structure_has_name(fields, GST_SPATE_ARRAY) &&
           (info->type = spate_type_named(gst_structure_get_string(fields, "type"))) &&
           gst_structure_get(fields, "bands", G_TYPE_INT, &info->bands, "width", G_TYPE_INT,
                             &info->width, "height", G_TYPE_INT, &info->height, NULL);
}

GstCaps *gst_spate_array_info_to_caps(const GstSpateArrayInfo *info)
{
    return gst_caps_new_simple(GST_SPATE_ARRAY, "type", G_TYPE_STRING, spate_type_name(info->type),
                               "bands", G_TYPE_INT, info->bands, "width", G_TYPE_INT, info->width,
                               "height", G_TYPE_INT, info->height, "framerate", GST_TYPE_FRACTION,
                               0, 1, NULL);
}

void gst_spate_array_register(void)
{
    static const gchar *no_tags[] = {NULL};
    static gsize done;
    if (g_once_init_enter(&done)) {
        gst_meta_register_custom(META_NAME, no_tags, NULL, NULL, NULL);
        g_once_init_leave(&done, TRUE);
    }
}

GstStructure *gst_spate_array_add_meta(GstBuffer *buffer, spate_window window)
{
    GstStructure *fields =
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, META_NAME));
    gst_structure_set(fields, "x", G_TYPE_INT, window.x, "y", G_TYPE_INT, window.y, "width",
                      G_TYPE_INT, window.width, "height", G_TYPE_INT, window.height, NULL);
    return fields;
}

const GstStructure *gst_spate_array_fields(GstBuffer *buffer)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, META_NAME);
    return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

spate_status gst_spate_array_view(GstSpateArrayView *view, const GstSpateArrayInfo *info,
                                  GstBuffer *buffer, spate_error *error)
{
    spate_window at = {0, 0, info->width, info->height};
    view->fields = gst_spate_array_fields(buffer);
    if (view->fields)
        gst_structure_get(view->fields, "x", G_TYPE_INT, &at.x, "y", G_TYPE_INT, &at.y, "width",
                          G_TYPE_INT, &at.width, "height", G_TYPE_INT, &at.height, NULL);
    SPATE_REQUIRE(at.x >= 0 && at.y >= 0 && at.width <= info->width - at.x &&
                      at.height <= info->height - at.y,
                  error, "a window of %dx%d at %d,%d is outside the %dx%d array", at.width,
                  at.height, at.x, at.y, info->width, info->height);
    SPATE_TRY(spate_check_size(at.width, at.height, "a buffer", error));
    const gsize size =
        (gsize)at.width * (gsize)at.height * (gsize)info->bands * spate_type_size(info->type);
    SPATE_REQUIRE(gst_buffer_get_size(buffer) >= size, error,
                  "a buffer has %zu bytes, and its caps need %zu", gst_buffer_get_size(buffer),
                  size);
    if (!gst_buffer_map(buffer, &view->mapping, GST_MAP_READ))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "cannot map a buffer");

    view->buffer = buffer;
    view->window = at;
    view->first_band = spate_array_tight(info->type, at.width, at.height, view->mapping.data);
    view->is_first = at.x == 0 && at.y == 0;
    view->is_last = at.x + at.width == info->width && at.y + at.height == info->height;
    return spate_array_check(&view->first_band, "a buffer", error);
}

void gst_spate_array_view_clear(GstSpateArrayView *view)
{
    if (view->buffer)
        gst_buffer_unmap(view->buffer, &view->mapping);
}

void gst_spate_fields_set_struct(GstStructure *fields, const gchar *name, const void *data,
                                 gsize size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    gst_structure_set(fields, name, G_TYPE_BYTES, bytes, NULL);
}

const void *gst_spate_fields_get_struct(const GstStructure *fields, const gchar *name, gsize size)
{
    const GValue *value = fields ? gst_structure_get_value(fields, name) : NULL;
    GBytes *bytes = value && G_VALUE_HOLDS(value, G_TYPE_BYTES) ? g_value_get_boxed(value) : NULL;
    return bytes && g_bytes_get_size(bytes) == size ? g_bytes_get_data(bytes, NULL) : NULL;
}

spate_status gst_spate_array_pool_new(GstBufferPool **pool, GstAllocator *allocator, gsize size,
                                      spate_error *error)
{
    if (size > G_MAXUINT)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "a buffer of %zu bytes is past the limit of 4 GiB", size);
    *pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(*pool);
    gst_buffer_pool_config_set_params(config, NULL, (guint)size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &(GstAllocationParams){.align = 63});
    if (gst_buffer_pool_set_config(*pool, config) && gst_buffer_pool_set_active(*pool, TRUE))
        return SPATE_OK;
    gst_clear_object(pool);
    return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "cannot make a buffer pool");
}

spate_status gst_spate_array_acquire(GstBufferPool *pool, gsize size, GstBuffer **buffer,
                                     spate_error *error)
{
    if (gst_buffer_pool_acquire_buffer(pool, buffer, NULL) != GST_FLOW_OK)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu bytes", size);
    gst_buffer_set_size(*buffer, (gssize)size);
    return SPATE_OK;
}

gsize gst_spate_array_pool_size(GstBufferPool *pool)
{
    guint size = 0;
    g_autoptr(GstStructure) config = pool ? gst_buffer_pool_get_config(pool) : NULL;
    if (config)
        gst_buffer_pool_config_get_params(config, NULL, &size, NULL, NULL);
    return size;
}

void gst_spate_array_drop_pool(GstBufferPool **pool)
{
    if (*pool)
        gst_buffer_pool_set_active(*pool, FALSE);
    gst_clear_object(pool);
}
