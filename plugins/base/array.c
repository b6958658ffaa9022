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

GstStructure *gst_spate_array_fields(GstBuffer *buffer)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, META_NAME);
    return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

gboolean gst_spate_array_is_first(GstBuffer *buffer)
{
    const GstStructure *fields = gst_spate_array_fields(buffer);
    gint x = 0, y = 0;
    if (fields)
        gst_structure_get(fields, "x", G_TYPE_INT, &x, "y", G_TYPE_INT, &y, NULL);
    return x == 0 && y == 0;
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
