/* spatechromakey is a filter with two request pads: `background` takes a video to lay the subject
 * over, and `matte` gives the matte beside the result. */
#include <spate/convert.h>
#include <spate/key.h>

#include "base/element.h"
#include "elements.h"
#include "ops/run.h"
#include "pixel/image.h"

struct _GstSpateChromakey {
    GstSpateSideFilter parent;
    GstPad *matte; /* under the object lock */

    /* Under the stream lock. */
    const GstBuffer *input; /* the one in hand */
    spate_image fitted;     /* the background, if it must be scaled or converted */
    GstSpateDevice *fitted_device;
    GstSpateBytePool mattes;
    GstVideoInfo matte_source; /* the input that the matte's caps were made for */
    GstSpateMedia matte_media;
};

G_DEFINE_TYPE(GstSpateChromakey, gst_spate_chromakey, GST_SPATE_TYPE_SIDE_FILTER)

#define PARENT(type) ((type *)gst_spate_chromakey_parent_class)

/* The background */

static void release_fitted(GstSpateChromakey *self)
{
    if (!self->fitted_device)
        return;
    spate_context_wait(self->fitted_device->context, 0, NULL);
    spate_image_free(self->fitted_device->context, &self->fitted);
    g_clear_pointer(&self->fitted_device, gst_spate_device_unref);
}

static gboolean is_like(const spate_image *a, const spate_image *b)
{
    return a->width == b->width && a->height == b->height && a->transfer == b->transfer &&
           spate_image_primaries(a) == spate_image_primaries(b);
}

static spate_status reserve_fitted(GstSpateChromakey *self, const spate_image *like,
                                   spate_error *error)
{
    GstSpateDevice *device = GST_SPATE_TRANSFORM(self)->worker.device;
    if (self->fitted_device == device && self->fitted.format == like->format &&
        is_like(&self->fitted, like)) {
        self->fitted.range = like->range;
        self->fitted.matrix = like->matrix;
        return SPATE_OK;
    }
    release_fitted(self);
    self->fitted = *like;
    self->fitted.memory = device->stream ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    SPATE_TRY(spate_image_alloc(device->context, &self->fitted, error));
    self->fitted_device = gst_spate_device_ref(device);
    return SPATE_OK;
}

/* Makes the call's second input cover its first, in the same colours. */
static spate_status fit_background(GstSpateChromakey *self, spate_call *call, spate_error *error)
{
    const spate_view *frame = &call->in[0], *given = &call->in[1];
    if (is_like(&given->image, &frame->image) &&
        spate_view_aspect(given) == spate_view_aspect(frame))
        return SPATE_OK;
    /* Its own format is the quickest to scale, but may be too shallow for other colours. */
    spate_image like = given->image;
    if (like.transfer != frame->image.transfer ||
        spate_image_primaries(&like) != spate_image_primaries(&frame->image))
        like = frame->image;
    like.matrix = spate_image_matrix(&like);
    like.primaries = spate_image_primaries(&frame->image);
    like.width = frame->width;
    like.height = frame->height;
    SPATE_TRY(reserve_fitted(self, &like, error));

    spate_convert_params params = spate_convert_defaults();
    params.mode = SPATE_RESIZE_FILL;
    spate_call scaling = {
        call->context, NULL, &params, {*given}, spate_view_of_image(&self->fitted)};
    scaling.out.pixel_aspect = frame->pixel_aspect;
    call->in[1] = scaling.out;
    return spate_op_run(gst_spate_find_op("convert"), &scaling, error);
}

/* The matte */

/* A reference, or NULL. */
static GstPad *matte_pad(gpointer element)
{
    GST_OBJECT_LOCK(element);
    GstPad *pad = GST_SPATE_CHROMAKEY(element)->matte;
    if (pad)
        gst_object_ref(pad);
    GST_OBJECT_UNLOCK(element);
    return pad;
}

static void push_matte_caps(GstSpateChromakey *self, GstPad *pad, const GstVideoInfo *source)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info,
                              GST_VIDEO_INFO_COMP_DEPTH(source, 0) > 8 ? GST_VIDEO_FORMAT_GRAY16_LE
                                                                       : GST_VIDEO_FORMAT_GRAY8,
                              (guint)source->width, (guint)source->height);
    info.interlace_mode = source->interlace_mode;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_INFO_FIELD_ORDER(source);
    info.fps_n = source->fps_n, info.fps_d = source->fps_d;
    info.par_n = source->par_n, info.par_d = source->par_d;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    gst_spate_media_from_caps(&self->matte_media, caps);
    self->matte_source = *source;
    gst_pad_push_event(pad, gst_event_new_caps(caps));
}

/* Sends whatever must come before a buffer or the end, since the pad may be new. */
static void open_matte_stream(GstSpateChromakey *self, GstPad *pad)
{
    const GstSpateTransform *transform = GST_SPATE_TRANSFORM(self);
    g_autoptr(GstEvent) start = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
    if (!start) {
        g_autofree gchar *input = gst_pad_get_stream_id(transform->parent.sinkpad);
        g_autofree gchar *id = g_strconcat(input ? input : "", "/matte", NULL);
        gst_pad_push_event(pad, gst_event_new_stream_start(id));
    }
    if (transform->in.is_video &&
        (!gst_pad_has_current_caps(pad) ||
         !gst_video_info_is_equal(&self->matte_source, &transform->in.video)))
        push_matte_caps(self, pad, &transform->in.video);
    g_autoptr(GstEvent) sent = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    g_autoptr(GstEvent) segment =
        gst_pad_get_sticky_event(transform->parent.sinkpad, GST_EVENT_SEGMENT, 0);
    if (segment && segment != sent)
        gst_pad_push_event(pad, g_steal_pointer(&segment));
}

static spate_status draw_matte(GstSpateChromakey *self, const spate_call *keyed, GstBuffer *buffer,
                               spate_error *error)
{
    const GstSpateWorker *worker = &GST_SPATE_TRANSFORM(self)->worker;
    g_auto(GstSpateFrame) frame = {0};
    SPATE_TRY(gst_spate_frame_map(&frame, worker->device, &self->matte_media, buffer, GST_MAP_WRITE,
                                  error));
    spate_key_params params = *(const spate_key_params *)keyed->params;
    params.view = SPATE_KEY_VIEW_MATTE;
    params.reuse_estimate = 1;
    const spate_call call = {keyed->context, keyed->history, &params, {keyed->in[0]}, frame.view};
    SPATE_TRY(spate_op_run(worker->op, &call, error));
    return spate_context_wait(keyed->context, 0, error);
}

static spate_status push_matte(GstSpateChromakey *self, GstPad *pad, const GstBuffer *input,
                               const spate_call *keyed, spate_error *error)
{
    open_matte_stream(self, pad);
    const gsize size = self->matte_media.video.size;
    g_autoptr(GstBuffer) buffer = NULL;
    if (self->mattes.size != size)
        SPATE_TRY(gst_spate_byte_pool_open(&self->mattes, NULL, size, error));
    SPATE_TRY(gst_spate_byte_pool_acquire(&self->mattes, size, &buffer, error));
    gst_buffer_copy_into(buffer, (GstBuffer *)input,
                         GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    SPATE_TRY(draw_matte(self, keyed, buffer, error));
    /* The result goes on even if the matte's branch has ended or is not linked. */
    const GstFlowReturn flow = gst_pad_push(pad, g_steal_pointer(&buffer));
    SPATE_REQUIRE(flow != GST_FLOW_NOT_NEGOTIATED, error,
                  "the matte is %s, which what follows it does not take; put videoconvert there",
                  GST_VIDEO_INFO_NAME(&self->matte_media.video));
    SPATE_REQUIRE(flow > GST_FLOW_NOT_NEGOTIATED, error, "what follows the matte has failed");
    return SPATE_OK;
}

/* Seeks and the like come through the result's pad, and must not go upstream twice. */
static gboolean ignore_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

static gboolean answer_matte_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    return GST_QUERY_TYPE(query) == GST_QUERY_CAPS || GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS
               ? gst_pad_query_default(pad, parent, query)
               : gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(parent), query);
}

/* The element */

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GST_SPATE_CHROMAKEY(transform)->input = job->in[0].buffer;
    return PARENT(GstSpateTransformClass)->process(transform, job, error);
}

static spate_status run(GstSpateFilter *filter, const spate_call *given, spate_error *error)
{
    GstSpateChromakey *self = GST_SPATE_CHROMAKEY(filter);
    spate_call call = *given;
    if (call.in[1].kind == SPATE_PICTURE)
        SPATE_TRY(fit_background(self, &call, error));
    SPATE_TRY(PARENT(GstSpateFilterClass)->run(filter, &call, error));
    g_autoptr(GstPad) pad = matte_pad(self);
    return pad ? push_matte(self, pad, self->input, given, error) : SPATE_OK;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    g_autoptr(GstPad) pad = matte_pad(transform);
    const GstEventType type = GST_EVENT_TYPE(event);
    const gboolean is_flush = type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP;
    if (pad && (is_flush || type == GST_EVENT_EOS || type == GST_EVENT_GAP ||
                type == GST_EVENT_SEGMENT_DONE)) {
        if (!is_flush)
            open_matte_stream(GST_SPATE_CHROMAKEY(transform), pad);
        gst_pad_push_event(pad, gst_event_ref(event));
    }
    return PARENT(GstBaseTransformClass)->sink_event(transform, event);
}

static GstPad *request_pad(GstElement *element, GstPadTemplate *template, const gchar *name,
                           const GstCaps *caps)
{
    GstSpateChromakey *self = GST_SPATE_CHROMAKEY(element);
    if (template->direction == GST_PAD_SINK)
        return PARENT(GstElementClass)->request_new_pad(element, template, name, caps);
    GST_OBJECT_LOCK(self);
    GstPad *pad = self->matte ? NULL : gst_pad_new_from_template(template, "matte");
    if (pad) {
        gst_pad_use_fixed_caps(pad);
        gst_pad_set_event_function(pad, ignore_event);
        gst_pad_set_query_function(pad, answer_matte_query);
        self->matte = pad;
    }
    GST_OBJECT_UNLOCK(self);
    if (pad)
        gst_element_add_pad(element, pad);
    return pad;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    if (GST_PAD_IS_SINK(pad)) {
        PARENT(GstElementClass)->release_pad(element, pad);
        return;
    }
    GST_OBJECT_LOCK(element);
    GST_SPATE_CHROMAKEY(element)->matte = NULL;
    GST_OBJECT_UNLOCK(element);
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateChromakey *self = GST_SPATE_CHROMAKEY(transform);
    release_fitted(self);
    gst_spate_byte_pool_clear(&self->mattes);
    return PARENT(GstBaseTransformClass)->stop(transform);
}

static void gst_spate_chromakey_class_init(GstSpateChromakeyClass *klass)
{
    gst_spate_side_filter_describe(klass, "key", "background");
    klass->parent_class.sides[0] = (GstSpateSide){"background", "background-image"};

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    g_autoptr(GstCaps) grey = gst_caps_from_string(GST_VIDEO_CAPS_MAKE("{GRAY8,GRAY16_LE}"));
    GST_MINI_OBJECT_FLAG_SET(grey, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("matte", GST_PAD_SRC, GST_PAD_REQUEST, grey));
    element->request_new_pad = request_pad;
    element->release_pad = release_pad;
    GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    ((GstSpateTransformClass *)klass)->process = process;
    ((GstSpateFilterClass *)klass)->run = run;
}

static void gst_spate_chromakey_init(GstSpateChromakey *self)
{
}
