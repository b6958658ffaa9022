#include <gst/app/app.h>

#include "cli/media/frame_times.h"
#include "cli/media/light_layers.h"
#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/video.h"
#include "io/pictures/frame.h"
#include "io/pictures/nodata.h"
#include "ops/composite/options.h"

enum {
    LAYER_OPTIONS = 7,
};

typedef struct still_layer {
    const char *path;
    picture file;
    spate_layer options;
} still_layer;

typedef struct request {
    spate_composite_params params;
    const char *lists[LAYER_OPTIONS]; /* as in spate_layer_schema */
    still_layer *layers;
    guint count;
    gboolean is_folder;
} request;

/* The layers in one task's colours. */
typedef struct fitted_layers {
    const picture **pictures;
    picture *copies; /* of those that had to be converted */
    guint count;
} fitted_layers;

static void fitted_layers_clear(fitted_layers *self)
{
    for (guint i = 0; i < self->count; i++)
        picture_clear(&self->copies[i]);
    g_free(self->copies);
    g_free(self->pictures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fitted_layers, fitted_layers_clear)

static gboolean fit_layers(fitted_layers *self, task *job, const request *asked, GBytes *profile,
                           int sample_bytes, GError **error)
{
    const guint count = asked->count;
    *self = (fitted_layers){g_new0(const picture *, count), g_new0(picture, count), count};
    for (guint i = 0; i < count; i++) {
        const still_layer *layer = &asked->layers[i];
        task_warn_of_still(job, layer->path, &layer->file);
        self->pictures[i] =
            picture_in_profile(&layer->file, profile, sample_bytes, &self->copies[i], error);
        if (!self->pictures[i]) {
            g_prefix_error(error, "cannot convert %s to its colours: ", layer->path);
            return FALSE;
        }
    }
    return TRUE;
}

static double layer_aspect(const still_layer *layer)
{
    return picture_pixel_aspect(&layer->file, type_of_path(layer->path));
}

/* The layer's options, with the place that keeps its shape over pixels of this aspect. */
static spate_layer placed(const still_layer *layer, double aspect)
{
    const spate_image *image = &layer->file.image;
    const double width = round(image->width * layer_aspect(layer) / aspect);
    const spate_window at =
        spate_layer_place(&layer->options, (int)CLAMP(width, 1, SPATE_MAX_SIDE), image->height);
    spate_layer options = layer->options;
    options.xpos = at.x, options.ypos = at.y;
    options.width = at.width, options.height = at.height;
    options.sizing_policy = SPATE_SIZING_NONE;
    return options;
}

/* Refuses the flags that would do nothing to a base like this. In a folder, a background may be
 * meant for other files. */
static gboolean check_effects(const request *asked, int width, int height, double aspect,
                              gboolean has_alpha, GError **error)
{
    if (asked->params.background_color >= 0 && !has_alpha && !asked->is_folder)
        return FAIL(error, "--background-color has no effect, since it has no alpha");
    for (guint i = 0; i < asked->count; i++) {
        const still_layer *layer = &asked->layers[i];
        const spate_layer at = placed(layer, aspect);
        const gboolean is_beside = at.xpos >= width || at.xpos + at.width <= 0;
        if (is_beside || at.ypos >= height || at.ypos + at.height <= 0)
            return FAIL(
                error, "--%s %d puts %s wholly outside its %dx%d", is_beside ? "xpos" : "ypos",
                is_beside ? layer->options.xpos : layer->options.ypos, layer->path, width, height);
    }
    return TRUE;
}

/* Pictures */

static double base_aspect(const task *job, const picture *base)
{
    return picture_pixel_aspect(base, type_of_path(job->item->input));
}

/* It has room for the colour and the depth of every layer. Only the base can make it transparent,
 * or a layer that replaces the base's alpha. */
static spate_format result_format(const request *asked, const picture *base)
{
    const gboolean has_background = asked->params.background_color >= 0;
    gboolean has_color = has_background || picture_colors(base) > 1;
    gboolean has_alpha = !has_background && picture_channels(base) == 4;
    int bytes = picture_sample_bytes(base);
    for (guint i = 0; i < asked->count; i++) {
        const still_layer *layer = &asked->layers[i];
        has_color |= picture_colors(&layer->file) > 1;
        has_alpha |= layer->options.blend == SPATE_OPERATOR_SOURCE &&
                     (layer->options.alpha < 1 || picture_channels(&layer->file) == 4);
        bytes = MAX(bytes, picture_sample_bytes(&layer->file));
    }
    if (!has_color && !has_alpha)
        return bytes == 2 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
    return bytes == 2 ? SPATE_FORMAT_RGBA64 : has_alpha ? SPATE_FORMAT_RGBA : SPATE_FORMAT_RGB;
}

static gboolean draw(task *job, const request *asked, const picture *base, const picture *result,
                     GError **error)
{
    g_auto(fitted_layers) fitted = {0};
    if (!fit_layers(&fitted, job, asked, base->profile, picture_sample_bytes(base), error))
        return FALSE;
    spate_composite_params params = asked->params;
    g_autofree spate_layer *layers = g_new(spate_layer, asked->count + 1);
    layers[0] = spate_layer_defaults();
    layers[0].image = &base->image;
    if (params.background_color < 0)
        layers[0].blend = SPATE_OPERATOR_SOURCE;
    else if (!color_in_profile(&params.background_color, base->profile, error))
        return FALSE;

    for (guint i = 0; i < asked->count; i++) {
        layers[i + 1] = placed(&asked->layers[i], base_aspect(job, base));
        layers[i + 1].image = &fitted.pictures[i]->image;
    }
    spate_error reason;
    spate_context *context = task_context(job, error);
    return context && SUCCEEDS(spate_composite(context, layers, (int)asked->count + 1,
                                               &result->image, &params, &reason),
                               error);
}

/* Whether the result keeps light past white, and any picture may have some. */
static gboolean blends_light(const task *job, const request *asked, const picture *base)
{
    gboolean has_light = base->linear != NULL;
    for (guint i = 0; i < asked->count; i++)
        has_light |= asked->layers[i].file.linear != NULL;
    return has_light && task_keeps_highlights(job);
}

static gboolean composite_light(task *job, const request *asked, picture *base, GError **error)
{
    g_auto(light_picture) canvas = {0};
    int background = asked->params.background_color;
    if ((!base->linear && !picture_to_srgb(base, error)) ||
        !light_from_picture(&canvas, base, error) ||
        (background >= 0 && !color_in_profile(&background, base->profile, error)))
        return FALSE;
    if (background >= 0)
        light_flatten(&canvas, background);
    for (const still_layer *layer = asked->layers; layer < asked->layers + asked->count; layer++) {
        const spate_layer options = placed(layer, base_aspect(job, base));
        if (!light_draw_layer(job, &canvas, base->profile, layer->path, &layer->file, &options,
                              asked->params.filter, error))
            return FALSE;
    }
    return light_write(job, &canvas, base, error);
}

static gboolean composite_picture(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(picture) base = {0};
    g_auto(picture) result = {0};
    if (!task_read_picture(job, &base, error) ||
        !check_effects(asked, base.image.width, base.image.height, base_aspect(job, &base),
                       picture_channels(&base) == 4 && !base.was_opaque, error))
        return FALSE;
    if (blends_light(job, asked, &base))
        return composite_light(job, asked, &base, error);
    if (!picture_init(&result, result_format(asked, &base), (guint32)base.image.width,
                      (guint32)base.image.height, error))
        return FALSE;
    const gboolean is_drawn = draw(job, asked, &base, &result, error);
    picture_inherit(&result, &base);
    return is_drawn && task_write_picture(job, &result, error);
}

/* Video */

static void feed_still(GstAppSrc *source, guint length, gpointer still)
{
    GstBuffer *frame = picture_wrap(still);
    GST_BUFFER_PTS(frame) = 0;
    GST_BUFFER_DURATION(frame) = GST_MSECOND;
    gst_app_src_push_buffer(source, frame);
    gst_app_src_end_of_stream(source);
}

static void add_still(GstBin *bin, GstElement *composite, const still_layer *layer,
                      const picture *still)
{
    GstVideoInfo info = picture_video_info(still);
    gst_util_double_to_fraction(layer_aspect(layer), &info.par_n, &info.par_d);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    GstElement *source =
        gst_element_factory_make_full("appsrc", "caps", caps, "format", GST_FORMAT_TIME, NULL);
    gst_app_src_set_callbacks(GST_APP_SRC(source), &(GstAppSrcCallbacks){.need_data = feed_still},
                              (gpointer)still, NULL);
    gst_bin_add(bin, source);
    g_autoptr(GstPad) pad = gst_element_request_pad_simple(composite, "sink_%u");
    pipeline_set_options(pad, &spate_layer_schema, &layer->options);
    g_object_set(pad, "repeat-after-eos", TRUE, NULL);
    gst_element_link_pads(source, NULL, composite, GST_PAD_NAME(pad));
}

/* The result has the video's size and shape, wherever the layers reach. */
static GstPadProbeReturn follow_video(GstPad *pad, GstPadProbeInfo *info, gpointer filter)
{
    GstCaps *caps = NULL;
    GstVideoInfo video;
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    gst_event_parse_caps(info->data, &caps);
    if (!gst_video_info_from_caps(&video, caps))
        return GST_PAD_PROBE_OK;
    g_autoptr(GstCaps) same = gst_caps_new_simple(
        "video/x-raw", "width", G_TYPE_INT, video.width, "height", G_TYPE_INT, video.height,
        "pixel-aspect-ratio", GST_TYPE_FRACTION, video.par_n, video.par_d, NULL);
    g_object_set(filter, "caps", same, NULL);
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn check_video(GstPad *pad, GstPadProbeInfo *info, gpointer asked)
{
    GstCaps *caps = NULL;
    GstVideoInfo video;
    g_autoptr(GError) error = NULL;
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_CAPS)
        gst_event_parse_caps(info->data, &caps);
    if (caps && gst_video_info_from_caps(&video, caps) &&
        !check_effects(asked, video.width, video.height, (double)video.par_n / video.par_d,
                       GST_VIDEO_INFO_HAS_ALPHA(&video), &error))
        GST_ELEMENT_ERROR(GST_PAD_PARENT(pad), STREAM, FAILED, ("%s", error->message), (NULL));
    return GST_PAD_PROBE_OK;
}

static gboolean composite_video(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(fitted_layers) fitted = {0};
    GstElement *composite = NULL;
    if (!fit_layers(&fitted, job, asked, NULL, 1, error) ||
        !(composite = pipeline_make("spatecomposite", error)))
        return FALSE;
    GstElement *bin = gst_bin_new(NULL), *filter = pipeline_make("capsfilter", NULL);
    gst_bin_add_many(GST_BIN(bin), composite, filter, NULL);
    gst_element_link(composite, filter);
    pipeline_set_options(composite, &spate_composite_schema, &asked->params);

    const gboolean has_background = asked->params.background_color >= 0;
    g_autoptr(GstPad) in = gst_element_request_pad_simple(composite, "sink_%u");
    g_autoptr(GstPad) out = gst_element_get_static_pad(filter, "src");
    g_object_set(in, "operator", has_background ? SPATE_OPERATOR_OVER : SPATE_OPERATOR_SOURCE,
                 NULL);
    gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, check_video, data, NULL);
    gst_pad_add_probe(in, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, follow_video, filter, NULL);
    frame_times_keep(in, out);
    gst_element_add_pad(bin, gst_ghost_pad_new("sink", in));
    gst_element_add_pad(bin, gst_ghost_pad_new("src", out));

    for (guint i = 0; i < fitted.count; i++)
        add_still(GST_BIN(bin), composite, &asked->layers[i], fitted.pictures[i]);
    return video_filter(job, bin, has_background ? ALPHA_REMOVED : ALPHA_KEPT, error);
}

/* Flags */

static void set_defaults(void *asked)
{
    *(request *)asked = (request){spate_composite_defaults()};
}

/* The base stands in for a background, and each of a layer's options becomes a list. */
static void describe_flags(spate_option *options)
{
    for (int i = 0; i < LAYER_OPTIONS; i++) {
        const spate_option *own = &spate_layer_schema.options[i];
        g_autofree char *choices = own->choices ? g_strjoinv("|", (char **)own->choices) : NULL;
        g_autofree char *form = g_strconcat(choices ? choices : "NUMBER", ",...", NULL);
        options[i] = (spate_option){own->name, own->help, SPATE_OPTION_TEXT,
                                    offsetof(request, lists) + sizeof(char *) * (size_t)i,
                                    .unit = g_intern_string(form)};
    }
    options[2].help = "The width to scale the layer to; -1 keeps its shape";
    options[3].help = "The height to scale the layer to; -1 keeps its shape";
    options[LAYER_OPTIONS] = *spate_schema_find(&spate_composite_schema, "filter");
    options[LAYER_OPTIONS + 1] = *spate_schema_find(&spate_composite_schema, "background-color");
    options[LAYER_OPTIONS + 1].help = "A colour behind IN, where that is transparent";
}

static gboolean read_list(request *asked, const spate_option *option, const char *text,
                          GError **error)
{
    g_auto(GStrv) values = g_strsplit(text, ",", 0);
    const guint count = g_strv_length(values);
    if (count != 1 && count != asked->count)
        return FAIL(error, "--%s has %u values for %u layer%s; give one for each, or one for all",
                    option->name, count, asked->count, asked->count == 1 ? "" : "s");
    for (guint i = 0; i < asked->count; i++) {
        double value = 0;
        if (!flags_parse_value(option, g_strstrip(values[i % count]), &value, error))
            return FALSE;
        spate_option_set(option, &asked->layers[i].options, value);
    }
    return TRUE;
}

static gboolean check_scaling(const request *asked, const flags *options, GError **error)
{
    gboolean scales = FALSE;
    for (guint i = 0; i < asked->count; i++)
        scales |= asked->layers[i].options.width > 0 || asked->layers[i].options.height > 0;
    const char *flag =
        g_hash_table_contains(options->given, "--filter") ? "--filter" : "--sizing-policy";
    return scales || !g_hash_table_contains(options->given, flag) ||
           FAIL(error, "%s has no effect without --width or --height", flag);
}

static gboolean read_layers(request *asked, flags *options, GError **error)
{
    for (guint i = 0; i < asked->count; i++)
        asked->layers[i] =
            (still_layer){options->operands[i + 1], .options = spate_layer_defaults()};
    for (int i = 0; i < LAYER_OPTIONS; i++)
        if (asked->lists[i] &&
            !read_list(asked, &spate_layer_schema.options[i], asked->lists[i], error))
            return FALSE;
    if (!check_scaling(asked, options, error))
        return FALSE;
    for (guint i = 0; i < asked->count; i++) {
        still_layer *layer = &asked->layers[i];
        g_hash_table_insert(options->files, g_strdup_printf("--LAYER %u", i + 1),
                            g_strdup(layer->path));
        if (!g_hash_table_contains(options->given, "--sizing-policy") &&
            (layer->options.width > 0) != (layer->options.height > 0))
            layer->options.sizing_policy = SPATE_SIZING_KEEP_ASPECT_RATIO;
        if (media_is_video(layer->path))
            return FAIL(error,
                        "%s is a video or an animation, and a layer must be a still picture; the "
                        "element spatecomposite takes moving ones",
                        layer->path);
        if (!picture_read(&layer->file, layer->path, error) || !nodata_hide(&layer->file, error)) {
            g_prefix_error(error, "%s: ", layer->path);
            return FALSE;
        }
    }
    return TRUE;
}

static int run(const command *self, int argc, char **argv)
{
    spate_option own[LAYER_OPTIONS + 3] = {0};
    describe_flags(own);
    const spate_schema schema = {"composite", sizeof(request), set_defaults, own};
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv,
                     (flag_set[]){{&schema, &asked}, media_flags(&options, TRUE), {0}}))
        return EXIT_USAGE;
    options.needs.mixes_colors = options.needs.filters_light = TRUE;
    options.needs.light_refusal = FRAMES_LOSE_LIGHT;
    asked.is_folder = g_file_test(options.operands[0], G_FILE_TEST_IS_DIR);
    asked.count = options.operand_count - 2;
    g_autofree still_layer *layers = asked.layers = g_new0(still_layer, asked.count);

    g_autoptr(GError) error = NULL;
    const int status =
        read_layers(&asked, &options, &error)
            ? media_run(self, &options, (const char *const *)options.operands, 1,
                        options.operands[asked.count + 1],
                        &(batch){composite_picture, composite_video, &asked, media_flag_affects})
            : usage_error(self, "%s", error->message);
    for (guint i = 0; i < asked.count; i++)
        picture_clear(&layers[i].file);
    return status;
}

const command composite_command = {
    .name = "composite",
    .operands = "IN LAYER OUT",
    .summary = "Lays one or more pictures over a picture, a video or a folder of them",
    .examples = "  spate composite clip.mp4 logo.png marked.mp4 --xpos 20 --ypos 20 --alpha 0.6\n"
                "  spate composite wall.jpg a.png b.png out.png --xpos 0,400 --width 380",
    .run = run,
    .takes_many = TRUE,
};
