#ifndef GST_SPATE_FILTER_PRIVATE_H
#define GST_SPATE_FILTER_PRIVATE_H

#include "filter.h"

#define GST_SPATE_MAX_FRAME_DELAY 8

typedef struct GstSpateJob {
    GstSpateFrame in, out;
    const void *report;
    gboolean posts;
} GstSpateJob;

typedef struct GstSpateStill {
    gchar *path; /* the property, under the object lock */
    gchar *loaded_path;
    spate_image image;
} GstSpateStill;

typedef struct GstSpateFilterPrivate {
    /* Under the object lock. */
    spate_context_params settings;
    void *params;
    spate_error *refusals; /* for each option: why the last value given was not taken */
    gint frame_delay;
    gboolean post_messages;
    spate_backend active_backend; /* auto while stopped */
    GstObject *shared_cuda;
    GstClockTime latency;

    /* Under the stream lock. */
    GstSpateDevice *device;
    spate_context_params device_settings;
    spate_history *history;
    void *reports; /* one for each job */
    void *frame_params;
    gboolean params_were_good, params_are_bad;
    GstVideoFormat preferred_format;
    GstSpateStill *stills; /* for each option */
    guint option_count;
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
void gst_spate_filter_install_options(GstSpateFilterClass *klass);
/* Copies the properties to frame_params, or posts why they do not go together. */
gboolean gst_spate_filter_take_params(GstSpateFilter *self);

/* filter_stills.c. The first posts an error if it fails. */
gboolean gst_spate_filter_attach_stills(GstSpateFilter *self, void *params);
void gst_spate_filter_release_stills(GstSpateFilter *self);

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
