#include "transform.h"

#include "array.h"
#include "pinned_pool.h"

G_DEFINE_ABSTRACT_TYPE(GstSpateTransform, gst_spate_transform, GST_TYPE_BASE_TRANSFORM)

static void close_device(GstSpateTransform *self)
{
    gst_spate_array_drop_pool(&self->pool);
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

gboolean gst_spate_transform_open_device(GstSpateTransform *self)
{
    close_device(self);
    self->device = gst_spate_backend_open(GST_ELEMENT(self), &self->backend, self->device_settings);
    return self->device != NULL;
}

static void transform_set_context(GstElement *element, GstContext *context)
{
    gst_spate_backend_receive(element, &GST_SPATE_TRANSFORM(element)->backend, context);
    GST_ELEMENT_CLASS(gst_spate_transform_parent_class)->set_context(element, context);
}

static gboolean transform_start(GstBaseTransform *transform)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    GST_OBJECT_LOCK(self);
    self->device_settings = self->backend.settings;
    GST_OBJECT_UNLOCK(self);
    self->device_settings.queue_depth = GST_SPATE_TRANSFORM_GET_CLASS(self)->queue_depth;
    self->params_were_good = FALSE;
    return gst_spate_transform_take_params(self) && gst_spate_transform_open_device(self);
}

static gboolean transform_stop(GstBaseTransform *transform)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    close_device(self);
    gst_spate_backend_stop(GST_ELEMENT(self), &self->backend);
    return TRUE;
}

static gboolean transform_query(GstBaseTransform *transform, GstPadDirection direction,
                                GstQuery *query)
{
    if (gst_spate_backend_answer(GST_ELEMENT(transform), &GST_SPATE_TRANSFORM(transform)->backend,
                                 query))
        return TRUE;
    return GST_BASE_TRANSFORM_CLASS(gst_spate_transform_parent_class)
        ->query(transform, direction, query);
}

/* Unlike a buffer, a serialized query is let into an element that is not running, so it could meet
 * a device that is being closed. Stopping waits for the stream lock, which such a query holds. */
static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_IS_SERIALIZED(query) &&
        (!gst_pad_is_active(pad) || !GST_SPATE_TRANSFORM(parent)->device))
        return FALSE;
    return GST_BASE_TRANSFORM_GET_CLASS(parent)->query(GST_BASE_TRANSFORM(parent), GST_PAD_SINK,
                                                       query);
}

/* An element that stops closes its source pad first. A plain refusal of an event that comes just
 * then would make upstream post an error. */
static GstFlowReturn sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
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
    gst_pad_set_event_full_function(transform->sinkpad, sink_event);
}

static GstAllocator *new_allocator(const GstSpateTransform *self)
{
    return self->device->cuda ? gst_spate_pinned_allocator_new(self->device) : NULL;
}

void gst_spate_transform_offer_pinned(GstSpateTransform *self, GstQuery *query)
{
    g_autoptr(GstAllocator) allocator = new_allocator(self);
    if (allocator)
        gst_query_add_allocation_param(query, allocator, NULL);
}

/* Our sources keep a pool, so pinning for them is done once. */
static gboolean transform_propose_allocation(GstBaseTransform *transform, GstQuery *decided,
                                             GstQuery *query)
{
    GstCaps *caps = NULL;
    gst_query_parse_allocation(query, &caps, NULL);
    if (caps && gst_spate_array_info_from_caps(&(GstSpateArrayInfo){0}, caps))
        gst_spate_transform_offer_pinned(GST_SPATE_TRANSFORM(transform), query);
    else
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

spate_status gst_spate_transform_new_output(GstSpateTransform *self, GstBuffer *input, gsize size,
                                            GstBuffer **output, spate_error *error)
{
    if (gst_spate_array_pool_size(self->pool) < size) {
        g_autoptr(GstAllocator) allocator = new_allocator(self);
        gst_spate_array_drop_pool(&self->pool);
        SPATE_TRY(gst_spate_array_pool_new(&self->pool, allocator, size, error));
    }
    SPATE_TRY(gst_spate_array_acquire(self->pool, size, output, error));
    if (input)
        gst_buffer_copy_into(*output, input, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize)-1);
    return SPATE_OK;
}

spate_status gst_spate_transform_paint(GstSpateTransform *self, GstBuffer *input,
                                       const spate_array *values, const spate_palette *palette,
                                       GstBuffer **output, spate_error *error)
{
    const ptrdiff_t stride = (ptrdiff_t)values->width * 4;
    SPATE_TRY(gst_spate_transform_new_output(self, input, (gsize)(stride * values->height), output,
                                             error));
    GstMapInfo mapping;
    gst_buffer_map(*output, &mapping, GST_MAP_WRITE);
    const spate_image frame = {SPATE_FORMAT_RGBA, values->width, values->height,
                               .data = {mapping.data}, .stride = {stride}};
    const spate_status status =
        spate_colormap(self->device->context, values, &frame, palette, error);
    gst_buffer_unmap(*output, &mapping);
    return status;
}

void gst_spate_add_latency(GstQuery *query, GstClockTime latency)
{
    gboolean live = FALSE;
    GstClockTime min = 0, max = 0;
    gst_query_parse_latency(query, &live, &min, &max);
    gst_query_set_latency(query, live, min + latency,
                          GST_CLOCK_TIME_IS_VALID(max) ? max + latency : max);
}

gboolean gst_spate_transform_posts(GstSpateTransform *self)
{
    GST_OBJECT_LOCK(self);
    const gboolean posts = self->post_messages;
    GST_OBJECT_UNLOCK(self);
    return posts;
}

GstStructure *gst_spate_transform_new_message(GstSpateTransform *self, const GstBuffer *buffer)
{
    const GstSegment *segment = &self->parent.segment;
    const GstClockTime running =
        segment->format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, buffer->pts)
            : GST_CLOCK_TIME_NONE;
    return gst_structure_new(GST_OBJECT_NAME(gst_element_get_factory(GST_ELEMENT(self))),
                             "timestamp", G_TYPE_UINT64, buffer->pts, "duration", G_TYPE_UINT64,
                             buffer->duration, "running-time", G_TYPE_UINT64, running, NULL);
}

static void transform_before_transform(GstBaseTransform *transform, GstBuffer *input)
{
    if (transform->segment.format != GST_FORMAT_TIME)
        return;
    const GstClockTime time =
        gst_segment_to_stream_time(&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(input));
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(transform), time);
}

static GstFlowReturn transform_generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(transform);
    g_autoptr(GstBuffer) input = g_steal_pointer(&transform->queued_buf);
    if (!input)
        return GST_FLOW_OK;
    gst_spate_transform_take_params(self);
    spate_error error;
    if (GST_SPATE_TRANSFORM_GET_CLASS(self)->convert(self, input, output, &error) == SPATE_OK)
        return GST_FLOW_OK;
    gst_clear_buffer(output);
    gst_spate_post_error(GST_ELEMENT(self), &error);
    return GST_FLOW_ERROR;
}

/* The parent wants one before it will give the output a buffer of its own. */
static GstFlowReturn transform_transform(GstBaseTransform *transform, GstBuffer *in, GstBuffer *out)
{
    g_return_val_if_reached(GST_FLOW_ERROR);
}

static void transform_constructed(GObject *object)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(object);
    const GstSpateTransformClass *klass = GST_SPATE_TRANSFORM_GET_CLASS(self);
    self->params = g_malloc(klass->schema->size);
    self->frame_params = g_malloc(klass->schema->size);
    klass->schema->set_defaults(self->params);
    self->paths = g_new0(const gchar *, klass->option_count);
    self->refusals = g_new0(spate_error, klass->option_count);
    G_OBJECT_CLASS(gst_spate_transform_parent_class)->constructed(object);
}

static void transform_finalize(GObject *object)
{
    GstSpateTransform *self = GST_SPATE_TRANSFORM(object);
    gst_clear_object(&self->backend.shared_cuda);
    g_free(self->paths);
    g_free(self->refusals);
    g_free(self->params);
    g_free(self->frame_params);
    G_OBJECT_CLASS(gst_spate_transform_parent_class)->finalize(object);
}

static void gst_spate_transform_init(GstSpateTransform *self)
{
    self->backend.settings = spate_context_defaults();
    gst_pad_set_query_function(GST_BASE_TRANSFORM_SINK_PAD(self), sink_query);
    gst_spate_flush_events_when_stopping(GST_BASE_TRANSFORM(self));
}

static void gst_spate_transform_class_init(GstSpateTransformClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->constructed = transform_constructed;
    object->finalize = transform_finalize;
    gst_spate_transform_install_settings(object);

    GST_ELEMENT_CLASS(klass)->set_context = transform_set_context;

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = transform_start;
    transform->stop = transform_stop;
    transform->query = transform_query;
    transform->propose_allocation = transform_propose_allocation;
    transform->before_transform = transform_before_transform;
    transform->generate_output = transform_generate_output;
    transform->transform = transform_transform;
}
