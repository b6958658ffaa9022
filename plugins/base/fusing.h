/* Filters that leave their work to the next one. Such a filter negotiates and takes its options as
 * usual, but pushes its input buffer on untouched. The last of a run then makes all their calls at
 * once. They share a streaming thread, so nothing here needs a lock. */
#ifndef GST_SPATE_FUSING_H
#define GST_SPATE_FUSING_H

#include "filter.h"

/* Before the filter starts on a buffer. If it returns TRUE, the buffer is to be pushed as it is. */
gboolean gst_spate_filter_defer(GstSpateFilter *self, GstBuffer *input);

/* For a filter that has a `deferred` one before it, and whose job is mapped. */
spate_status gst_spate_filter_run_fused(GstSpateFilter *self, GstSpateJob *job, spate_error *error);

#endif
