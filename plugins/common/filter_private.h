#ifndef GST_SPATE_FILTER_PRIVATE_H
#define GST_SPATE_FILTER_PRIVATE_H

#include "filter.h"

#define GST_SPATE_MAX_FRAME_DELAY 8

typedef struct GstSpateJob {
    GstSpateFrame in, out;
    const void *report;
    gboolean posts;
} GstSpateJob;

typedef struct GstSpateStillFile GstSpateStillFile;

typedef struct GstSpateStill {
    GstSpateStillFile *file;
    GstSpateStillFile *next; /* under the object lock */
    spate_image image;
} GstSpateStill;

typedef struct GstSpateFilterPrivate {
    GstSpateTransform *base;

    /* Under the object lock. */
    gint frame_delay;
    GstClockTime latency;
    GstVideoInfo stills_info; /* of the last frame; it has no finfo before the first */

    /* Under the stream lock. */
    spate_history *history;
    void *reports; /* one for each job */
    GstVideoFormat preferred_format;
    GstSpateStill *stills; /* for each option */
    guint stills_serial;
    void *call_params;
    GstVideoInfo in_info, out_info;
    guint auto_delay, delay;
    gboolean hold_nothing;
    GstFlowReturn drain_flow; /* of a drain that had no way to return it */
    GstSpateJob jobs[GST_SPATE_MAX_FRAME_DELAY + 1];
    guint first_job, job_count;
} GstSpateFilterPrivate;

GstSpateFilterPrivate *gst_spate_filter_private(gpointer filter);

/* filter_stills.c */

gboolean gst_spate_filter_accept_still(GstSpateTransform *transform, guint index,
                                       const gchar *path);
/* Reads those that need no caps. Posts an error if it fails. */
gboolean gst_spate_filter_read_stills(GstSpateFilter *self);
/* The frame's properties, with their stills, and in its colours. Posts an error and gives NULL if
 * it fails. */
const void *gst_spate_filter_call_params(GstSpateFilter *self);
/* The first frees what is on the device, and the second what was read. */
void gst_spate_filter_release_stills(GstSpateFilter *self);
void gst_spate_filter_forget_stills(GstSpateFilter *self);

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
