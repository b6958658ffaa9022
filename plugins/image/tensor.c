/* spatetensor. Each frame is written into its batch as it comes, so no input is held for long. */
#include <spate/gst/tensor_meta.h>

#include "base/caps.h"
#include "base/memory.h"
#include "core/context.h"
#include "elements.h"
#include "ops/tensor/options.h"
#include "pixel/format.h"

enum {
    MAX_BATCH = 1024,
};

typedef struct Settings {
    spate_tensor_params params;
    gint batch_size;
    gboolean regions, device_pointer;
} Settings;

struct _GstSpateTensor {
    GstSpateTransform parent;

    /* The rest is under the stream lock. Options change only between batches. */
    Settings settings;

    GstSpateBytePool pool;
    GstSpateStream *pool_stream; /* only compared */
    gboolean pool_is_on_device;

    GstBuffer *batch;     /* being filled, or NULL */
    GstStructure *fields; /* of its meta */
    gint count, room;     /* of its items */

    GstBuffer *unfinished; /* a frame with more regions than the last batch held, or NULL */
    guint next_region;
};

G_DEFINE_TYPE(GstSpateTensor, gst_spate_tensor, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_tensor_parent_class)

/* Options */

static const spate_option options[] = {
    SPATE_TENSOR_OPTIONS,
    {"batch-size", "The most items in a buffer; 0 is one frame, or all of a frame's regions",
     SPATE_INT(Settings, batch_size, 0, MAX_BATCH)},
    {"regions", "Take each of a frame's regions of interest, in place of the whole",
     SPATE_SWITCH(Settings, regions)},
    {"device-pointer", "On a GPU, leave batches there and give their address in the meta",
     SPATE_SWITCH(Settings, device_pointer)},
    {0},
};

static void set_defaults(void *settings)
{
    *(Settings *)settings = (Settings){spate_tensor_defaults()};
}

static spate_status check(const void *data, spate_error *error)
{
    const Settings *settings = data;
    SPATE_TRY(spate_tensor_check(&settings->params, error));
    SPATE_REQUIRE(!settings->regions || !spate_tensor_crops(&settings->params), error,
                  "regions=true contradicts the crop options");
    SPATE_REQUIRE(spate_tensor_item_size(&settings->params) * (gsize)settings->batch_size <=
                      G_MAXUINT,
                  error, "batch-size and size make a buffer past the limit of 4 GiB");
    return SPATE_OK;
}

static const spate_schema schema = {"tensor", sizeof(Settings), set_defaults, options, check};

/* Negotiation */

static GstCaps *caps_of(const spate_tensor_params *params)
{
    return gst_caps_new_simple(
        GST_SPATE_TENSOR_MEDIA, "type", G_TYPE_STRING, spate_tensor_types[params->type], "layout",
        G_TYPE_STRING, spate_tensor_layouts[params->layout], "color", G_TYPE_STRING,
        spate_tensor_colors[params->color], "channels", G_TYPE_INT, spate_tensor_channels(params),
        "width", G_TYPE_INT, params->size.width, "height", G_TYPE_INT, params->size.height, NULL);
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    const GstSpateWorker *worker = &GST_SPATE_TRANSFORM(transform)->worker;
    GST_OBJECT_LOCK(transform);
    const spate_any_params now = worker->has_frame_params ? worker->frame_params : worker->params;
    GST_OBJECT_UNLOCK(transform);
    g_autoptr(GstCaps) result =
        direction == GST_PAD_SINK && !gst_caps_is_empty(caps)
            ? caps_of((const spate_tensor_params *)&now)
            : gst_spate_caps_across(transform, direction, caps, (const gchar *[]){NULL});
    return gst_spate_caps_filter(result, filter);
}

static void take_settings(GstSpateTensor *self)
{
    GstSpateWorker *worker = &self->parent.worker;
    gst_spate_worker_take_params(worker);
    if (spate_schema_equal(&schema, &self->settings, &worker->frame_params))
        return;
    const gint batch_size = self->settings.regions ? 0 : self->settings.batch_size;
    memcpy(&self->settings, &worker->frame_params, sizeof(self->settings));
    gst_base_transform_reconfigure_src(&self->parent.parent);
    if (batch_size != (self->settings.regions ? 0 : self->settings.batch_size))
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

/* A frame waits for the rest of its batch. */
static gboolean answer(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
    if (!PARENT->query(transform, direction, query))
        return FALSE;
    if (direction != GST_PAD_SRC || GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return TRUE;
    gint batch_size = 0, frames = 0, seconds = 0;
    gboolean regions = FALSE;
    g_object_get(transform, "batch-size", &batch_size, "regions", &regions, NULL);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(transform->sinkpad);
    if (!caps ||
        !gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames,
                                    &seconds) ||
        !frames)
        frames = 25, seconds = 1;
    if (!regions && batch_size > 1)
        gst_spate_add_latency(query, gst_util_uint64_scale_int_ceil(
                                         (guint64)(batch_size - 1) * GST_SECOND, seconds, frames));
    return TRUE;
}

/* Batches */

static spate_status begin_batch(GstSpateTensor *self, GstBuffer *frame, gint room,
                                spate_error *error)
{
    GstSpateStream *stream = self->parent.worker.device->stream;
    const gboolean is_on_device = stream && self->settings.device_pointer;
    if (stream != self->pool_stream || is_on_device != self->pool_is_on_device) {
        g_autoptr(GstAllocator) allocator = is_on_device ? gst_spate_device_allocator_new(stream)
                                            : stream     ? gst_spate_pinned_allocator_new(stream)
                                                         : NULL;
        SPATE_TRY(gst_spate_byte_pool_open(&self->pool, allocator, 0, error));
        self->pool_stream = stream, self->pool_is_on_device = is_on_device;
    }
    SPATE_TRY(gst_spate_byte_pool_acquire(
        &self->pool, spate_tensor_item_size(&self->settings.params) * (gsize)room, &self->batch,
        error));
    GST_BUFFER_PTS(self->batch) = GST_BUFFER_PTS(frame);
    self->fields = gst_custom_meta_get_structure(
        gst_buffer_add_custom_meta(self->batch, GST_SPATE_TENSOR_META));
    self->count = 0, self->room = room;
    return SPATE_OK;
}

/* Waits for the batch, since whoever takes it knows nothing of our stream. */
static GstFlowReturn end_batch(GstSpateTensor *self, GstBuffer **output)
{
    g_autoptr(GstBuffer) batch = g_steal_pointer(&self->batch);
    spate_error error;
    if (spate_context_wait(self->parent.worker.device->context, 0, &error) != SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return GST_FLOW_ERROR;
    }
    gst_buffer_set_size(batch,
                        (gssize)spate_tensor_item_size(&self->settings.params) * self->count);
    const GstFlowReturn flow = gst_spate_worker_finish_jobs(&self->parent.worker);
    *output = flow == GST_FLOW_OK ? g_steal_pointer(&batch) : NULL;
    return flow;
}

static void drop_batch(GstSpateTensor *self)
{
    if (self->batch && self->parent.worker.device)
        spate_context_wait(self->parent.worker.device->context, 0, NULL);
    gst_clear_buffer(&self->batch);
    gst_clear_buffer(&self->unfinished);
}

static void describe_item(GstSpateTensor *self, const GstBuffer *frame, spate_window at,
                          const GstVideoRegionOfInterestMeta *region, spate_tensor_mapping mapping)
{
    gchar name[24];
    g_snprintf(name, sizeof(name), "item-%d", self->count++);
    g_autoptr(GstStructure) item = gst_structure_new(
        "item", "pts", G_TYPE_UINT64, frame->pts, "x", G_TYPE_INT, at.x, "y", G_TYPE_INT, at.y,
        "width", G_TYPE_INT, at.width, "height", G_TYPE_INT, at.height, "offset-x", G_TYPE_DOUBLE,
        mapping.offset_x, "offset-y", G_TYPE_DOUBLE, mapping.offset_y, "scale-x", G_TYPE_DOUBLE,
        mapping.scale_x, "scale-y", G_TYPE_DOUBLE, mapping.scale_y, "id", G_TYPE_INT,
        region ? region->id : -1, "label", G_TYPE_STRING,
        region ? g_quark_to_string(region->roi_type) : NULL, NULL);
    gst_structure_set(self->fields, name, GST_TYPE_STRUCTURE, item, "count", G_TYPE_INT,
                      self->count, NULL);
}

/* What one frame adds to a batch. */
typedef struct Items {
    gint count;
    spate_tensor_item items[MAX_BATCH];
    const GstVideoRegionOfInterestMeta *regions[MAX_BATCH];
} Items;

static spate_status add_to_batch(GstSpateTensor *self, GstBuffer *frame, const Items *list,
                                 spate_error *error)
{
    const GstSpateDevice *device = self->parent.worker.device;
    g_auto(GstSpateBytes) bytes = {0};
    g_autofree spate_tensor_mapping *mappings = g_new(spate_tensor_mapping, (gsize)list->count);
    SPATE_TRY(gst_spate_bytes_map(&bytes, device, self->batch, GST_MAP_WRITE, error));
    guint8 *next =
        bytes.mapping.data + spate_tensor_item_size(&self->settings.params) * (gsize)self->count;
    SPATE_TRY(spate_tensor(device->context, list->items, list->count, next, bytes.memory,
                           &self->settings.params, mappings, error));

    for (gint i = 0; i < list->count; i++) {
        spate_window at = list->items[i].region;
        if (!list->regions[i])
            spate_tensor_crop(&self->settings.params, list->items[i].image, &at, NULL);
        describe_item(self, frame, at, list->regions[i], mappings[i]);
    }
    const gboolean is_on_device = bytes.memory == SPATE_MEMORY_DEVICE;
    gst_structure_set(
        self->fields, "device-pointer", G_TYPE_UINT64,
        (guint64)(is_on_device ? (guintptr)bytes.mapping.data : 0), "cuda-context", G_TYPE_UINT64,
        (guint64)(is_on_device ? (guintptr)device->context->params.cuda_context : 0), NULL);
    if (GST_BUFFER_PTS_IS_VALID(frame) && GST_BUFFER_DURATION_IS_VALID(frame) &&
        frame->pts >= self->batch->pts)
        self->batch->duration = frame->pts + frame->duration - self->batch->pts;
    return SPATE_OK;
}

/* Data flow */

/* An interlaced frame's time is that of its earlier field. */
static spate_tensor_item item_of(const GstSpateFrame *frame, spate_window region)
{
    const spate_tensor_field earlier =
        GST_VIDEO_FRAME_IS_TFF(&frame->video) ? SPATE_TENSOR_TOP_FIELD : SPATE_TENSOR_BOTTOM_FIELD;
    return (spate_tensor_item){&frame->view.image, region, frame->view.pixel_aspect,
                               frame->view.is_interlaced ? earlier : SPATE_TENSOR_PROGRESSIVE};
}

/* As many of the frame's next regions as a batch holds. */
static void list_regions(GstSpateTensor *self, const GstSpateFrame *frame, Items *list)
{
    const gsize fitting = G_MAXUINT / spate_tensor_item_size(&self->settings.params);
    const gint most =
        self->settings.batch_size ? self->settings.batch_size : (gint)MIN(fitting, MAX_BATCH);
    const GstVideoRegionOfInterestMeta *region = NULL;
    gpointer state = NULL;
    for (guint i = 0; (region = (gpointer)gst_buffer_iterate_meta_filtered(
                           frame->buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
         i++) {
        /* A detector's boxes may reach past the frame. A corner may even be negative, as an int. */
        const spate_window at = spate_tensor_clip((gint)region->x, (gint)region->y, region->w,
                                                  region->h, &frame->view.image);
        if (i < self->next_region || at.width == 0 || at.height == 0)
            continue;
        if (list->count == most) {
            self->unfinished = gst_buffer_ref(frame->buffer);
            self->next_region = i;
            return;
        }
        list->regions[list->count] = region;
        list->items[list->count++] = item_of(frame, at);
    }
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateTensor *self = GST_SPATE_TENSOR(transform);
    GstBuffer *frame = job->in[0].buffer;
    Items list;
    list.count = !self->settings.regions;
    list.items[0] = item_of(&job->in[0], (spate_window){0});
    list.regions[0] = NULL;
    if (self->settings.regions)
        list_regions(self, &job->in[0], &list);
    if (list.count == 0) {
        /* So that a sink can preroll. */
        if (GST_BUFFER_PTS_IS_VALID(frame))
            gst_pad_push_event(transform->parent.srcpad,
                               gst_event_new_gap(frame->pts, frame->duration));
        return SPATE_OK;
    }
    if (!self->batch)
        SPATE_TRY(begin_batch(
            self, frame, self->settings.regions ? list.count : MAX(self->settings.batch_size, 1),
            error));
    return add_to_batch(self, frame, &list, error);
}

static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateTensor *self = GST_SPATE_TENSOR(transform);
    if (!self->batch)
        take_settings(self);
    gst_clear_buffer(&self->unfinished);
    self->next_region = 0;
    return PARENT->submit_input_buffer(transform, discont, input);
}

/* The parent calls this again after each buffer that it gives. */
static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstSpateTensor *self = GST_SPATE_TENSOR(transform);
    if (self->unfinished)
        transform->queued_buf = g_steal_pointer(&self->unfinished);
    const GstFlowReturn flow = PARENT->generate_output(transform, output);
    if (flow != GST_FLOW_OK)
        drop_batch(self);
    return self->batch && self->count == self->room ? end_batch(self, output) : flow;
}

/* A batch does not outlast its segment or wait through a gap, so it may be short. */
static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstSpateTensor *self = GST_SPATE_TENSOR(transform);
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP)
        drop_batch(self);
    if ((type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT || type == GST_EVENT_SEGMENT_DONE ||
         type == GST_EVENT_GAP || type == GST_EVENT_STREAM_START) &&
        self->batch) {
        GstBuffer *output = NULL;
        const GstFlowReturn flow = end_batch(self, &output);
        self->parent.drain_flow = output ? gst_pad_push(transform->srcpad, output) : flow;
    }
    return PARENT->sink_event(transform, event);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateTensor *self = GST_SPATE_TENSOR(transform);
    drop_batch(self);
    gst_spate_byte_pool_clear(&self->pool);
    self->pool_stream = NULL;
    return PARENT->stop(transform);
}

static void gst_spate_tensor_class_init(GstSpateTensorClass *klass)
{
    static const gchar *no_tags[] = {NULL};
    gst_meta_register_custom(GST_SPATE_TENSOR_META, no_tags, NULL, NULL, NULL);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_class_set_schema(klass, &schema, FALSE);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_spate_video_caps(SPATE_ALL_FORMATS));
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_new_empty_simple(GST_SPATE_TENSOR_MEDIA));
    gst_element_class_set_static_metadata(
        element, "Tensor", "Filter/Converter/Video",
        "Batches of frames or of their regions, resized and normalised for a neural network",
        GST_SPATE_AUTHOR);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->query = answer;
    transform->submit_input_buffer = submit_input;
    transform->generate_output = generate_output;
    transform->sink_event = sink_event;
    transform->stop = stop;
    klass->parent_class.process = process;
}

static void gst_spate_tensor_init(GstSpateTensor *self)
{
}
