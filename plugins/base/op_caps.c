/* What the caps on one side of an operation allow on the other, and which of those to choose. */
#include "caps.h"
#include "ops/run.h"

/* The same format comes first, so that a source that can make anything needs no conversion. */
static GstCaps *video_beside_video(const spate_op *op, GstCaps *caps, gboolean allow_gpu)
{
    GstCaps *wanted = gst_caps_new_empty();
    for (int any_format = 0; any_format <= !(op->traits & SPATE_KEEPS_FORMAT); any_format++) {
        for (guint i = 0; i < gst_caps_get_size(caps); i++) {
            if (gst_spate_structure_on_gpu(caps, i) && !allow_gpu)
                continue;
            GstStructure *structure = gst_structure_copy(gst_caps_get_structure(caps, i));
            if (any_format)
                gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site",
                                            NULL);
            if (!(op->traits & SPATE_KEEPS_FORMAT))
                gst_structure_remove_field(structure, "type"); /* of an array */
            if (op->shape)
                gst_structure_remove_fields(structure, "width", "height", NULL);
            if (allow_gpu)
                wanted = gst_caps_merge_structure_full(
                    wanted, gst_structure_copy(structure),
                    gst_caps_features_from_string(GST_SPATE_CUDA_FEATURE));
            wanted = gst_caps_merge_structure(wanted, structure);
        }
    }
    return wanted;
}

static gboolean wanted_output(const GstSpateWorker *worker, const GstCaps *caps, spate_view *out,
                              unsigned *traits)
{
    GstSpateMedia media;
    if (!gst_caps_is_fixed(caps) || !gst_spate_media_from_caps(&media, caps))
        return FALSE;
    const spate_view in = gst_spate_media_describe(&media);
    const spate_any_params params = gst_spate_worker_params_for(worker, &in);
    *out = spate_op_output(worker->op, &in, &params);
    *traits = spate_op_traits(worker->op, &params);
    return TRUE;
}

GstCaps *gst_spate_op_caps(const GstSpateWorker *worker, GstPadDirection direction, GstCaps *caps)
{
    const spate_op *op = worker->op;
    GstCaps *result = NULL;
    if (op->inputs[0].kind == SPATE_PICTURE && op->output.kind == SPATE_PICTURE) {
        GstPadTemplate *other = gst_element_get_pad_template(
            worker->element, direction == GST_PAD_SINK ? "src" : "sink");
        g_autoptr(GstCaps) wanted =
            video_beside_video(op, caps, gst_spate_worker_may_use_gpu(worker));
        result = gst_caps_intersect_full(wanted, other->caps, GST_CAPS_INTERSECT_FIRST);
    } else {
        result = gst_spate_caps_across(
            GST_BASE_TRANSFORM(worker->element), direction, caps,
            (const gchar *[]){"framerate", op->shape ? NULL : "width", "height", NULL});
    }
    spate_view out;
    if (direction == GST_PAD_SINK && op->shape &&
        wanted_output(worker, caps, &out, &(unsigned){0})) {
        result = gst_caps_make_writable(result);
        gst_caps_set_simple(result, "width", G_TYPE_INT, out.width, "height", G_TYPE_INT,
                            out.height, NULL);
    }
    return result;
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

/* Picks what is closest to the fixed `caps` with the preferred format in place of their own. A
 * result that is grey anyway can do without colour. */
static GstCaps *fixate_video(GstCaps *caps, GstVideoFormat preferred, gboolean is_grey,
                             GstCaps *candidates)
{
    g_autoptr(GstCaps) choices = gst_caps_normalize(candidates);
    guint best = 0;
    guint lowest = G_MAXUINT;
    for (guint i = 0; i < gst_caps_get_size(choices); i++) {
        const guint cost = conversion_cost(
            gst_video_format_get_info(preferred), format_of(choices, i),
            gst_spate_structure_on_gpu(choices, i) != gst_spate_structure_on_gpu(caps, 0), is_grey);
        if (cost < lowest) {
            best = i;
            lowest = cost;
        }
    }

    GstCaps *result = gst_caps_copy_nth(choices, best);
    if (!gst_structure_has_field(gst_caps_get_structure(caps, 0), "format"))
        return gst_caps_fixate(result);
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(format_of(caps, 0)) &&
        GST_VIDEO_FORMAT_INFO_IS_YUV(format_of(result, 0))) {
        inherit(gst_caps_get_structure(result, 0), gst_caps_get_structure(caps, 0), "colorimetry");
        inherit(gst_caps_get_structure(result, 0), gst_caps_get_structure(caps, 0), "chroma-site");
    }
    result = gst_caps_fixate(result);
    carry_colors(result, caps);
    return result;
}

GstCaps *gst_spate_op_fixate(const GstSpateWorker *worker, GstCaps *caps, GstCaps *candidates,
                             spate_view *wanted)
{
    unsigned traits = 0;
    if (!wanted_output(worker, caps, wanted, &traits))
        return gst_caps_fixate(candidates);
    if (wanted->kind == SPATE_PICTURE)
        return fixate_video(caps, gst_spate_video_format(wanted->image.format),
                            (traits & SPATE_MAKES_EDGES) != 0, candidates);
    candidates = gst_caps_make_writable(gst_caps_truncate(candidates));
    gst_structure_fixate_field_string(gst_caps_get_structure(candidates, 0), "type",
                                      spate_type_name(wanted->array.type));
    return gst_caps_fixate(candidates);
}
