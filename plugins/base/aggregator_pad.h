/* An input of an aggregator, and the frame that it shows. Its fields belong to the output's thread.
 */
#ifndef GST_SPATE_AGGREGATOR_PAD_H
#define GST_SPATE_AGGREGATOR_PAD_H

#include <gst/base/gstaggregator.h>

#include "frame.h"

G_DECLARE_FINAL_TYPE(GstSpateAggregatorPad, gst_spate_aggregator_pad, GST_SPATE, AGGREGATOR_PAD,
                     GstAggregatorPad)

struct _GstSpateAggregatorPad {
    GstAggregatorPad parent;
    GstCaps *caps;       /* of the next buffer */
    GstSpateMedia media; /* what they say */
    GstBuffer *shown;    /* or NULL */
    GstSpateMedia shown_media;
};

/* Returns whether they are understood. */
gboolean gst_spate_aggregator_pad_set_caps(GstSpateAggregatorPad *self, GstCaps *caps);

/* The running time of the buffer's start, or of its middle. */
GstClockTime gst_spate_aggregator_pad_time(GstSpateAggregatorPad *self, const GstBuffer *buffer,
                                           gboolean of_middle);

/* Shows the next buffer, unless that is a gap. */
void gst_spate_aggregator_pad_step(GstSpateAggregatorPad *self);

/* Shows the last frame that starts by this running time, or just the next if either has no time.
 * Returns FALSE if a later one might yet come. */
gboolean gst_spate_aggregator_pad_advance(GstSpateAggregatorPad *self, GstClockTime time);

#endif
