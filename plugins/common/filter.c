#include "allocation.h"
#include "caps.h"
#include "cuda_interop.h"
#include "filter_private.h"

/* One frame going up and one coming down, while a third is queued behind them. */
#define OVERLAP_DELAY 2

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstSpateFilter, gst_spate_filter, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_filter_parent_class)

GstSpateFilterPrivate *gst_spate_filter_private(gpointer filter)
{
    return gst_spate_filter_get_instance_private(filter);
}

/* Contexts */

static void release_device(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    gst_spate_filter_discard(self);
    if (!priv->base->device)
        return;
    gst_spate_filter_release_stills(self);
    g_clear_pointer(&priv->history, spate_history_destroy);
    spate_free(priv->base->device->context, SPATE_MEMORY_HOST, g_steal_pointer(&priv->reports));
}

static gboolean prepare_device(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    spate_context *context = priv->base->device->context;
    const gsize size = G_N_ELEMENTS(priv->jobs) * GST_SPATE_FILTER_GET_CLASS(self)->report_size;
    spate_error error;
    if (spate_history_create(context, &priv->history, &error) ||
        (size && spate_alloc(context, SPATE_MEMORY_HOST, size, &priv->reports, &error))) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        release_device(self);
        return FALSE;
    }
    return TRUE;
}

/* Follows the input into its CUDA context, unless it is on a GPU that we were told not to use. */
static gboolean adopt_context(GstSpateFilter *self, GstBuffer *input)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    GstObject *cuda = gst_spate_cuda_of_buffer(input);
    if (!cuda || !priv->base->device->cuda || cuda == priv->base->device->cuda ||
        !gst_spate_device_allows(&priv->base->device_settings, cuda))
        return TRUE;

    gst_spate_filter_drain(self);
    GST_OBJECT_LOCK(self);
    gst_object_replace(&priv->base->backend.shared_cuda, cuda);
    GST_OBJECT_UNLOCK(self);
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(self));
    priv->base->device_settings.backend = SPATE_BACKEND_CUDA;
    release_device(self);
    return gst_spate_transform_open_device(priv->base) && prepare_device(self);
}

static gboolean filter_stop(GstBaseTransform *transform)
{
    release_device(GST_SPATE_FILTER(transform));
    gst_spate_filter_forget_stills(GST_SPATE_FILTER(transform));
    GST_OBJECT_LOCK(transform);
    gst_spate_filter_private(transform)->latency = 0;
    GST_OBJECT_UNLOCK(transform);
    return PARENT->stop(transform);
}

static gboolean filter_start(GstBaseTransform *transform)
{
    gst_spate_filter_private(transform)->drain_flow = GST_FLOW_OK;
    if (PARENT->start(transform) && prepare_device(GST_SPATE_FILTER(transform)) &&
        gst_spate_filter_read_stills(GST_SPATE_FILTER(transform)))
        return TRUE;
    filter_stop(transform);
    return FALSE;
}

/* Negotiation */

static GstCaps *filter_transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                                      GstCaps *caps, GstCaps *filter)
{
    const gboolean may_use_gpu = gst_spate_backend_may_use_gpu(
        GST_ELEMENT(transform), &GST_SPATE_TRANSFORM(transform)->backend);
    g_autoptr(GstCaps) other_template = gst_pad_get_pad_template_caps(
        direction == GST_PAD_SINK ? transform->srcpad : transform->sinkpad);
    g_autoptr(GstCaps) result = gst_spate_caps_transform(
        caps, other_template, may_use_gpu, !GST_SPATE_FILTER_GET_CLASS(transform)->keeps_format);
    return gst_spate_caps_filter(result, filter);
}

static GstVideoFormat preferred_format(GstBaseTransform *transform, const GstVideoFormatInfo *input)
{
    const GstSpateFilterClass *klass = GST_SPATE_FILTER_GET_CLASS(transform);
    return klass->preferred_format
               ? klass->preferred_format(input, GST_SPATE_TRANSFORM(transform)->frame_params)
               : input->format;
}

static GstCaps *filter_fixate_caps(GstBaseTransform *transform, GstPadDirection direction,
                                   GstCaps *caps, GstCaps *candidates)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(transform);
    const gchar *format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
    priv->preferred_format = preferred_format(
        transform, gst_video_format_get_info(gst_video_format_from_string(format)));
    return gst_spate_caps_fixate(caps, priv->preferred_format,
                                 GST_SPATE_FILTER_GET_CLASS(transform)->makes_grey, candidates);
}

static gboolean upstream_may_be_live(GstBaseTransform *transform)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = TRUE;
    if (gst_pad_peer_query(transform->sinkpad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

static gboolean filter_set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    gst_spate_filter_drain(self);
    if (!priv->base->device || !gst_video_info_from_caps(&priv->in_info, in) ||
        !gst_video_info_from_caps(&priv->out_info, out))
        return FALSE;
    if ((gint64)priv->in_info.width * priv->in_info.height > SPATE_MAX_PIXELS) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("Frames of %dx%d are past the limit of %d pixels", priv->in_info.width,
                           priv->in_info.height, SPATE_MAX_PIXELS),
                          (NULL));
        return FALSE;
    }

    const gboolean transfers =
        priv->base->device->cuda && !(gst_spate_caps_on_gpu(in) && gst_spate_caps_on_gpu(out));
    priv->auto_delay = transfers && !upstream_may_be_live(transform) ? OVERLAP_DELAY : 0;
    return TRUE;
}

static gboolean filter_propose_allocation(GstBaseTransform *transform, GstQuery *decided,
                                          GstQuery *query)
{
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(transform);
    return priv->base->device && gst_spate_propose_pool(priv->base->device, query, priv->delay);
}

static gboolean filter_decide_allocation(GstBaseTransform *transform, GstQuery *query)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    gst_spate_filter_drain(self);
    gst_spate_filter_update_delay(self);
    return priv->base->device && gst_spate_decide_pool(priv->base->device, query, priv->delay);
}

/* Every pixel stays where it was, so metas about geometry stay true. */
static gboolean filter_transform_meta(GstBaseTransform *transform, GstBuffer *output, GstMeta *meta,
                                      GstBuffer *input)
{
    static const gchar *const harmless[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                            GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(transform);
    if (meta == (GstMeta *)gst_spate_frame_crop(&priv->in_info, input))
        return FALSE;
    for (const gchar *const *tag = gst_meta_api_type_get_tags(meta->info->api); tag && *tag; tag++)
        if (!g_strv_contains(harmless, *tag))
            return FALSE;
    return TRUE;
}

/* Data flow */

static GstFlowReturn filter_submit_input(GstBaseTransform *transform, gboolean discont,
                                         GstBuffer *input)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);

    /* The parent flags the next buffer out as the discontinuity, so that must be this one. It
     * also lets a sink preroll on the first frame after a seek. */
    priv->hold_nothing = discont;
    if (discont)
        gst_spate_filter_drain(self);

    gst_spate_transform_take_params(priv->base);
    if (priv->in_info.finfo &&
        preferred_format(transform, priv->in_info.finfo) != priv->preferred_format)
        gst_base_transform_reconfigure_src(transform);

    const GstFlowReturn flow =
        priv->history && adopt_context(self, input) ? priv->drain_flow : GST_FLOW_ERROR;
    priv->drain_flow = GST_FLOW_OK;
    if (flow != GST_FLOW_OK) {
        gst_buffer_unref(input);
        return flow;
    }
    return PARENT->submit_input_buffer(transform, discont, input);
}

static GstFlowReturn filter_generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    if (transform->queued_buf) {
        const GstFlowReturn flow =
            gst_spate_filter_start_job(self, g_steal_pointer(&transform->queued_buf));
        if (flow != GST_FLOW_OK)
            return flow;
    }
    if (priv->job_count > (priv->hold_nothing ? 0 : priv->delay))
        return gst_spate_filter_finish_job(self, output);
    return GST_FLOW_OK;
}

static gboolean filter_sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        gst_spate_filter_discard(self);
        spate_history_reset(priv->history);
    } else if (GST_EVENT_IS_SERIALIZED(event)) {
        gst_spate_filter_drain(self);
    }

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_EOS:
        /* No later buffer will carry the failure upstream. */
        if (priv->drain_flow < GST_FLOW_EOS)
            GST_ELEMENT_FLOW_ERROR(self, priv->drain_flow);
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
        priv->drain_flow = GST_FLOW_OK;
        break;
    default:
        break;
    }
    return PARENT->sink_event(transform, event);
}

static void add_latency(GstBaseTransform *transform, GstQuery *query)
{
    GST_OBJECT_LOCK(transform);
    const GstClockTime latency = gst_spate_filter_private(transform)->latency;
    GST_OBJECT_UNLOCK(transform);
    gst_spate_add_latency(query, latency);
}

static gboolean filter_query(GstBaseTransform *transform, GstPadDirection direction,
                             GstQuery *query)
{
    if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query))
        gst_spate_filter_drain(GST_SPATE_FILTER(transform));
    if (!PARENT->query(transform, direction, query))
        return FALSE;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
        add_latency(transform, query);
    return TRUE;
}

/* The object */

static void set_frame_delay(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    gst_spate_filter_private(object)->frame_delay = g_value_get_int(value);
    GST_OBJECT_UNLOCK(object);

    /* The pools' sizes depend on it. */
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(object));
    gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(object));
}

static void get_frame_delay(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_set_int(value, gst_spate_filter_private(object)->frame_delay);
    GST_OBJECT_UNLOCK(object);
}

static void filter_constructed(GObject *object)
{
    gst_spate_filter_private(object)->stills =
        g_new0(GstSpateStill, GST_SPATE_TRANSFORM_GET_CLASS(object)->option_count);
    gst_spate_filter_private(object)->call_params =
        g_malloc(GST_SPATE_TRANSFORM_GET_CLASS(object)->schema->size);
    G_OBJECT_CLASS(gst_spate_filter_parent_class)->constructed(object);
}

static void filter_finalize(GObject *object)
{
    gst_spate_filter_forget_stills(GST_SPATE_FILTER(object));
    g_free(gst_spate_filter_private(object)->call_params);
    g_free(gst_spate_filter_private(object)->stills);
    G_OBJECT_CLASS(gst_spate_filter_parent_class)->finalize(object);
}

static void gst_spate_filter_init(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    priv->base = GST_SPATE_TRANSFORM(self);
    priv->frame_delay = -1;
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_spate_filter_class_init(GstSpateFilterClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->constructed = filter_constructed;
    object->finalize = filter_finalize;
    object->set_property = set_frame_delay;
    object->get_property = get_frame_delay;
    g_object_class_install_property(
        object, 1,
        g_param_spec_int("frame-delay", NULL,
                         "Frames held back so that GPU transfers overlap; -1 holds 2 when there "
                         "are transfers and the source is not live, and otherwise none",
                         -1, GST_SPATE_MAX_FRAME_DELAY, -1,
                         G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
    klass->parent_class.accept_still = gst_spate_filter_accept_still;
    klass->parent_class.queue_depth = GST_SPATE_MAX_FRAME_DELAY + 1;

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = filter_start;
    transform->stop = filter_stop;
    transform->transform_caps = filter_transform_caps;
    transform->fixate_caps = filter_fixate_caps;
    transform->set_caps = filter_set_caps;
    transform->propose_allocation = filter_propose_allocation;
    transform->decide_allocation = filter_decide_allocation;
    transform->transform_meta = filter_transform_meta;
    transform->submit_input_buffer = filter_submit_input;
    transform->generate_output = filter_generate_output;
    transform->sink_event = filter_sink_event;
    transform->query = filter_query;
}

void gst_spate_filter_class_describe(GstSpateFilterClass *klass, const spate_schema *schema,
                                     const gchar *formats)
{
    gst_spate_transform_class_set_schema(&klass->parent_class, schema, klass->fill_message != NULL);
    gst_spate_add_pad(GST_ELEMENT_CLASS(klass), GST_PAD_SINK, gst_spate_caps_template(formats));
    gst_spate_add_pad(GST_ELEMENT_CLASS(klass), GST_PAD_SRC, gst_spate_caps_template(formats));
}
