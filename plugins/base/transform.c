#include "transform.h"

#include "allocation.h"
#include "caps.h"
#include "memory.h"

/* What video decoders assume when the caps give no rate. */
#define DEFAULT_FRAME_DURATION (GST_SECOND / 25)

G_DEFINE_ABSTRACT_TYPE(GstSpateTransform, gst_spate_transform, GST_TYPE_BASE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_transform_parent_class)

void gst_spate_transform_drain(GstSpateTransform *self)
{
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK && self->worker.job_count > 0) {
        GstBuffer *output = NULL;
        flow = gst_spate_worker_take_output(&self->worker, 0, &output);
        if (flow == GST_FLOW_OK)
            flow = output ? gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self), output)
                          : gst_spate_worker_finish_jobs(&self->worker);
    }
    if (flow != GST_FLOW_OK) {
        self->drain_flow = flow;
        gst_spate_worker_discard_jobs(&self->worker);
    }
}

static gboolean start(GstBaseTransform *transform)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    self->drain_flow = GST_FLOW_OK;
    return gst_spate_worker_start(&self->worker, GST_SPATE_MAX_FRAME_DELAY + 1);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    gst_spate_worker_stop(&self->worker);
    gst_spate_byte_pool_clear(&self->arrays);
    GST_OBJECT_LOCK(self);
    self->latency = 0;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

/* Negotiation */

static gboolean upstream_may_be_live(GstBaseTransform *transform)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = TRUE;
    if (gst_pad_peer_query(transform->sinkpad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    gst_spate_transform_drain(self);
    if (!self->worker.device || !gst_spate_media_from_caps(&self->in, in) ||
        !gst_spate_media_from_caps(&self->out, out))
        return FALSE;
    const GstVideoInfo *video = &self->in.video;
    if (self->in.is_video && (gint64)video->width * video->height > SPATE_MAX_PIXELS) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("Frames of %dx%d are past the limit of %d pixels", video->width,
                           video->height, SPATE_MAX_PIXELS),
                          (NULL));
        return FALSE;
    }
    self->input_pool = NULL;
    self->may_delay = self->worker.device->stream && self->in.is_video && self->out.is_video &&
                      !(gst_spate_caps_on_gpu(in) && gst_spate_caps_on_gpu(out)) &&
                      !upstream_may_be_live(transform);
    return TRUE;
}

/* Brings the delay and the reported latency in line with the caps and the property. */
static void update_delay(GstSpateTransform *self)
{
    const GstVideoInfo *info = &self->in.video;
    const guint usual = self->may_delay && !self->output_is_on_stream ? GST_SPATE_OVERLAP : 0;
    GST_OBJECT_LOCK(self);
    self->delay = self->frame_delay < 0 ? usual : (guint)self->frame_delay;
    const GstClockTime latency =
        info->fps_n > 0
            ? gst_util_uint64_scale_int_ceil(self->delay * GST_SECOND, info->fps_d, info->fps_n)
            : self->delay * DEFAULT_FRAME_DURATION;
    const gboolean changed = latency != self->latency;
    self->latency = latency;
    GST_OBJECT_UNLOCK(self);
    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

void gst_spate_transform_offer_pinned(GstSpateTransform *self, GstQuery *query)
{
    GstSpateStream *stream = self->worker.device->stream;
    g_autoptr(GstAllocator) allocator = stream ? gst_spate_pinned_allocator_new(stream) : NULL;
    if (allocator)
        gst_query_add_allocation_param(query, allocator, NULL);
}

static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    GstSpateDevice *device = self->worker.device;
    /* Our sources of arrays keep a pool, so pinning for them is done once. */
    if (device && !self->in.is_video)
        gst_spate_transform_offer_pinned(self, query);
    return device && gst_spate_propose_pool(
                         device, query, MAX(self->delay, device->stream ? GST_SPATE_OVERLAP : 0));
}

static gboolean decide_allocation(GstBaseTransform *transform, GstQuery *query)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    GstSpateDevice *device = self->worker.device;
    gst_spate_transform_drain(self);
    if (!device)
        return FALSE;
    self->output_is_on_stream = gst_spate_stream_is_offered(device, query);
    update_delay(self);
    if (self->out.is_video) {
        if (!gst_spate_decide_pool(device, query, self->delay, &self->output_is_on_stream))
            return FALSE;
        update_delay(self);
    } else if (device->stream) {
        g_autoptr(GstAllocator) allocator = self->output_is_on_stream
                                                ? gst_spate_device_allocator_new(device->stream)
                                                : gst_spate_pinned_allocator_new(device->stream);
        gst_spate_byte_pool_open(&self->arrays, allocator, 0, NULL);
    }
    return TRUE;
}

/* Where every pixel stays in its place, metas about geometry stay true. */
static gboolean transform_meta(GstBaseTransform *transform, GstBuffer *output, GstMeta *meta,
                               GstBuffer *input)
{
    static const gchar *const harmless[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                            GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    const GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    const GstVideoInfo *in = &self->in.video, *out = &self->out.video;
    if (!self->in.is_video || meta == (GstMeta *)gst_spate_frame_crop(in, input))
        return FALSE;
    const spate_op *op = self->worker.op;
    const gboolean moves =
        in->width != out->width || in->height != out->height ||
        (op && spate_op_traits(op, &self->worker.frame_params) & SPATE_MOVES_PIXELS);
    for (const gchar *const *tag = gst_meta_api_type_get_tags(meta->info->api); tag && *tag; tag++)
        if (!g_strv_contains(harmless, *tag) || moves)
            return FALSE;
    return TRUE;
}

/* Data flow */

static spate_status new_buffer(GstSpateTransform *self, GstBuffer *input,
                               const spate_window *window, GstBuffer **output, spate_error *error)
{
    if (self->out.is_video) {
        self->output_flow = PARENT->prepare_output_buffer(&self->parent, input, output);
        if (self->output_flow == GST_FLOW_ERROR)
            return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "Cannot allocate an output buffer");
        return self->output_flow == GST_FLOW_OK ? SPATE_OK : SPATE_ERROR_CANCELLED;
    }
    const GstSpateArrayInfo *info = &self->out.array;
    const spate_window part = window ? *window : (spate_window){0, 0, info->width, info->height};
    SPATE_TRY(gst_spate_byte_pool_acquire(&self->arrays, gst_spate_array_size(info, part), output,
                                          error));
    gst_buffer_copy_into(*output, input, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize)-1);
    if (window)
        gst_spate_array_add_meta(*output, part);
    return SPATE_OK;
}

spate_status gst_spate_transform_new_output(GstSpateTransform *self, GstSpateJob *job,
                                            const spate_window *window, spate_error *error)
{
    g_autoptr(GstBuffer) output = NULL;
    SPATE_TRY(new_buffer(self, job->in[0].buffer, window, &output, error));
    return gst_spate_frame_map(&job->out, self->worker.device, &self->out, output, GST_MAP_WRITE,
                               error);
}

static void before_transform(GstBaseTransform *transform, GstBuffer *input)
{
    if (transform->segment.format != GST_FORMAT_TIME)
        return;
    const GstClockTime time =
        gst_segment_to_stream_time(&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(input));
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(transform), time);
}

static gboolean follow_context(GstSpateTransform *self, GstBuffer *input)
{
    if (!gst_spate_worker_should_follow(&self->worker, input))
        return TRUE;
    gst_spate_transform_drain(self);
    gst_base_transform_reconfigure_src(&self->parent);
    return gst_spate_worker_follow(&self->worker, input);
}

static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    /* The parent flags the next buffer out as the discontinuity, so that must be this one. It
     * also lets a sink preroll on the first frame after a seek. */
    self->holds_nothing = discont;
    if (discont && self->delay > 0)
        gst_spate_transform_drain(self);

    const GstFlowReturn flow =
        self->worker.device && follow_context(self, input) ? self->drain_flow : GST_FLOW_ERROR;
    self->drain_flow = GST_FLOW_OK;
    if (flow == GST_FLOW_OK)
        return PARENT->submit_input_buffer(transform, discont, input);
    gst_buffer_unref(input);
    return flow;
}

/* Holding a buffer of a pool that has only so many could stall upstream for good. */
static gboolean is_wanted_back(GstSpateTransform *self, const GstBuffer *input)
{
    if (input->pool && input->pool != self->input_pool) {
        g_autoptr(GstStructure) config = gst_buffer_pool_get_config(input->pool);
        guint most = 0;
        gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most);
        self->input_pool = input->pool;
        self->input_pool_is_bounded = most > 0;
    }
    return g_atomic_int_get(&self->frame_delay) == 0 ||
           (input->pool && self->input_pool_is_bounded);
}

static GstFlowReturn start_job(GstSpateTransform *self, GstBuffer *input)
{
    GstSpateJob *job = gst_spate_worker_new_job(&self->worker);
    job->is_urgent = is_wanted_back(self, input);
    self->output_flow = GST_FLOW_OK;
    spate_error error;
    spate_status status =
        gst_spate_frame_map(&job->in[0], self->worker.device, self->given ? self->given : &self->in,
                            input, GST_MAP_READ, &error);
    if (status == SPATE_OK)
        status = GST_SPATE_TRANSFORM_GET_CLASS(self)->process(self, job, &error);
    const GstFlowReturn flow = gst_spate_worker_submit(&self->worker, job, status, &error);
    return self->output_flow != GST_FLOW_OK ? self->output_flow : flow;
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    g_autoptr(GstBuffer) input = g_steal_pointer(&transform->queued_buf);
    const GstFlowReturn flow = input ? start_job(self, input) : GST_FLOW_OK;
    if (flow != GST_FLOW_OK)
        return flow;
    return gst_spate_worker_take_output(&self->worker, self->holds_nothing ? 0 : self->delay,
                                        output);
}

/* The parent wants one before it will give the output a buffer of its own. */
static GstFlowReturn never_transform(GstBaseTransform *transform, GstBuffer *in, GstBuffer *out)
{
    g_return_val_if_reached(GST_FLOW_ERROR);
}

/* Events and queries */

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        gst_spate_worker_discard_jobs(&self->worker);
        spate_history_reset(self->worker.history);
    } else if (GST_EVENT_IS_SERIALIZED(event)) {
        gst_spate_transform_drain(self);
    }

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_EOS:
        /* No later buffer will carry the failure upstream. */
        if (self->drain_flow < GST_FLOW_EOS)
            GST_ELEMENT_FLOW_ERROR(self, self->drain_flow);
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
        self->drain_flow = GST_FLOW_OK;
        break;
    default:
        break;
    }
    return PARENT->sink_event(transform, event);
}

/* An element that stops closes its source pad first. A plain refusal of an event that comes just
 * then would make upstream post an error. */
static GstFlowReturn sink_pad_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstBaseTransform *transform = GST_BASE_TRANSFORM(parent);
    const gboolean is_caps = GST_EVENT_TYPE(event) == GST_EVENT_CAPS;
    if (GST_BASE_TRANSFORM_GET_CLASS(transform)->sink_event(transform, event))
        return GST_FLOW_OK;
    if (!gst_pad_is_active(transform->srcpad))
        return GST_FLOW_FLUSHING;
    return is_caps ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

void gst_spate_flush_events_when_stopping(GstBaseTransform *transform)
{
    gst_pad_set_event_full_function(transform->sinkpad, sink_pad_event);
}

void gst_spate_add_latency(GstQuery *query, GstClockTime latency)
{
    gboolean live = FALSE;
    GstClockTime min = 0, max = 0;
    gst_query_parse_latency(query, &live, &min, &max);
    gst_query_set_latency(query, live, min + latency,
                          GST_CLOCK_TIME_IS_VALID(max) ? max + latency : max);
}

static gboolean answer(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    if (gst_spate_worker_answer(&self->worker, query))
        return TRUE;
    if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED(query))
        gst_spate_transform_drain(self);
    if (!PARENT->query(transform, direction, query))
        return FALSE;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
        GST_OBJECT_LOCK(self);
        const GstClockTime latency = self->latency;
        GST_OBJECT_UNLOCK(self);
        gst_spate_add_latency(query, latency);
    }
    return TRUE;
}

/* Unlike a buffer, a serialized query is let into an element that is not running, so it could meet
 * a device that is being closed. Stopping waits for the stream lock, which such a query holds. */
static gboolean sink_pad_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_IS_SERIALIZED(query) &&
        (!gst_pad_is_active(pad) || !GST_SPATE_TRANSFORM(parent)->worker.device))
        return FALSE;
    return GST_BASE_TRANSFORM_GET_CLASS(parent)->query(GST_BASE_TRANSFORM(parent), GST_PAD_SINK,
                                                       query);
}

/* The object */

static void set_context(GstElement *element, GstContext *context)
{
    gst_spate_worker_receive(&GST_SPATE_TRANSFORM(element)->worker, context);
    GST_ELEMENT_CLASS(gst_spate_transform_parent_class)->set_context(element, context);
}

static void constructed(GObject *object)
{
    gst_spate_worker_init(&GST_SPATE_TRANSFORM(object)->worker, GST_ELEMENT(object));
    G_OBJECT_CLASS(gst_spate_transform_parent_class)->constructed(object);
}

static void finalize(GObject *object)
{
    gst_spate_worker_clear(&GST_SPATE_TRANSFORM(object)->worker);
    G_OBJECT_CLASS(gst_spate_transform_parent_class)->finalize(object);
}

static void gst_spate_transform_init(GstSpateTransform *self)
{
    gst_pad_set_query_function(GST_BASE_TRANSFORM_SINK_PAD(self), sink_pad_query);
    gst_spate_flush_events_when_stopping(&self->parent);
    self->frame_delay = -1;
}

static void gst_spate_transform_class_init(GstSpateTransformClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->constructed = constructed;
    object->finalize = finalize;
    object->set_property = gst_spate_worker_set_setting;
    object->get_property = gst_spate_worker_get_setting;
    gst_spate_worker_install_settings(GST_ELEMENT_CLASS(klass));
    GST_ELEMENT_CLASS(klass)->set_context = set_context;

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->propose_allocation = propose_allocation;
    transform->decide_allocation = decide_allocation;
    transform->transform_meta = transform_meta;
    transform->before_transform = before_transform;
    transform->submit_input_buffer = submit_input;
    transform->generate_output = generate_output;
    transform->transform = never_transform;
    transform->sink_event = sink_event;
    transform->query = answer;
}
