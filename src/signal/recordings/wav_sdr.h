/* The chunks that SDR programs add to a WAV file. */
#ifndef SPATE_SIGNAL_RECORDINGS_WAV_SDR_H
#define SPATE_SIGNAL_RECORDINGS_WAV_SDR_H

#include "signal/recordings/header.h"

/* Reads the centre and the start from an auxi chunk or from Perseus's rcvr. */
spate_status spate_read_receiver_chunk(spate_tuning *tuning, const char *id, const uint8_t *body,
                                       size_t size, spate_error *error);

/* A KiwiSDR stamps each data chunk with its time in the GPS week. Starts as zeros. */
typedef struct spate_kiwi_clock {
    double stamp;                 /* for the next data chunk, or 0 */
    double last_stamp, last_size; /* of the one before; sizes are in instants */
    double elapsed;               /* instants, with those that were lost */
    /* Totals between the stamps that agreed with the rate. No stamp is trusted until two agree. */
    double timed_seconds, timed_size;
    double first_stamp, first_elapsed;
} spate_kiwi_clock;

void spate_kiwi_stamp(spate_kiwi_clock *self, const uint8_t *body, size_t size);

/* Takes a data chunk, and returns the instants that were lost before it. */
int64_t spate_kiwi_advance(spate_kiwi_clock *self, double size, double rate);

/* The header's rate is rounded to 1 Hz, and the name's time to a second. This corrects both. */
void spate_kiwi_refine(const spate_kiwi_clock *self, spate_recording_info *info);

#endif
