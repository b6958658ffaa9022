/* A socket does not say what it drops: its timestamps only gain on its samples. A delay does that
 * too, but passes, so it is the least lead of a while that counts. */
#ifndef GST_SPATE_LATENESS_H
#define GST_SPATE_LATENESS_H

#include <glib.h>

/* All in seconds. Starts as zeros. */
typedef struct GstSpateLateness {
    double usual; /* the lead of a buffer that was not held up */
    double opened, latest, least;
    gboolean is_open;
} GstSpateLateness;

/* For a buffer stamped `time`, which is `lead` ahead of its samples. Returns the seconds that are
 * now known to be lost, which the caller must take out of later leads. */
double gst_spate_lateness_note(GstSpateLateness *self, double time, double lead);

/* The same for the buffers since the last verdict, at the end of a stream. */
double gst_spate_lateness_close(GstSpateLateness *self);

#endif
