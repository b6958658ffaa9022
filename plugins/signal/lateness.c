#include "lateness.h"

#include <math.h>

#define WINDOW 0.25
#define SHORTEST_WINDOW 0.02 /* anything less may be one delay */
#define LEAST_LOSS 0.005     /* containers round timestamps, and schedulers wake late */
#define LONGEST_DELAY 0.2
#define CLOCK_DRIFT 200e-6 /* between the sender's crystal and ours */

double gst_spate_lateness_close(GstSpateLateness *self)
{
    const double span = self->is_open ? self->latest - self->opened : 0;
    self->is_open = FALSE;
    if (span < SHORTEST_WINDOW)
        return 0;
    if (self->least - self->usual >= LEAST_LOSS)
        return self->least - self->usual;
    /* A source that runs ahead of time has lost nothing when it pauses. */
    self->usual = fmax(fmin(self->usual + CLOCK_DRIFT * span, self->least), -LONGEST_DELAY);
    return 0;
}

double gst_spate_lateness_note(GstSpateLateness *self, double time, double lead)
{
    if (lead - fmax(self->usual, 0) >= LONGEST_DELAY) {
        self->is_open = FALSE;
        return lead - self->usual;
    }
    if (!self->is_open)
        *self = (GstSpateLateness){self->usual, time, .least = lead, .is_open = TRUE};
    self->latest = time;
    self->least = fmin(self->least, lead);
    return time - self->opened >= WINDOW ? gst_spate_lateness_close(self) : 0;
}
