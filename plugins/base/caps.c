#include "caps.h"

#include "pixel/format.h"

void gst_spate_add_pad(GstElementClass *klass, GstPadDirection direction, GstCaps *caps)
{
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src", direction,
                                    GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}

GstCaps *gst_spate_caps_across(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, const gchar *const *kept)
{
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(
        direction == GST_PAD_SINK ? transform->srcpad : transform->sinkpad);
    g_autoptr(GstCaps) other = gst_spate_caps_usable(gst_spate_worker_of(transform), all);
    g_autoptr(GstCaps) result = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        GstCaps *each = gst_caps_copy(other);
        for (const gchar *const *name = kept; *name; name++) {
            const GValue *value = gst_structure_get_value(gst_caps_get_structure(caps, i), *name);
            if (value)
                gst_caps_set_value(each, *name, value);
        }
        result = gst_caps_merge(result, each);
    }
    return gst_caps_intersect_full(result, other, GST_CAPS_INTERSECT_FIRST);
}

GstCaps *gst_spate_caps_filter(GstCaps *caps, GstCaps *filter)
{
    return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(caps);
}

/* Those of our formats that GStreamer 1.22 can allocate on the GPU. */
#define CUDA_FORMATS \
    (SPATE_FORMATS(RGB, BGRX) | SPATE_FORMATS(NV12, UYVY) | SPATE_FORMATS(I422, I444))

static GstCaps *caps_of(const gchar *feature, uint32_t formats)
{
    /* A source that can make anything takes the first. */
    static const spate_format order[] = {
        SPATE_FORMAT_NV12, SPATE_FORMAT_I420,   SPATE_FORMAT_P010,  SPATE_FORMAT_RGBA,
        SPATE_FORMAT_BGRA, SPATE_FORMAT_ARGB,   SPATE_FORMAT_ABGR,  SPATE_FORMAT_RGBX,
        SPATE_FORMAT_BGRX, SPATE_FORMAT_XRGB,   SPATE_FORMAT_XBGR,  SPATE_FORMAT_RGB,
        SPATE_FORMAT_BGR,  SPATE_FORMAT_RGBA64, SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY16,
        SPATE_FORMAT_YUY2, SPATE_FORMAT_UYVY,   SPATE_FORMAT_AYUV,  SPATE_FORMAT_I422,
        SPATE_FORMAT_I444,
    };
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++)
        if (formats & SPATE_BIT(order[i]))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   gst_video_format_to_string(gst_spate_video_format(order[i])));
    g_autofree gchar *text = g_strdup_printf(
        "video/x-raw(%s), format=(string){ %s }, width=(int)[1, %d], height=(int)[1, %d], "
        "framerate=" GST_VIDEO_FPS_RANGE,
        feature, names->str, SPATE_MAX_SIDE, SPATE_MAX_SIDE);
    return formats ? gst_caps_from_string(text) : gst_caps_new_empty();
}

GstCaps *gst_spate_video_caps(uint32_t formats)
{
    return gst_caps_merge(
        caps_of(GST_SPATE_CUDA_FEATURE, SPATE_HAVE_CUDA ? formats & CUDA_FORMATS : 0),
        caps_of(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, formats));
}

static GstCaps *array_caps(uint32_t types, gboolean has_many_bands)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (spate_type type = SPATE_TYPE_UINT8; spate_type_name(type); type++)
        if (types & SPATE_BIT(type))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", spate_type_name(type));
    g_autofree gchar *text = g_strdup_printf(GST_SPATE_ARRAY_CAPS("{%s}", "%s"), names->str,
                                             has_many_bands ? "[1, 65535]" : "1");
    return types ? gst_caps_from_string(text) : gst_caps_new_empty();
}

GstCaps *gst_spate_port_caps(const spate_port *port, GstPadDirection direction)
{
    if (port->kind != SPATE_PICTURE)
        return array_caps(port->accepts, direction == GST_PAD_SINK);
    return gst_caps_merge(gst_spate_video_caps(port->accepts), array_caps(port->types, TRUE));
}

gboolean gst_spate_structure_on_gpu(const GstCaps *caps, guint index)
{
    const GstCapsFeatures *features = gst_caps_get_features(caps, index);
    return !gst_caps_features_is_any(features) &&
           gst_caps_features_contains(features, GST_SPATE_CUDA_FEATURE);
}

GstCaps *gst_spate_caps_usable(const GstSpateWorker *worker, const GstCaps *caps)
{
    const gboolean may_use_gpu = gst_spate_worker_may_use_gpu(worker);
    GstCaps *usable = gst_caps_new_empty();
    for (gboolean on_gpu = FALSE; on_gpu <= may_use_gpu; on_gpu++)
        for (guint i = 0; i < gst_caps_get_size(caps); i++)
            if (gst_spate_structure_on_gpu(caps, i) == on_gpu)
                gst_caps_append(usable, gst_caps_copy_nth(caps, i));
    return usable;
}

GstCaps *gst_spate_caps_prefer_size(GstCaps *caps, GstPad *first)
{
    g_autoptr(GstCaps) known = gst_pad_get_current_caps(first);
    if (!known)
        known = gst_pad_peer_query_caps(first, NULL);
    gint width = 0, height = 0;
    if (gst_caps_get_size(known) == 0 ||
        !gst_structure_get(gst_caps_get_structure(known, 0), "width", G_TYPE_INT, &width, "height",
                           G_TYPE_INT, &height, NULL))
        return caps;
    GstCaps *sized = gst_caps_copy(caps);
    gst_caps_set_simple(sized, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
    gst_caps_append(sized, caps);
    return sized;
}

gboolean gst_spate_answer_caps(const GstSpateWorker *worker, GstPad *pad, GstQuery *query,
                               GstCaps *(*reorder)(GstElement *element, GstCaps *caps))
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS && GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
        return FALSE;
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) usable = gst_spate_caps_usable(worker, all);
    GstCaps *given = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
        gst_query_parse_accept_caps(query, &given);
        gst_query_set_accept_caps_result(query, gst_caps_can_intersect(usable, given));
        return TRUE;
    }
    gst_query_parse_caps(query, &given);
    if (reorder)
        usable = reorder(worker->element, usable);
    g_autoptr(GstCaps) result =
        given ? gst_caps_intersect_full(usable, given, GST_CAPS_INTERSECT_FIRST)
              : gst_caps_ref(usable);
    gst_query_set_caps_result(query, result);
    return TRUE;
}
