#include "side_pad.h"

#include "allocation.h"
#include "caps.h"

typedef struct timed_frame {
    GstBuffer *buffer; /* empty for a gap */
    GstSpateMedia media;
    GstClockTime start, middle; /* running times */
} timed_frame;

struct _GstSpateSidePad {
    GstPad parent;
    /* Under the stream lock. */
    GstSegment segment;
    GstSpateMedia media;

    GMutex lock; /* of the rest */
    GCond changed;
    GstSpateDevice *device;
    GstBuffer *shown;
    GstSpateMedia shown_media;
    timed_frame next;
    gboolean is_live, is_flushing, has_ended, awaits_flush;
    gboolean first_is_flushing, first_has_ended;
};

G_DEFINE_TYPE(GstSpateSidePad, gst_spate_side_pad, GST_TYPE_PAD)

static void unlock_changed(GstSpateSidePad *self)
{
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
}

static void set_flag(GstSpateSidePad *self, gboolean *flag, gboolean value)
{
    g_mutex_lock(&self->lock);
    *flag = value;
    unlock_changed(self);
}

static void reset(GstSpateSidePad *self, gboolean is_flushing)
{
    g_mutex_lock(&self->lock);
    gst_clear_buffer(&self->shown);
    gst_clear_buffer(&self->next.buffer);
    self->is_flushing = is_flushing;
    self->has_ended = self->awaits_flush = FALSE;
    unlock_changed(self);
}

static void show_next(GstSpateSidePad *self)
{
    if (gst_buffer_get_size(self->next.buffer) > 0) {
        gst_buffer_replace(&self->shown, self->next.buffer);
        self->shown_media = self->next.media;
    }
    gst_clear_buffer(&self->next.buffer);
    g_cond_broadcast(&self->changed);
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstSpateSidePad *self = GST_SPATE_SIDE_PAD(pad);
    g_mutex_lock(&self->lock);
    if (self->next.buffer && self->is_live)
        show_next(self);
    while (self->next.buffer && !self->is_flushing && !self->first_has_ended)
        g_cond_wait(&self->changed, &self->lock);
    const GstFlowReturn flow = self->is_flushing       ? GST_FLOW_FLUSHING
                               : self->first_has_ended ? GST_FLOW_EOS
                               : self->media.is_video  ? GST_FLOW_OK
                                                       : GST_FLOW_NOT_NEGOTIATED;
    if (flow == GST_FLOW_OK)
        self->next = (timed_frame){gst_buffer_ref(buffer), self->media,
                                   gst_spate_running_time(&self->segment, buffer, FALSE),
                                   gst_spate_running_time(&self->segment, buffer, TRUE)};
    unlock_changed(self);
    gst_buffer_unref(buffer);
    return flow;
}

static gboolean set_caps(GstSpateSidePad *self, GstEvent *event)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean is_live = FALSE;
    if (gst_pad_peer_query(&self->parent, query))
        gst_query_parse_latency(query, &is_live, NULL, NULL);
    set_flag(self, &self->is_live, is_live);
    GstCaps *caps = NULL;
    gst_event_parse_caps(event, &caps);
    return gst_spate_media_from_caps(&self->media, caps);
}

/* None goes downstream, where the stream is that of the filter's own input. */
static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *given)
{
    GstSpateSidePad *self = GST_SPATE_SIDE_PAD(pad);
    g_autoptr(GstEvent) event = given;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
    case GST_EVENT_FLUSH_STOP:
        reset(self, GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START);
        break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_EOS:
        set_flag(self, &self->has_ended, GST_EVENT_TYPE(event) == GST_EVENT_EOS);
        break;
    case GST_EVENT_CAPS:
        return set_caps(self, event);
    case GST_EVENT_SEGMENT:
        gst_event_copy_segment(event, &self->segment);
        break;
    case GST_EVENT_GAP: {
        GstBuffer *gap = gst_buffer_new();
        gst_event_parse_gap(event, &gap->pts, &gap->duration);
        chain(pad, parent, gap);
        break;
    }
    default:
        break;
    }
    return TRUE;
}

static GstCaps *prefer_first_size(GstElement *filter, GstCaps *caps)
{
    return gst_spate_caps_prefer_size(caps, GST_BASE_TRANSFORM_SINK_PAD(filter));
}

/* Besides those in flight, it holds the frame that it shows and the next. */
static gboolean propose_allocation(GstSpateSidePad *self, GstQuery *query)
{
    g_mutex_lock(&self->lock);
    const gboolean proposes =
        self->device && gst_spate_propose_pool(self->device, query, GST_SPATE_OVERLAP + 2);
    g_mutex_unlock(&self->lock);
    return proposes;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    const GstSpateWorker *worker = gst_spate_worker_of(parent);
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        return propose_allocation(GST_SPATE_SIDE_PAD(pad), query);
    return gst_spate_worker_answer(worker, query) ||
           gst_spate_answer_caps(worker, pad, query, prefer_first_size);
}

static gboolean activate(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean is_active)
{
    reset(GST_SPATE_SIDE_PAD(pad), !is_active);
    return mode == GST_PAD_MODE_PUSH;
}

void gst_spate_side_pad_set_device(GstSpateSidePad *self, GstSpateDevice *device)
{
    g_mutex_lock(&self->lock);
    g_clear_pointer(&self->device, gst_spate_device_unref);
    self->device = device ? gst_spate_device_ref(device) : NULL;
    self->first_is_flushing = self->first_has_ended = FALSE;
    unlock_changed(self);
}

void gst_spate_side_pad_follow(GstSpateSidePad *self, const GstEvent *event)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        set_flag(self, &self->first_is_flushing, type == GST_EVENT_FLUSH_START);
    if (type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START)
        set_flag(self, &self->first_has_ended, type == GST_EVENT_EOS);
}

void gst_spate_side_pad_begin_seek(GstSpateSidePad *self)
{
    set_flag(self, &self->awaits_flush, TRUE);
}

void gst_spate_side_pad_end_seek(GstSpateSidePad *self, GstEvent *seek)
{
    g_mutex_lock(&self->lock);
    /* An input with the same source has had its flush already. */
    const gboolean awaits_flush = self->awaits_flush;
    g_mutex_unlock(&self->lock);
    if (awaits_flush && !(seek && gst_pad_push_event(&self->parent, gst_event_ref(seek))))
        set_flag(self, &self->awaits_flush, FALSE);
}

/* Shows the next frame if it is due. Returns whether the one that is shown then suits the time. */
static gboolean step(GstSpateSidePad *self, GstClockTime time)
{
    const timed_frame next = self->next;
    if (self->awaits_flush)
        return FALSE;
    if (!next.buffer)
        return self->has_ended || (self->is_live && self->shown);
    const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(next.start) && GST_CLOCK_TIME_IS_VALID(time);
    if (is_timed && next.start > time && self->shown)
        return TRUE;

    show_next(self);
    return self->has_ended || (self->shown && (!is_timed || next.middle >= time || self->is_live));
}

gboolean gst_spate_side_pad_take(GstSpateSidePad *self, const GstSegment *segment,
                                 const GstBuffer *first, GstBuffer **frame, GstSpateMedia *media)
{
    const GstClockTime time = gst_spate_running_time(segment, first, TRUE);
    g_mutex_lock(&self->lock);
    while (self->device && !self->first_is_flushing && !step(self, time))
        g_cond_wait(&self->changed, &self->lock);
    const gboolean goes_on = self->device && !self->first_is_flushing;
    gst_buffer_replace(frame, self->shown);
    *media = self->shown_media;
    g_mutex_unlock(&self->lock);
    return goes_on;
}

static void constructed(GObject *object)
{
    G_OBJECT_CLASS(gst_spate_side_pad_parent_class)->constructed(object);
    gst_pad_set_chain_function(GST_PAD(object), chain);
    gst_pad_set_event_function(GST_PAD(object), on_event);
    gst_pad_set_query_function(GST_PAD(object), on_query);
    gst_pad_set_activatemode_function(GST_PAD(object), activate);
}

static void finalize(GObject *object)
{
    GstSpateSidePad *self = GST_SPATE_SIDE_PAD(object);
    gst_spate_side_pad_set_device(self, NULL);
    reset(self, TRUE);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    G_OBJECT_CLASS(gst_spate_side_pad_parent_class)->finalize(object);
}

static void gst_spate_side_pad_class_init(GstSpateSidePadClass *klass)
{
    G_OBJECT_CLASS(klass)->constructed = constructed;
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gst_spate_side_pad_init(GstSpateSidePad *self)
{
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    gst_segment_init(&self->segment, GST_FORMAT_UNDEFINED);
}
