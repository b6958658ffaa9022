#include "side_filter.h"

#include "caps.h"
#include "element.h"
#include "ops/run.h"

enum {
    SIDES = GST_SPATE_MAX_SIDES,
};

G_DEFINE_ABSTRACT_TYPE(GstSpateSideFilter, gst_spate_side_filter, GST_SPATE_TYPE_FILTER)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_side_filter_parent_class)
#define SIDE_FILTER(object) ((GstSpateSideFilter *)(object))

static const GstSpateSide *names_of(gpointer element, int side)
{
    return &((GstSpateSideFilterClass *)G_OBJECT_GET_CLASS(element))->sides[side];
}

static const spate_option *option_of(gpointer element, int side)
{
    return spate_schema_find(gst_spate_worker_of(element)->schema, names_of(element, side)->option);
}

/* A reference, or NULL. */
static GstSpateSidePad *side_of(gpointer element, int side)
{
    GST_OBJECT_LOCK(element);
    GstSpateSidePad *pad = SIDE_FILTER(element)->sides[side];
    if (pad)
        gst_object_ref(pad);
    GST_OBJECT_UNLOCK(element);
    return pad;
}

/* Data flow */

static spate_status map_side(GstSpateTransform *transform, GstSpateJob *job, int side,
                             spate_error *error)
{
    g_autoptr(GstSpateSidePad) pad = side_of(transform, side);
    g_autoptr(GstBuffer) buffer = NULL;
    GstSpateMedia media;
    if (!pad)
        return SPATE_OK;
    if (!gst_spate_side_pad_take(pad, &transform->parent.segment, job->in[0].buffer, &buffer,
                                 &media)) {
        /* If it is only the pad that is gone, the stream goes on without this frame. */
        g_autoptr(GstSpateSidePad) now = side_of(transform, side);
        transform->output_flow = now == pad ? GST_FLOW_FLUSHING : GST_BASE_TRANSFORM_FLOW_DROPPED;
        return SPATE_ERROR_CANCELLED;
    }
    SPATE_REQUIRE(buffer, error, "%s ended with no frame", names_of(transform, side)->pad);
    return gst_spate_frame_map(&job->in[side + 1], transform->worker.device, &media, buffer,
                               GST_MAP_READ, error);
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    for (int side = 0; side < SIDES; side++)
        SPATE_TRY(map_side(transform, job, side, error));
    return ((GstSpateTransformClass *)PARENT)->process(transform, job, error);
}

static spate_status run(GstSpateFilter *filter, const spate_call *given, spate_error *error)
{
    spate_any_params params = *(const spate_any_params *)given->params;
    spate_call call = *given;
    call.params = &params;
    for (int side = 0; side < SIDES; side++) {
        const spate_view *view = &given->in[side + 1];
        if (view->kind != SPATE_PICTURE)
            continue;
        SPATE_REQUIRE(view->image.transfer == given->in[0].image.transfer, error,
                      "%s and the first input are not both SDR, both PQ or both HLG",
                      names_of(filter, side)->option);
        *spate_option_image(option_of(filter, side), &params) = &view->image;
    }
    return spate_op_run(filter->parent.worker.op, &call, error);
}

/* Events */

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    for (int side = 0; side < SIDES; side++) {
        g_autoptr(GstSpateSidePad) pad = side_of(transform, side);
        if (pad)
            gst_spate_side_pad_follow(pad, event);
    }
    return PARENT->sink_event(transform, event);
}

static gboolean src_event(GstBaseTransform *transform, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return PARENT->src_event(transform, event);
    g_autoptr(GstEvent) seek = gst_event_ref(event);
    GstSeekFlags flags = 0;
    gst_event_parse_seek(seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
    GstSpateSidePad *pads[SIDES];
    for (int side = 0; side < SIDES; side++)
        if ((pads[side] = side_of(transform, side)) && flags & GST_SEEK_FLAG_FLUSH)
            gst_spate_side_pad_begin_seek(pads[side]);
    const gboolean seeks = PARENT->src_event(transform, event);
    for (int side = 0; side < SIDES; side++) {
        if (pads[side] && flags & GST_SEEK_FLAG_FLUSH)
            gst_spate_side_pad_end_seek(pads[side], seeks ? seek : NULL);
        else if (pads[side] && seeks)
            gst_pad_push_event(GST_PAD(pads[side]), gst_event_ref(seek));
        gst_clear_object(&pads[side]);
    }
    return seeks;
}

/* Pads and states */

/* Under the object lock. The options are checked before any frame is known, so a pad's picture is
 * marked as set. */
static void set_side(GstSpateSideFilter *self, int side, GstSpateSidePad *pad)
{
    static const spate_image from_pad;
    GstSpateWorker *worker = &self->parent.parent.worker;
    const spate_option *option = option_of(self, side);
    self->sides[side] = pad;
    if (!worker->options[option - worker->schema->options].path)
        *spate_option_image(option, &worker->params) = pad ? &from_pad : NULL;
}

static GstPad *request_pad(GstElement *element, GstPadTemplate *template, const gchar *wanted,
                           const GstCaps *caps)
{
    GstSpateSideFilter *self = SIDE_FILTER(element);
    GstPad *pad = NULL;
    GST_OBJECT_LOCK(self);
    for (int side = 0; side < SIDES && !pad; side++) {
        const gchar *name = names_of(self, side)->pad;
        if (!name || self->sides[side] ||
            (wanted && !strchr(wanted, '%') && strcmp(wanted, name) != 0))
            continue;
        pad = gst_pad_new_from_template(template, name);
        gst_spate_side_pad_set_device(GST_SPATE_SIDE_PAD(pad), self->device);
        set_side(self, side, GST_SPATE_SIDE_PAD(pad));
    }
    GST_OBJECT_UNLOCK(self);
    if (pad)
        gst_element_add_pad(element, pad);
    return pad;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    GstSpateSideFilter *self = SIDE_FILTER(element);
    GST_OBJECT_LOCK(self);
    set_side(self, pad == GST_PAD(self->sides[1]), NULL);
    GST_OBJECT_UNLOCK(self);
    gst_spate_side_pad_set_device(GST_SPATE_SIDE_PAD(pad), NULL);
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
}

static void share_device(GstSpateSideFilter *self, GstSpateDevice *device)
{
    GST_OBJECT_LOCK(self);
    g_clear_pointer(&self->device, gst_spate_device_unref);
    self->device = device ? gst_spate_device_ref(device) : NULL;
    GST_OBJECT_UNLOCK(self);
    for (int side = 0; side < SIDES; side++) {
        g_autoptr(GstSpateSidePad) pad = side_of(self, side);
        if (pad)
            gst_spate_side_pad_set_device(pad, device);
    }
}

static gboolean start(GstBaseTransform *transform)
{
    const gboolean has_started = PARENT->start(transform);
    share_device(SIDE_FILTER(transform), GST_SPATE_TRANSFORM(transform)->worker.device);
    return has_started;
}

/* Stopping waits for the stream's thread, which may be waiting for a pad. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        share_device(SIDE_FILTER(element), NULL);
    return GST_ELEMENT_CLASS(PARENT)->change_state(element, change);
}

void gst_spate_side_filter_describe(gpointer klass, const gchar *op_name, const gchar *pad_template)
{
    g_autoptr(GstCaps) caps = gst_spate_video_caps(SPATE_ALL_FORMATS);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    /* A link that names no pad requests one only from the first template that suits it. */
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(pad_template, GST_PAD_SINK, GST_PAD_REQUEST, caps,
                                               gst_spate_side_pad_get_type()));
    gst_spate_class_describe(klass, gst_spate_find_op(op_name));
}

static void gst_spate_side_filter_class_init(GstSpateSideFilterClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    element->request_new_pad = request_pad;
    element->release_pad = release_pad;
    element->change_state = change_state;

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->start = start;
    transform->sink_event = sink_event;
    transform->src_event = src_event;
    klass->parent_class.parent_class.process = process;
    klass->parent_class.run = run;
}

static void gst_spate_side_filter_init(GstSpateSideFilter *self)
{
}
