#ifndef GST_SPATE_FILTER_PRIVATE_H
#define GST_SPATE_FILTER_PRIVATE_H

#include "filter.h"

#define GST_SPATE_MAX_FRAME_DELAY 8

typedef struct GstSpateJob {
    GstSpateFrame in, out;
} GstSpateJob;

typedef struct GstSpateFilterPrivate {
    /* Under the object lock. */
    spate_context_params settings;
    void *params;
    gint frame_delay;
    spate_backend active_backend; /* auto while stopped */
    GstObject *shared_cuda;
    GstClockTime latency;

    /* Under the stream lock. */
    GstSpateDevice *device;
    spate_context_params device_settings;
    void *frame_params;
    GstVideoInfo in_info, out_info;
    guint auto_delay, delay;
    gboolean hold_nothing;
    GstFlowReturn drain_flow; /* of a drain that had no way to return it */
    GstSpateJob jobs[GST_SPATE_MAX_FRAME_DELAY + 1];
    guint first_job, job_count;
} GstSpateFilterPrivate;

GstSpateFilterPrivate *gst_spate_filter_private(gpointer filter);

/* filter_properties.c */
void gst_spate_filter_install_properties(GObjectClass *klass);
void gst_spate_filter_install_options(GObjectClass *klass, const spate_schema *schema);

/* filter_queue.c: the frames in flight. */

/* Takes the buffer and starts work on it. */
GstFlowReturn gst_spate_filter_start_job(GstSpateFilter *self, GstBuffer *input);
/* Waits for the oldest frame. */
GstFlowReturn gst_spate_filter_finish_job(GstSpateFilter *self, GstBuffer **output);
/* Pushes every frame, and leaves a failure in drain_flow. */
void gst_spate_filter_drain(GstSpateFilter *self);
void gst_spate_filter_discard(GstSpateFilter *self);
/* Brings the delay and the reported latency in line with the caps and the property. */
void gst_spate_filter_update_delay(GstSpateFilter *self);

#endif
