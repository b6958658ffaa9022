#include "gap_detector.h"

#include <math.h>

#define WINDOW 0.25
#define SHORTEST_WINDOW 0.02 /* anything less may be one delay */
#define LEAST_LOSS 0.005     /* containers round timestamps, and schedulers wake late */
#define LONGEST_DELAY 0.2
#define CLOCK_DRIFT 200e-6 /* between the sender's crystal and ours */

double gst_spate_gap_detector_flush(GstSpateGapDetector *self)
{
    const double span = self->is_open ? self->window_end - self->window_start : 0;
    self->is_open = FALSE;
    if (span < SHORTEST_WINDOW)
        return 0;
    if (self->least_lead - self->usual_lead >= LEAST_LOSS)
        return self->least_lead - self->usual_lead;
    /* A source that runs ahead of time has lost nothing when it pauses. */
    self->usual_lead =
        fmax(fmin(self->usual_lead + CLOCK_DRIFT * span, self->least_lead), -LONGEST_DELAY);
    return 0;
}

double gst_spate_gap_detector_add(GstSpateGapDetector *self, double time, double lead)
{
    if (lead - fmax(self->usual_lead, 0) >= LONGEST_DELAY) {
        self->is_open = FALSE;
        return lead - self->usual_lead;
    }
    if (!self->is_open)
        *self = (GstSpateGapDetector){self->usual_lead, time, .least_lead = lead, .is_open = TRUE};
    self->window_end = time;
    self->least_lead = fmin(self->least_lead, lead);
    return time - self->window_start >= WINDOW ? gst_spate_gap_detector_flush(self) : 0;
}
