/* Finds samples that a socket dropped, from the lead of the timestamps over the sample count. A
 * delay also raises the lead, but only for a moment, so the detector takes the least lead in each
 * window of time. */
#ifndef GST_SPATE_GAP_DETECTOR_H
#define GST_SPATE_GAP_DETECTOR_H

#include <glib.h>

/* All in seconds. Starts as zeros. */
typedef struct GstSpateGapDetector {
    double usual_lead; /* of a buffer that was not delayed */
    double window_start, window_end, least_lead;
    gboolean is_open;
} GstSpateGapDetector;

/* For a buffer stamped `time`, which is `lead` ahead of its samples. Returns the seconds that are
 * now known to be lost, which the caller must take out of later leads. */
double gst_spate_gap_detector_add(GstSpateGapDetector *self, double time, double lead);

/* Ends the current window early, at the end of a stream, and returns the same. */
double gst_spate_gap_detector_flush(GstSpateGapDetector *self);

#endif
