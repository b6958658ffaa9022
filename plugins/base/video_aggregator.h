/* The base class of an element that makes video at a steady rate from any number of inputs, which
 * may stall or end. GstVideoAggregator chooses the frames, and this maps them where they are. */
#ifndef GST_SPATE_VIDEO_AGGREGATOR_H
#define GST_SPATE_VIDEO_AGGREGATOR_H

#include <gst/video/gstvideoaggregator.h>

#include "worker.h"

typedef struct GstSpateVideoAggregator {
    GstVideoAggregator parent;
    GstSpateWorker worker;
} GstSpateVideoAggregator;

typedef struct GstSpateVideoAggregatorClass {
    GstVideoAggregatorClass parent_class;

    /* Maps the inputs into the job, and queues the work for job->out. */
    spate_status (*process)(GstSpateVideoAggregator *self, GstSpateJob *job, const void *params,
                            spate_error *error);
} GstSpateVideoAggregatorClass;

GST_SPATE_API GType gst_spate_video_aggregator_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateVideoAggregator, gst_object_unref)
#define GST_SPATE_VIDEO_AGGREGATOR(object) ((GstSpateVideoAggregator *)(object))

/* In the class_init of the element, and in that of its sink pads. */
GST_SPATE_API void gst_spate_video_aggregator_add_pads(GstElementClass *klass, GType sink_pad);
GST_SPATE_API void gst_spate_video_aggregator_leave_unmapped(GstVideoAggregatorPadClass *klass);

#endif
