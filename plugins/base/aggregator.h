/* The element of an operation with several inputs, all video. Pad sink_N is input N. Each frame of
 * the first gives one output, with its times, and each other input gives its frame of that time.
 * GstVideoAggregator would instead resample to a fixed rate, and map every input on the host. */
#ifndef GST_SPATE_AGGREGATOR_H
#define GST_SPATE_AGGREGATOR_H

#include <gst/base/gstaggregator.h>

#include "worker.h"

G_DECLARE_FINAL_TYPE(GstSpateAggregator, gst_spate_aggregator, GST_SPATE, AGGREGATOR, GstAggregator)

void gst_spate_aggregator_add_pads(GstElementClass *klass, const spate_op *op);

/* In the class_init of any aggregator that has a worker. */
void gst_spate_aggregator_use_pools(GstAggregatorClass *klass);

#endif
