#include "caps.h"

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
    g_autoptr(GstCaps) other = gst_pad_get_pad_template_caps(
        direction == GST_PAD_SINK ? transform->srcpad : transform->sinkpad);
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
    "NV12, I420, P010_10LE, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGB, BGR, YUY2, UYVY"

static GstCaps *caps_of(const gchar *feature, const gchar *formats)
{
    g_autofree gchar *text = g_strdup_printf(
        "video/x-raw(%s), format=(string){ %s }, width=(int)[1, %d], height=(int)[1, %d], "
        "framerate=" GST_VIDEO_FPS_RANGE,
        feature, formats, SPATE_MAX_SIDE, SPATE_MAX_SIDE);
    return gst_caps_from_string(text);
}

GstCaps *gst_spate_caps_template(const gchar *formats)
{
    GstCaps *system = caps_of(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, formats);
    if (!SPATE_HAVE_CUDA)
        return system;
    g_autoptr(GstCaps) wanted = caps_of(GST_SPATE_CUDA_FEATURE, formats);
    g_autoptr(GstCaps) possible = caps_of(GST_SPATE_CUDA_FEATURE, CUDA_FORMATS);
    return gst_caps_merge(gst_caps_intersect_full(wanted, possible, GST_CAPS_INTERSECT_FIRST),
                          system);
}

static gboolean on_gpu(const GstCaps *caps, guint index)
{
    const GstCapsFeatures *features = gst_caps_get_features(caps, index);
    return !gst_caps_features_is_any(features) &&
           gst_caps_features_contains(features, GST_SPATE_CUDA_FEATURE);
}

gboolean gst_spate_caps_on_gpu(const GstCaps *caps)
{
    return on_gpu(caps, 0);
}

GstCaps *gst_spate_caps_transform(GstCaps *caps, GstCaps *other_template, gboolean allow_gpu,
                                  gboolean converts)
{
    /* The same format comes first, so that a source that can make anything needs no conversion. */
    g_autoptr(GstCaps) wanted = gst_caps_new_empty();
    for (int any_format = 0; any_format <= converts; any_format++) {
        for (guint i = 0; i < gst_caps_get_size(caps); i++) {
            if (on_gpu(caps, i) && !allow_gpu)
                continue;
            GstStructure *structure = gst_structure_copy(gst_caps_get_structure(caps, i));
            if (any_format)
                gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site",
                                            NULL);
            if (allow_gpu)
                wanted = gst_caps_merge_structure_full(
                    wanted, gst_structure_copy(structure),
                    gst_caps_features_from_string(GST_SPATE_CUDA_FEATURE));
            wanted = gst_caps_merge_structure(wanted, structure);
        }
    }
    return gst_caps_intersect_full(wanted, other_template, GST_CAPS_INTERSECT_FIRST);
}

/* Lower is closer. The changes are listed from the worst. */
static guint conversion_cost(const GstVideoFormatInfo *from, const GstVideoFormatInfo *to,
                             gboolean moves, gboolean is_grey)
{
    const gboolean had_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(from);
    const gboolean has_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(to);
    const gboolean changes[] = {
        !is_grey && GST_VIDEO_FORMAT_INFO_IS_GRAY(to) && !GST_VIDEO_FORMAT_INFO_IS_GRAY(from),
        !is_grey && had_alpha && !has_alpha,
        moves,
        to->depth[0] < from->depth[0],
        had_alpha && !has_alpha,
        to->depth[0] > from->depth[0],
        GST_VIDEO_FORMAT_INFO_IS_YUV(from) != GST_VIDEO_FORMAT_INFO_IS_YUV(to),
        GST_VIDEO_FORMAT_INFO_IS_RGB(from) != GST_VIDEO_FORMAT_INFO_IS_RGB(to),
        has_alpha && !had_alpha,
        from != to,
    };
    guint cost = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        cost = 2 * cost + (changes[i] != 0);
    return cost;
}

static const GstVideoFormatInfo *format_of(const GstCaps *caps, guint index)
{
    const gchar *name = gst_structure_get_string(gst_caps_get_structure(caps, index), "format");
    return gst_video_format_get_info(gst_video_format_from_string(name));
}

static void inherit(GstStructure *to, const GstStructure *from, const gchar *field)
{
    const gchar *value = gst_structure_get_string(from, field);
    if (value && !gst_structure_has_field(to, field))
        gst_structure_set(to, field, G_TYPE_STRING, value, NULL);
}

/* Between RGB and YUV only the matrix and the range change. */
static void carry_colors(GstCaps *to, const GstCaps *from)
{
    GstVideoInfo in, out;
    if (gst_structure_has_field(gst_caps_get_structure(to, 0), "colorimetry") ||
        !gst_structure_has_field(gst_caps_get_structure(from, 0), "colorimetry") ||
        !gst_video_info_from_caps(&in, from) || !gst_video_info_from_caps(&out, to))
        return;
    out.colorimetry.primaries = in.colorimetry.primaries;
    out.colorimetry.transfer = in.colorimetry.transfer;
    if (GST_VIDEO_INFO_IS_YUV(&out) && in.colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020)
        out.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
    g_autofree gchar *text = gst_video_colorimetry_to_string(&out.colorimetry);
    if (text)
        gst_caps_set_simple(to, "colorimetry", G_TYPE_STRING, text, NULL);
}

GstCaps *gst_spate_caps_fixate(GstCaps *caps, GstVideoFormat preferred, gboolean is_grey,
                               GstCaps *candidates)
{
    g_autoptr(GstCaps) choices = gst_caps_normalize(candidates);
    const GstVideoFormatInfo *from = format_of(caps, 0);
    guint best = 0;
    guint lowest = G_MAXUINT;
    for (guint i = 0; i < gst_caps_get_size(choices); i++) {
        const guint cost =
            conversion_cost(gst_video_format_get_info(preferred), format_of(choices, i),
                            on_gpu(choices, i) != on_gpu(caps, 0), is_grey);
        if (cost < lowest) {
            best = i;
            lowest = cost;
        }
    }

    GstCaps *result = gst_caps_copy_nth(choices, best);
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(from) && GST_VIDEO_FORMAT_INFO_IS_YUV(format_of(result, 0))) {
        inherit(gst_caps_get_structure(result, 0), gst_caps_get_structure(caps, 0), "colorimetry");
        inherit(gst_caps_get_structure(result, 0), gst_caps_get_structure(caps, 0), "chroma-site");
    }
    result = gst_caps_fixate(result);
    carry_colors(result, caps);
    return result;
}
