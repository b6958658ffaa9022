#include "aggregator_pad.h"

G_DEFINE_TYPE(GstSpateAggregatorPad, gst_spate_aggregator_pad, GST_TYPE_AGGREGATOR_PAD)

gboolean gst_spate_aggregator_pad_set_caps(GstSpateAggregatorPad *self, GstCaps *caps)
{
    const gboolean is_understood = gst_spate_media_from_caps(&self->media, caps);
    gst_caps_replace(&self->caps, is_understood ? caps : NULL);
    return is_understood;
}

GstClockTime gst_spate_aggregator_pad_time(GstSpateAggregatorPad *self, const GstBuffer *buffer,
                                           gboolean of_middle)
{
    GST_OBJECT_LOCK(self);
    const GstSegment segment = self->parent.segment;
    GST_OBJECT_UNLOCK(self);
    return gst_spate_running_time(&segment, buffer, of_middle);
}

void gst_spate_aggregator_pad_step(GstSpateAggregatorPad *self)
{
    g_autoptr(GstBuffer) next = gst_aggregator_pad_pop_buffer(&self->parent);
    if (!next || gst_buffer_get_size(next) == 0 || !self->caps)
        return;
    gst_buffer_replace(&self->shown, next);
    self->shown_media = self->media;
}

gboolean gst_spate_aggregator_pad_advance(GstSpateAggregatorPad *self, GstClockTime time)
{
    for (;;) {
        g_autoptr(GstBuffer) next = gst_aggregator_pad_peek_buffer(&self->parent);
        if (!next)
            return gst_aggregator_pad_is_eos(&self->parent);
        const GstClockTime start = gst_spate_aggregator_pad_time(self, next, FALSE);
        const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(start) && GST_CLOCK_TIME_IS_VALID(time);
        if (is_timed && start > time)
            return TRUE;
        gst_spate_aggregator_pad_step(self);
        if (!is_timed || gst_spate_aggregator_pad_time(self, next, TRUE) >= time)
            return TRUE;
    }
}

static GstFlowReturn flush(GstAggregatorPad *pad, GstAggregator *aggregator)
{
    gst_clear_buffer(&GST_SPATE_AGGREGATOR_PAD(pad)->shown);
    return GST_FLOW_OK;
}

static void finalize(GObject *object)
{
    gst_clear_buffer(&GST_SPATE_AGGREGATOR_PAD(object)->shown);
    gst_clear_caps(&GST_SPATE_AGGREGATOR_PAD(object)->caps);
    G_OBJECT_CLASS(gst_spate_aggregator_pad_parent_class)->finalize(object);
}

static void gst_spate_aggregator_pad_class_init(GstSpateAggregatorPadClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    klass->parent_class.flush = flush;
}

static void gst_spate_aggregator_pad_init(GstSpateAggregatorPad *self)
{
}
