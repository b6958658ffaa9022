/* The element of an operation with several inputs, all video. Pad sink_N is input N. The first sets
 * the output's size, rate and length; a later one that ends keeps its last frame. */
#ifndef GST_SPATE_AGGREGATOR_H
#define GST_SPATE_AGGREGATOR_H

#include <gst/video/gstvideoaggregator.h>

#include "worker.h"

G_DECLARE_FINAL_TYPE(GstSpateAggregator, gst_spate_aggregator, GST_SPATE, AGGREGATOR,
                     GstVideoAggregator)

#endif
