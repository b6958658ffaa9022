#include "cli/media/chain.h"

#include <gst/video/gstvideofilter.h>
#include <spate/convert.h>
#include <spate/math.h>

#include "fuse/fusion.h"
#include "io/pictures/color/transfer.h"
#include "ops/kernel/options.h"
#include "ops/math/nan.h"

static gboolean append_direction(const GMatchInfo *match, GString *result, gpointer data)
{
    g_autofree char *text = g_match_info_fetch(match, 0), *method = g_match_info_fetch(match, 1);
    g_string_append(result, text);

    g_autoptr(GstElement) flip = gst_element_factory_make("videoflip", NULL);
    if (flip) {
        gint direction = 0;
        gst_util_set_object_arg(gst_object_ref_sink(flip), "method", method);
        g_object_get(flip, "video-direction", &direction, NULL);
        g_string_append_printf(result, " video-direction=%d", direction);
    }
    return FALSE;
}

/* Sets videoflip's video-direction along with its method. In GStreamer 1.22.0, which Debian 12 has,
 * the default direction silently overrides the method. */
static char *work_around_videoflip(const char *chain)
{
    g_autoptr(GRegex) method = g_regex_new(
        "\\bvideoflip\\s(?:[^!]*\\s)?method\\s*=\\s*\"?([\\w-]+)\"?", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(method, chain, -1, 0, 0, append_direction, NULL, NULL);
}

/* The converters also let the user's chain start or end with caps. */
GstElement *chain_new(const char *description, GError **error)
{
    g_autofree char *whole =
        g_strdup_printf("videoconvert name=" OWN_PREFIX "input dither=none ! %s ! "
                        "videoconvert name=" OWN_PREFIX "output dither=none",
                        description);
    g_autoptr(GError) failure = NULL;
    GstElement *bin = gst_parse_bin_from_description_full(whole, TRUE, NULL,
                                                          GST_PARSE_FLAG_FATAL_ERRORS, &failure);
    if (bin) {
        g_autoptr(GstContext) fuse = gst_context_new(SPATE_FUSE_CONTEXT, TRUE);
        gst_element_set_context(bin, fuse);
        return bin;
    }
    if (strstr(failure->message, OWN_PREFIX "input"))
        set_failure(error, "its first element must take raw video");
    else if (strstr(failure->message, OWN_PREFIX "output"))
        set_failure(error, "its last element must give raw video; leave out encoders and sinks, "
                           "since OUT and --codec choose those");
    else if (failure->code == GST_PARSE_ERROR_LINK)
        set_failure(error, "%s; try videoconvert between them", failure->message);
    else
        set_failure(error, "%s", failure->message);
    return NULL;
}

static void keep_first(const char *domain, GLogLevelFlags level, const char *message, gpointer kept)
{
    if (!*(char **)kept)
        *(char **)kept = g_strdup(message);
}

static char *describe_range(GstBin *chain, const char *property)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(GST_ELEMENT(chain));
    for (guint i = 0; i < elements->len; i++) {
        GParamSpec *spec =
            g_object_class_find_property(G_OBJECT_GET_CLASS(elements->pdata[i]), property);
        if (spec && G_IS_PARAM_SPEC_DOUBLE(spec))
            return g_strdup_printf(" of %g to %g", G_PARAM_SPEC_DOUBLE(spec)->minimum,
                                   G_PARAM_SPEC_DOUBLE(spec)->maximum);
        if (spec && G_IS_PARAM_SPEC_INT(spec))
            return g_strdup_printf(" of %d to %d", G_PARAM_SPEC_INT(spec)->minimum,
                                   G_PARAM_SPEC_INT(spec)->maximum);
    }
    return g_strdup("; gst-inspect-1.0 gives that");
}

/* Turns GObject's warning about a value out of range into an error. GObject keeps the default. */
static gboolean refuse_value(GstBin *chain, const char *warning, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("out of range for property '([^']*)'", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, warning, 0, &match))
        return FAIL(error, "%s", warning);
    g_autofree char *name = g_match_info_fetch(match, 1), *range = describe_range(chain, name);
    return FAIL(error, "%s is outside its range%s", name, range);
}

/* Records every text property that names a file as an input, unless the element is a sink. */
static void note_files(GObject *element, GHashTable *files)
{
    guint count = 0;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count && !GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK); i++) {
        g_autofree char *path = NULL;
        if (properties[i]->value_type == G_TYPE_STRING && properties[i]->flags & G_PARAM_READABLE &&
            properties[i]->owner_type != GST_TYPE_OBJECT)
            g_object_get(element, properties[i]->name, &path, NULL);
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            char *key = g_strdup_printf("--CHAIN's %s", path);
            g_hash_table_insert(files, key, g_steal_pointer(&path));
        }
    }
}

static gboolean is_classed_as(GstElement *element, const char *word)
{
    return strstr(gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS), word) != NULL;
}

/* An element can move pixels only if it writes a second frame. For safety, assume that every such
 * element does, except those known not to. */
static gboolean moves_pixels(GstElement *element)
{
    static const char *const known[] = {
        "alpha", "combdetect", "gaussianblur", "ivtc", "smooth", "videomedian", NULL};
    const char *kind = pipeline_kind_of(element);
    if (is_classed_as(element, "Scaler") ||
        (is_classed_as(element, "Compositor") && !g_str_equal(kind, "spatecomposite")))
        return TRUE;
    if (is_classed_as(element, "Converter") || g_str_has_prefix(kind, "spate") ||
        g_strv_contains(known, kind))
        return FALSE;
    if (GST_IS_VIDEO_FILTER(element))
        return GST_VIDEO_FILTER_GET_CLASS(element)->transform_frame != NULL;
    return GST_IS_BASE_TRANSFORM(element) && GST_BASE_TRANSFORM_GET_CLASS(element)->transform;
}

static gboolean resamples(GstElement *element)
{
    static const char *const whole_movers[] = {"aspectratiocrop", "videobox", "videocrop",
                                               "videoflip", NULL};
    return moves_pixels(element) && !g_strv_contains(whole_movers, pipeline_kind_of(element));
}

static gboolean smooths(GstElement *element)
{
    static const char *const kinds[] = {"spateblur", "spatekernel", "spatemorph", "gaussianblur",
                                        "smooth",    "videomedian", NULL};
    return g_strv_contains(kinds, pipeline_kind_of(element));
}

static gboolean marks_pixels(GstElement *element)
{
    static const char *const kinds[] = {"spatethreshold", "spatesobel", "spatecanny", NULL};
    return g_strv_contains(kinds, pipeline_kind_of(element));
}

/* Whether it changes tones and colours at most. */
static gboolean keeps_scene(GstElement *element)
{
    static const char *const kinds[] = {"gamma", "spatelevels", "videobalance", "videoconvert",
                                        NULL};
    return is_classed_as(element, "Generic") || g_strv_contains(kinds, pipeline_kind_of(element));
}

/* A scaler may hide anything, as when it pixelates. */
static gboolean hides_nothing(GstElement *element)
{
    return keeps_scene(element) || g_str_equal(pipeline_kind_of(element), "videoflip");
}

/* Returns the text of the expression, which the caller frees after the parameters' last use. */
static char *read_math(GstElement *element, spate_math_params *params)
{
    char *expr = NULL;
    g_autofree char *values = NULL;
    g_object_get(element, "expr", &expr, "values", &values, NULL);
    *params = spate_math_defaults();
    params->expr = expr;
    g_strlcpy(params->values, values ? values : "", sizeof(params->values));
    return expr;
}

/* What its expression does; 0 for any element but spatemath. */
static unsigned math_traits(GstElement *element)
{
    if (!g_str_equal(pipeline_kind_of(element), "spatemath"))
        return 0;
    const spate_op *const *op = spate_private_ops();
    while (!g_str_equal((*op)->name, "math"))
        op++;
    spate_math_params params;
    char *expr = read_math(element, &params);
    const unsigned traits = spate_op_traits(*op, &params);
    g_free(expr);
    return traits;
}

static void note_still(GstElement *element, const char *property, picture_needs *needs)
{
    g_autofree char *path = NULL;
    g_object_get(element, property, &path, NULL);
    if (path)
        needs_add_still(needs, path);
}

static void note_math(GstElement *element, picture_needs *needs)
{
    spate_math_params params;
    char *expr = read_math(element, &params);
    if (spate_private_math_may_give_nan(&params))
        needs->keeps_nan = "math";
    g_free(expr);
    note_still(element, "second", needs);
    note_still(element, "third", needs);
}

static void note_key(GstElement *element, picture_needs *needs)
{
    note_still(element, "clean-plate", needs);
    note_still(element, "garbage-matte", needs);
    note_still(element, "holdout-matte", needs);
}

/* The element reports a file that cannot be compiled. */
static void note_kernel(GstElement *element, picture_needs *needs)
{
    g_autofree char *source = NULL;
    g_object_get(element, "source", &source, NULL);
    spate_kernel *kernel = NULL;
    spate_error reason;
    needs->runs_kernel = TRUE;
    if (spate_kernel_open(&kernel, source, &reason) != SPATE_OK)
        return;
    const spate_op *op = spate_private_kernel_op(kernel);
    needs->moves_pixels |= (op->traits & SPATE_MOVES_PIXELS) != 0;
    if (op->output.types & SPATE_BIT(SPATE_TYPE_FLOAT32))
        needs->keeps_nan = op->name;
    spate_kernel_close(kernel);
}

/* Elements know nothing of nodata. */
static void note_nodata(GstElement *element, picture_needs *needs)
{
    const char *kind = pipeline_kind_of(element);
    needs->moves_pixels |= moves_pixels(element);
    needs->resamples |= resamples(element);
    needs->reads_neighbours |=
        smooths(element) || marks_pixels(element) || math_traits(element) & SPATE_READS_NEIGHBOURS;
    needs->counts_levels |= g_str_equal(kind, "spatelevels") || g_str_equal(kind, "spatethreshold");
    if (g_str_equal(kind, "spatemath"))
        note_math(element, needs);
    else if (g_str_equal(kind, "spatekernel"))
        note_kernel(element, needs);
    else if (g_str_equal(kind, "spatechromakey"))
        note_key(element, needs);
}

/* Elements get no light past white, which only the subcommands can filter. */
static void note_light(GstElement *element, picture_needs *needs)
{
    const char *kind = pipeline_kind_of(element);
    if (smooths(element) || resamples(element) || g_str_equal(kind, "spatecomposite") ||
        g_str_equal(kind, "spatemix") || g_str_equal(kind, "spatemath"))
        needs->light_refusal = "the chain would lose; spate blur, morph, convert, warp and "
                               "composite keep it";
    if (!g_str_equal(kind, "spateconvert"))
        return;
    gint tone_map = 0;
    gdouble peak = 0;
    g_object_get(element, "tone-map", &tone_map, "peak", &peak, NULL);
    if (tone_map == SPATE_TONE_MAP_CLIP || peak != spate_convert_defaults().peak)
        needs->peak = tone_map == SPATE_TONE_MAP_CLIP ? 1 : (float)peak / WHITE_NITS;
}

char *chain_prepare(const char *typed, flags *options, GError **error)
{
    pipeline_init();
    g_autofree char *warning = NULL;
    const guint handler = g_log_set_handler(
        "GLib-GObject", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL, keep_first, &warning);
    g_autofree char *description = work_around_videoflip(typed);
    g_autoptr(GstElement) trial = chain_new(description, error);
    g_log_remove_handler("GLib-GObject", handler);
    if (!trial)
        return NULL;
    gst_object_ref_sink(trial);
    if (warning && !refuse_value(GST_BIN(trial), warning, error))
        return NULL;

    options->needs.mixes_colors =
        chain_alpha(trial) == ALPHA_REMOVED || chain_find(trial, "spatepoisson");
    options->needs.could_follow_pixels =
        chain_find(trial, "spateconvert") || chain_find(trial, "spatewarp");
    g_hash_table_insert(options->chosen, g_strdup("--CHAIN"), g_strdup(typed));
    g_autoptr(GPtrArray) elements = pipeline_elements(trial);
    options->needs.keeps_scene = TRUE;
    options->needs.max_unhidden = (spate_size){G_MAXINT, G_MAXINT};
    for (guint i = 0; i < elements->len; i++) {
        options->needs.keeps_scene &= keeps_scene(elements->pdata[i]);
        if (!hides_nothing(elements->pdata[i]))
            options->needs.max_unhidden = (spate_size){0};
        note_nodata(elements->pdata[i], &options->needs);
        note_files(elements->pdata[i], options->files);
        note_light(elements->pdata[i], &options->needs);
    }
    return g_steal_pointer(&description);
}

GstElement *chain_find(GstElement *chain, const char *kind)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(chain);
    for (guint i = elements->len; i-- > 0;)
        if (g_str_equal(pipeline_kind_of(elements->pdata[i]), kind))
            return elements->pdata[i];
    return NULL;
}

static gboolean takes_format(GstElement *element, GstVideoFormat format)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstCaps) wanted = gst_video_make_raw_caps(&format, 1);
    g_autoptr(GstCaps) taken = NULL;
    if (g_str_equal(pipeline_kind_of(element), "capsfilter"))
        g_object_get(element, "caps", &taken, NULL);
    else if (pad)
        taken = gst_pad_get_pad_template_caps(pad);
    return taken && gst_caps_can_intersect(taken, wanted);
}

gboolean chain_needs_planes(GstElement *chain)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(chain);
    gboolean loses_depth = FALSE;
    for (guint i = 0; i < elements->len; i++) {
        GstElement *element = elements->pdata[i];
        const gboolean takes_deep_color = takes_format(element, GST_VIDEO_FORMAT_RGBA64_LE);
        const gboolean only_passes = is_classed_as(element, "Generic") ||
                                     g_str_equal(pipeline_kind_of(element), "videoconvert");
        if (!takes_format(element, GST_VIDEO_FORMAT_GRAY16_LE) ||
            !(only_passes ? takes_deep_color : moves_pixels(element)))
            return FALSE;
        loses_depth |= !takes_deep_color;
    }
    return loses_depth;
}

/* Whether spateconvert's properties leave every row in its field. */
static gboolean keeps_rows(GstElement *element)
{
    if (!g_str_equal(pipeline_kind_of(element), "spateconvert"))
        return FALSE;
    g_autofree char *size = NULL;
    gint turn = 0, flip = 0, rows[4] = {0};
    g_object_get(element, "size", &size, "rotate", &turn, "flip", &flip, "crop-top", &rows[0],
                 "crop-bottom", &rows[1], "pad-top", &rows[2], "pad-bottom", &rows[3], NULL);
    return !size && !turn && flip <= SPATE_FLIP_HORIZONTAL &&
           (rows[0] | rows[1] | rows[2] | rows[3]) % 4 == 0;
}

gboolean chain_mixes_fields(GstElement *chain)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(chain);
    for (guint i = elements->len; i-- > 0;) {
        GstElement *element = elements->pdata[i];
        if (is_classed_as(element, "Deinterlace") || g_str_equal(pipeline_kind_of(element), "ivtc"))
            return FALSE;
        if ((moves_pixels(element) && !keeps_rows(element)) ||
            g_str_equal(pipeline_kind_of(element), "spatekernel"))
            return TRUE;
    }
    return FALSE;
}

static gboolean makes_mask(GstElement *element)
{
    gint view = -1;
    if (g_str_equal(pipeline_kind_of(element), "spatechromakey"))
        g_object_get(element, "view", &view, NULL);
    return view == SPATE_KEY_VIEW_MATTE || view == SPATE_KEY_VIEW_STATUS || marks_pixels(element) ||
           math_traits(element) & SPATE_MAKES_MATTE;
}

GPtrArray *chain_color_changers(GstElement *chain)
{
    GPtrArray *elements = pipeline_elements(chain);
    /* A mask that is mixed with a picture afterwards does not decide the result's colours. */
    gboolean is_mixed = FALSE;
    for (guint i = 0; i < elements->len;) {
        GstElement *element = elements->pdata[i];
        is_mixed |= element->numsinkpads > 1;
        if (g_str_equal(pipeline_kind_of(element), "spateconvert") ||
            (makes_mask(element) && !is_mixed))
            i++;
        else
            g_ptr_array_remove_index(elements, i);
    }
    return elements;
}

video_alpha chain_alpha(GstElement *chain)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(chain);
    for (guint i = 0; i < elements->len; i++) {
        const char *kind = pipeline_kind_of(elements->pdata[i]);
        const unsigned traits = math_traits(elements->pdata[i]);
        if (g_str_equal(kind, "alpha") || traits & SPATE_MAKES_ALPHA)
            return ALPHA_MADE;
        if (traits & SPATE_MAKES_OPAQUE)
            return ALPHA_REMOVED;
        if (!g_str_equal(kind, "spatechromakey"))
            continue;
        g_autofree char *color = NULL, *image = NULL;
        gint view = 0;
        g_object_get(elements->pdata[i], "background-color", &color, "background-image", &image,
                     "view", &view, NULL);
        return color || image || view != SPATE_KEY_VIEW_RESULT ? ALPHA_REMOVED : ALPHA_MADE;
    }
    return ALPHA_KEPT;
}
