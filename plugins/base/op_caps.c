/* What the caps on one side of an operation allow on the other, and which of those to choose. */
#include <spate/convert.h>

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
                gst_structure_remove_fields(structure, "width", "height", "pixel-aspect-ratio",
                                            NULL);
            if (op->colors)
                gst_structure_remove_fields(structure, "colorimetry", "chroma-site", NULL);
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
    unsigned traits = 0;
    if (direction == GST_PAD_SRC || !op->shape || !wanted_output(worker, caps, &out, &traits))
        return result;
    result = gst_caps_make_writable(result);
    if (!(traits & SPATE_TAKES_ANY_SIZE))
        gst_caps_set_simple(result, "width", G_TYPE_INT, out.width, "height", G_TYPE_INT,
                            out.height, NULL);
    if (out.kind == SPATE_PICTURE && traits & SPATE_SETS_FORMAT) {
        g_autoptr(GstCaps) of_format = gst_spate_video_caps(SPATE_BIT(out.image.format));
        gst_caps_take(&result,
                      gst_caps_intersect_full(result, of_format, GST_CAPS_INTERSECT_FIRST));
    }
    return result;
}

spate_status gst_spate_op_check_downstream(const GstSpateWorker *worker, GstCaps *caps,
                                           spate_error *error)
{
    spate_view out;
    unsigned traits = 0;
    if (!worker->op->shape || !wanted_output(worker, caps, &out, &traits) ||
        out.kind != SPATE_PICTURE)
        return SPATE_OK;
    g_autoptr(GstCaps) taken =
        gst_pad_peer_query_caps(GST_BASE_TRANSFORM_SRC_PAD(worker->element), NULL);
    g_autoptr(GstCaps) sized = gst_spate_video_caps(SPATE_ALL_FORMATS);
    g_autoptr(GstCaps) formatted = gst_spate_video_caps(SPATE_BIT(out.image.format));
    if (!gst_caps_can_intersect(sized, taken))
        return SPATE_OK;
    gst_caps_set_simple(sized, "width", G_TYPE_INT, out.width, "height", G_TYPE_INT, out.height,
                        NULL);
    SPATE_REQUIRE(traits & SPATE_TAKES_ANY_SIZE || gst_caps_can_intersect(sized, taken), error,
                  "with this size the frames are %dx%d, which the caps downstream do not allow",
                  out.width, out.height);
    SPATE_REQUIRE(!(traits & SPATE_SETS_FORMAT) || gst_caps_can_intersect(formatted, taken), error,
                  "pixel-format is %s, which the caps downstream do not allow",
                  spate_format_describe(out.image.format)->name);
    return SPATE_OK;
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

static void inherit(GstCaps *to, const GstCaps *from, const gchar *field)
{
    const gchar *value = gst_structure_get_string(gst_caps_get_structure(from, 0), field);
    if (value && !gst_structure_has_field(gst_caps_get_structure(to, 0), field))
        gst_caps_set_simple(to, field, G_TYPE_STRING, value, NULL);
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

/* Picks the format and memory that are closest to those of the fixed `caps`, with the preferred
 * format in place of their own. A result that is grey anyway can do without colour. */
static GstCaps *choose_format(GstCaps *caps, GstVideoFormat preferred, gboolean is_grey,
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
    return gst_caps_copy_nth(choices, best);
}

static gint fixate_side(GstStructure *structure, const gchar *side, double wanted)
{
    gint chosen = 1;
    gst_structure_fixate_field_nearest_int(structure, side,
                                           (gint)CLAMP(round(wanted), 1, SPATE_MAX_SIDE));
    gst_structure_get_int(structure, side, &chosen);
    return chosen;
}

static double fixate_aspect(GstStructure *structure, double wanted)
{
    gint n = 1, d = 1;
    gst_util_double_to_fraction(wanted, &n, &d);
    if (gst_structure_has_field(structure, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(structure, "pixel-aspect-ratio", n, d);
    else if (gst_structure_has_field(structure, "format"))
        gst_structure_set(structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, n, d, NULL);
    gst_structure_get_fraction(structure, "pixel-aspect-ratio", &n, &d);
    return (double)n / d;
}

/* Where downstream wants another size, pixels become square, and a side that it leaves free keeps
 * the picture's shape. */
static void fixate_size(GstStructure *structure, const spate_view *wanted)
{
    g_autoptr(GstStructure) trial = gst_structure_copy(structure);
    const gint height = fixate_side(trial, "height", wanted->height);
    const gboolean is_wanted =
        height == wanted->height && fixate_side(trial, "width", wanted->width) == wanted->width;
    const double aspect = fixate_aspect(structure, is_wanted ? spate_view_aspect(wanted) : 1);
    const double shape = spate_view_aspect(wanted) * wanted->width / (aspect * wanted->height);
    const gint width = fixate_side(structure, "width", height * shape);
    fixate_side(structure, "height", width == round(height * shape) ? height : width / shape);
}

static const spate_op *convert_op(void)
{
    const spate_op *const *op = spate_private_ops();
    while (!g_str_equal((*op)->schema->name, "convert"))
        op++;
    return *op;
}

/* Fills in what downstream leaves open of the fixed `result`, as the worker's operation would have
 * it. With no worker, that is as a conversion would, and only if it must change the transfer. */
static void choose_colors(const GstSpateWorker *worker, const GstCaps *caps, GstCaps *result)
{
    GstSpateMedia in, out;
    if (!gst_spate_media_from_caps(&in, caps) || !gst_spate_media_from_caps(&out, result))
        return;
    const spate_view first = gst_spate_media_describe(&in);
    spate_image image = gst_spate_media_describe(&out).image;
    if (worker) {
        const spate_any_params params = gst_spate_worker_params_for(worker, &first);
        worker->op->colors(&image, &first.image, &params);
    } else {
        const spate_convert_params params = spate_convert_defaults();
        convert_op()->colors(&image, &first.image, &params);
        if (image.transfer == first.image.transfer)
            return;
    }

    GstStructure *structure = gst_caps_get_structure(result, 0);
    const GstVideoColorimetry colorimetry = gst_spate_colorimetry(&image, &in.video);
    g_autofree gchar *text = gst_video_colorimetry_to_string(&colorimetry);
    if (text && !gst_structure_has_field(structure, "colorimetry"))
        gst_structure_set(structure, "colorimetry", G_TYPE_STRING, text, NULL);
    if (spate_format_describe(image.format)->halved_x &&
        !gst_structure_has_field(structure, "chroma-site"))
        gst_structure_set(structure, "chroma-site", G_TYPE_STRING,
                          image.chroma_site == SPATE_CHROMA_SITE_LEFT ? "mpeg2" : "jpeg", NULL);
    if (image.transfer != first.image.transfer)
        gst_structure_remove_fields(structure, "mastering-display-info", "content-light-level",
                                    NULL);
}

static GstCaps *fixate_like(GstCaps *caps, GstCaps *result)
{
    if (GST_VIDEO_FORMAT_INFO_IS_YUV(format_of(caps, 0)) &&
        GST_VIDEO_FORMAT_INFO_IS_YUV(format_of(result, 0))) {
        inherit(result, caps, "colorimetry");
        inherit(result, caps, "chroma-site");
    }
    result = gst_caps_fixate(result);
    carry_colors(result, caps);
    return result;
}

static GstCaps *fixate_video(const GstSpateWorker *worker, GstCaps *caps, GstCaps *result)
{
    if (!gst_structure_has_field(gst_caps_get_structure(caps, 0), "format"))
        return gst_caps_fixate(result);
    /* What the caps leave out goes by the height, so with another it must be said. */
    GstVideoInfo info;
    g_autoptr(GstCaps) own = worker->op->shape && gst_video_info_from_caps(&info, caps)
                                 ? gst_video_info_to_caps(&info)
                                 : gst_caps_ref(caps);
    if (!worker->op->colors)
        return fixate_like(own, result);
    result = gst_caps_fixate(result);
    choose_colors(worker, caps, result);
    return result;
}

/* A mask's samples are not light, and its white would be 10,000 nits in PQ. So fixed `result`
 * becomes SDR, if that is `allowed`. */
static GstCaps *mask_as_sdr(GstCaps *result, const GstCaps *allowed)
{
    GstSpateMedia media;
    if (!gst_spate_media_from_caps(&media, result))
        return result;
    g_autoptr(GstCaps) sdr = gst_caps_copy(result);
    GstStructure *fields = gst_caps_get_structure(sdr, 0);
    gst_structure_remove_fields(fields, "mastering-display-info", "content-light-level", NULL);
    spate_image image = gst_spate_media_describe(&media).image;
    if (spate_transfer_is_hdr(image.transfer)) {
        image.transfer = SPATE_TRANSFER_SDR;
        image.primaries = SPATE_PRIMARIES_BT709;
        image.matrix = SPATE_MATRIX_BT709;
        const GstVideoColorimetry colorimetry = gst_spate_colorimetry(&image, &media.video);
        g_autofree gchar *text = gst_video_colorimetry_to_string(&colorimetry);
        gst_structure_set(fields, "colorimetry", G_TYPE_STRING, text, NULL);
    }
    if (gst_caps_can_intersect(sdr, allowed))
        gst_caps_replace(&result, sdr);
    return result;
}

GstCaps *gst_spate_video_fixate(GstCaps *caps, GstVideoFormat preferred, GstCaps *candidates)
{
    GstCaps *result = gst_caps_fixate(choose_format(caps, preferred, FALSE, candidates));
    choose_colors(NULL, caps, result);
    return fixate_like(caps, result);
}

GstCaps *gst_spate_op_fixate(const GstSpateWorker *worker, GstCaps *caps, GstCaps *candidates,
                             spate_view *wanted)
{
    unsigned traits = 0;
    if (!wanted_output(worker, caps, wanted, &traits))
        return gst_caps_fixate(candidates);
    g_autoptr(GstCaps) allowed = gst_caps_ref(candidates);
    candidates = wanted->kind == SPATE_PICTURE
                     ? choose_format(caps, gst_spate_video_format(wanted->image.format),
                                     (traits & SPATE_MAKES_EDGES) != 0, candidates)
                     : gst_caps_make_writable(gst_caps_truncate(candidates));
    if (worker->op->shape && worker->op->inputs[0].kind == worker->op->output.kind)
        fixate_size(gst_caps_get_structure(candidates, 0), wanted);
    if (wanted->kind == SPATE_PICTURE) {
        GstCaps *result = fixate_video(worker, caps, candidates);
        return traits & SPATE_MAKES_GREY ? mask_as_sdr(result, allowed) : result;
    }
    gst_structure_fixate_field_string(gst_caps_get_structure(candidates, 0), "type",
                                      spate_type_name(wanted->array.type));
    return gst_caps_fixate(candidates);
}
