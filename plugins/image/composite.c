/* spatecomposite, which takes the pads and properties of `compositor`. */
#include "base/caps.h"
#include "base/properties.h"
#include "elements.h"
#include "ops/composite/options.h"

/* Pads */

G_DECLARE_FINAL_TYPE(GstSpateCompositePad, gst_spate_composite_pad, GST_SPATE, COMPOSITE_PAD,
                     GstVideoAggregatorPad)

struct _GstSpateCompositePad {
    GstVideoAggregatorPad parent;
    spate_layer layer; /* under the pad's lock */
};

G_DEFINE_TYPE(GstSpateCompositePad, gst_spate_composite_pad, GST_TYPE_VIDEO_AGGREGATOR_PAD)

static void set_pad_property(GObject *pad, guint id, const GValue *value, GParamSpec *spec)
{
    gst_spate_set_plain(pad, &spate_layer_schema, &GST_SPATE_COMPOSITE_PAD(pad)->layer, spec,
                        value);
}

static void get_pad_property(GObject *pad, guint id, GValue *value, GParamSpec *spec)
{
    gst_spate_get_plain(pad, &spate_layer_schema, &GST_SPATE_COMPOSITE_PAD(pad)->layer, spec,
                        value);
}

static void gst_spate_composite_pad_class_init(GstSpateCompositePadClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_pad_property;
    object->get_property = get_pad_property;
    gst_spate_install_options(object, &spate_layer_schema, 1,
                              GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING);
    gst_spate_video_aggregator_leave_unmapped(&klass->parent_class);
}

static void gst_spate_composite_pad_init(GstSpateCompositePad *self)
{
    self->layer = spate_layer_defaults();
}

/* The element */

struct _GstSpateComposite {
    GstSpateVideoAggregator parent;
};

G_DEFINE_TYPE(GstSpateComposite, gst_spate_composite, gst_spate_video_aggregator_get_type())

typedef struct Settings {
    spate_composite_params params;
    gboolean zero_size_is_unscaled, ignore_inactive_pads;
} Settings;

static const spate_option options[] = {
    SPATE_COMPOSITE_OPTIONS,
    {"zero-size-is-unscaled", "Whether a width or height of 0 is like -1, or hides the layer",
     SPATE_SWITCH(Settings, zero_size_is_unscaled)},
    {"ignore-inactive-pads", "Do not wait for a live input that has never had a frame",
     SPATE_SWITCH(Settings, ignore_inactive_pads)},
    {0},
};

static void set_defaults(void *settings)
{
    *(Settings *)settings = (Settings){spate_composite_defaults(), TRUE, FALSE};
}

static const spate_schema schema = {"composite", sizeof(Settings), set_defaults, options,
                                    spate_composite_check};

/* An input as it stands at one moment. */
typedef struct Input {
    GstPad *pad;
    GstBuffer *buffer; /* or NULL */
    GstSpateMedia media;
    spate_layer layer;
} Input;

static void clear_input(gpointer data)
{
    Input *input = data;
    gst_object_unref(input->pad);
    gst_clear_buffer(&input->buffer);
}

/* Those that have caps and are not hidden by their size, from the lowest. */
static GArray *list_inputs(GstElement *element)
{
    GArray *inputs = g_array_new(FALSE, FALSE, sizeof(Input));
    g_array_set_clear_func(inputs, clear_input);
    GST_OBJECT_LOCK(element);
    const Settings *settings =
        (const Settings *)&GST_SPATE_VIDEO_AGGREGATOR(element)->worker.params;
    for (const GList *each = element->sinkpads; each; each = each->next) {
        GstSpateCompositePad *pad = each->data;
        GST_OBJECT_LOCK(pad);
        Input input = {GST_PAD(pad),
                       gst_video_aggregator_pad_get_current_buffer(&pad->parent),
                       {TRUE, pad->parent.info},
                       pad->layer};
        GST_OBJECT_UNLOCK(pad);
        if (input.media.video.width == 0 ||
            (!settings->zero_size_is_unscaled && (!input.layer.width || !input.layer.height)))
            continue;
        gst_object_ref(pad);
        input.buffer =
            input.buffer && gst_buffer_get_size(input.buffer) ? gst_buffer_ref(input.buffer) : NULL;
        g_array_append_val(inputs, input);
    }
    GST_OBJECT_UNLOCK(element);
    return inputs;
}

/* A frame's own width is in the output's pixels, if theirs have another shape. */
static spate_window place_of(const Input *input, int par_n, int par_d)
{
    const GstVideoInfo *info = &input->media.video;
    const double ratio = (double)info->par_n * par_d / ((double)info->par_d * par_n);
    const double width = CLAMP(round(info->width * ratio), 1, SPATE_MAX_SIDE);
    return spate_layer_place(&input->layer, (int)width, info->height);
}

/* Negotiation */

/* The lowest input that has colour, or else the lowest. */
static const Input *leading_input(const GArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++)
        if (!GST_VIDEO_INFO_IS_GRAY(&g_array_index(inputs, Input, i).media.video))
            return &g_array_index(inputs, Input, i);
    return inputs->len ? &g_array_index(inputs, Input, 0) : NULL;
}

/* The lowest that is interlaced, or NULL. The output has its fields and its rate. */
static const Input *interlaced_input(const GArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++)
        if (GST_VIDEO_INFO_IS_INTERLACED(&g_array_index(inputs, Input, i).media.video))
            return &g_array_index(inputs, Input, i);
    return NULL;
}

static GstVideoFormat preferred_format(const GstVideoInfo *leading, const Settings *settings)
{
    const gboolean needs_more =
        (settings->params.background == SPATE_BACKGROUND_TRANSPARENT &&
         !GST_VIDEO_INFO_HAS_ALPHA(leading)) ||
        (settings->params.background_color >= 0 && GST_VIDEO_INFO_IS_GRAY(leading));
    return !needs_more                                 ? GST_VIDEO_INFO_FORMAT(leading)
           : GST_VIDEO_INFO_COMP_DEPTH(leading, 0) > 8 ? GST_VIDEO_FORMAT_RGBA64_LE
                                                       : GST_VIDEO_FORMAT_RGBA;
}

/* Large enough for every layer, at the highest of their rates. */
static void fixate_geometry(GstStructure *fields, const GArray *inputs)
{
    int par_n = 1, par_d = 1;
    if (gst_structure_has_field(fields, "pixel-aspect-ratio")) {
        gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
        gst_structure_get_fraction(fields, "pixel-aspect-ratio", &par_n, &par_d);
    }
    int width = inputs->len ? 1 : 320, height = inputs->len ? 1 : 240, fps_n = 0, fps_d = 1;
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = &g_array_index(inputs, Input, i);
        const GstVideoInfo *info = &input->media.video;
        const spate_window at = place_of(input, MAX(par_n, 1), par_d);
        width = MAX(width, MAX(at.x + at.width, input->layer.xpos + input->layer.width));
        height = MAX(height, MAX(at.y + at.height, input->layer.ypos + input->layer.height));
        if (gst_util_fraction_compare(info->fps_n, info->fps_d, fps_n, fps_d) > 0)
            fps_n = info->fps_n, fps_d = info->fps_d;
    }
    const Input *interlaced = interlaced_input(inputs);
    if (interlaced && interlaced->media.video.fps_n)
        fps_n = interlaced->media.video.fps_n, fps_d = interlaced->media.video.fps_d;
    gst_structure_fixate_field_nearest_int(fields, "width", width);
    gst_structure_fixate_field_nearest_int(fields, "height", height);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", fps_n ? fps_n : 25, fps_d);
}

static void fixate_fields(GstStructure *fields, const GstVideoInfo *like)
{
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(like);
    const gchar *const wanted[][2] = {
        {"interlace-mode", gst_video_interlace_mode_to_string(like->interlace_mode)},
        {"field-order", order ? gst_video_field_order_to_string(order) : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wanted) && wanted[i][1]; i++)
        if (gst_structure_has_field(fields, wanted[i][0]))
            gst_structure_fixate_field_string(fields, wanted[i][0], wanted[i][1]);
        else
            gst_structure_set(fields, wanted[i][0], G_TYPE_STRING, wanted[i][1], NULL);
}

static GstCaps *fixate_src_caps(GstAggregator *aggregator, GstCaps *candidates)
{
    g_autoptr(GArray) inputs = list_inputs(GST_ELEMENT(aggregator));
    const Input *leading = leading_input(inputs);
    candidates = gst_caps_make_writable(candidates);
    const Input *interlaced = interlaced_input(inputs);
    for (guint i = 0; i < gst_caps_get_size(candidates); i++) {
        GstStructure *fields = gst_caps_get_structure(candidates, i);
        fixate_geometry(fields, inputs);
        if (leading)
            fixate_fields(fields, &(interlaced ? interlaced : leading)->media.video);
    }
    g_autoptr(GstCaps) own = leading ? gst_pad_get_current_caps(leading->pad) : NULL;
    if (!own)
        return gst_caps_fixate(candidates);

    GstSpateWorker *worker = &GST_SPATE_VIDEO_AGGREGATOR(aggregator)->worker;
    gst_spate_worker_take_params(worker);
    const GstVideoFormat format =
        preferred_format(&leading->media.video, (const Settings *)&worker->frame_params);
    return gst_spate_video_fixate(own, format, candidates);
}

/* The parent refuses inputs that are not all interlaced alike, though a progressive logo can lie
 * over fields. So it is shown the new caps' mode everywhere. Only this thread changes the modes. */
static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    GstAggregatorClass *parent = GST_AGGREGATOR_CLASS(gst_spate_composite_parent_class);
    GstCaps *caps = NULL;
    GstVideoInfo info;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        gst_event_parse_caps(event, &caps);
    if (!caps || !gst_video_info_from_caps(&info, caps))
        return parent->sink_event(aggregator, pad, event);

    g_autoptr(GHashTable) modes = g_hash_table_new_full(NULL, NULL, gst_object_unref, NULL);
    GST_OBJECT_LOCK(aggregator);
    for (const GList *each = GST_ELEMENT(aggregator)->sinkpads; each; each = each->next) {
        GstVideoAggregatorPad *other = each->data;
        if (each->data == pad)
            continue;
        g_hash_table_insert(modes, gst_object_ref(other),
                            GINT_TO_POINTER(other->info.interlace_mode));
        other->info.interlace_mode = info.interlace_mode;
    }
    GST_OBJECT_UNLOCK(aggregator);
    GstVideoInfo *out = &GST_VIDEO_AGGREGATOR(aggregator)->info;
    const GstVideoInterlaceMode own = out->interlace_mode;
    out->interlace_mode = info.interlace_mode;

    const gboolean is_taken = parent->sink_event(aggregator, pad, event);

    out->interlace_mode = own;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, modes);
    for (gpointer other, mode; g_hash_table_iter_next(&iterator, &other, &mode);)
        GST_VIDEO_AGGREGATOR_PAD(other)->info.interlace_mode = GPOINTER_TO_INT(mode);
    return is_taken;
}

/* Data flow */

/* Gives the output the order of an interlaced frame's fields, unless it already has another. */
static spate_status pass_on_fields(const Input *input, const GstVideoFrame *frame,
                                   const GstVideoInfo *out, GstBuffer *output, spate_error *error)
{
    const gchar *name = GST_PAD_NAME(input->pad);
    const GstVideoInfo *in = &input->media.video;
    SPATE_REQUIRE(GST_VIDEO_INFO_IS_INTERLACED(out), error,
                  "%s is interlaced and the output is progressive; deinterlace it first", name);
    SPATE_REQUIRE(!in->fps_n || !out->fps_n ||
                      gst_util_fraction_compare(out->fps_n, out->fps_d, in->fps_n, in->fps_d) <= 0,
                  error,
                  "%s is interlaced and slower than the output, so its fields would repeat out of "
                  "order; deinterlace it first",
                  name);
    const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(out);
    const gboolean is_top_first = GST_VIDEO_FRAME_IS_TFF(frame) != 0;
    const gboolean must_be = order ? order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                             : GST_BUFFER_FLAG_IS_SET(output, GST_VIDEO_BUFFER_FLAG_INTERLACED)
                                 ? GST_BUFFER_FLAG_IS_SET(output, GST_VIDEO_BUFFER_FLAG_TFF)
                                 : is_top_first;
    SPATE_REQUIRE(is_top_first == must_be, error,
                  "%s has its %s field first and the output does not; deinterlace it first", name,
                  is_top_first ? "top" : "bottom");
    GST_BUFFER_FLAG_SET(output, GST_VIDEO_BUFFER_FLAG_INTERLACED |
                                    (is_top_first ? GST_VIDEO_BUFFER_FLAG_TFF : 0));
    return SPATE_OK;
}

static spate_status process(GstSpateVideoAggregator *self, GstSpateJob *job, const void *params,
                            spate_error *error)
{
    const Settings *settings = params;
    const GstVideoInfo *out = &self->parent.info;
    g_autoptr(GArray) inputs = list_inputs(GST_ELEMENT(self));
    g_autofree spate_layer *layers = g_new(spate_layer, inputs->len);
    GstSpateFrame *frames = gst_spate_job_add_inputs(job, inputs->len);
    int count = 0;
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = &g_array_index(inputs, Input, i);
        if (!input->buffer)
            continue;
        SPATE_TRY(gst_spate_frame_map(&frames[i], self->worker.device, &input->media, input->buffer,
                                      GST_MAP_READ, error));
        const spate_window at = place_of(input, out->par_n, out->par_d);
        spate_layer *layer = &layers[count++];
        *layer = input->layer;
        layer->image = &frames[i].view.image;
        layer->xpos = MIN(at.x, SPATE_MAX_SIDE), layer->ypos = MIN(at.y, SPATE_MAX_SIDE);
        layer->width = at.width, layer->height = at.height;
        layer->sizing_policy = SPATE_SIZING_NONE;
        layer->is_interlaced = frames[i].view.is_interlaced;
        if (layer->is_interlaced)
            SPATE_TRY(pass_on_fields(input, &frames[i].video, out, job->out.buffer, error));
    }
    return spate_composite(self->worker.device->context, layers, count, &job->out.view.image,
                           &settings->params, error);
}

/* The parent reads this before there is a frame. */
static void pass_on_inactive_pads(GObject *object)
{
    gboolean ignores = FALSE;
    g_object_get(object, "ignore-inactive-pads", &ignores, NULL);
    gst_aggregator_set_ignore_inactive_pads(GST_AGGREGATOR(object), ignores);
}

static void gst_spate_composite_class_init(GstSpateCompositeClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_class_set_schema(klass, &schema, FALSE);
    gst_spate_video_aggregator_add_pads(element, gst_spate_composite_pad_get_type());
    gst_element_class_set_static_metadata(element, "Composite", "Filter/Editor/Video/Compositor",
                                          "Lays any number of videos one over another",
                                          GST_SPATE_AUTHOR);
    GST_AGGREGATOR_CLASS(klass)->fixate_src_caps = fixate_src_caps;
    GST_AGGREGATOR_CLASS(klass)->sink_event = sink_event;
    klass->parent_class.process = process;
}

static void gst_spate_composite_init(GstSpateComposite *self)
{
    g_signal_connect(self, "notify::ignore-inactive-pads", G_CALLBACK(pass_on_inactive_pads), NULL);
}
