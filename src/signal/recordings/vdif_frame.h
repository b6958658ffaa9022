/* The header of a VDIF frame, and the order of a recording's threads. */
#ifndef SPATE_SIGNAL_RECORDINGS_VDIF_FRAME_H
#define SPATE_SIGNAL_RECORDINGS_VDIF_FRAME_H

#include "signal/recordings/header.h"

enum {
    SPATE_VDIF_LEGACY_HEADER = 16,
    SPATE_VDIF_HEADER = 32,
    SPATE_VDIF_THREADS = 1024,
    SPATE_VDIF_MARK5B = 0xab, /* an extended version */
};

typedef struct spate_vdif_frame {
    bool invalid; /* flagged so, or never written */
    bool legacy, is_complex;
    int bits, channels, thread, station, number;
    size_t size;
    int64_t second; /* since 1970, with the leap seconds since 2000 */

    int version; /* of the extended header */
    double rate; /* or 0 */
    double tuning;
    bool is_lower_sideband;
    /* Each of this many bits says whether an equal share of the channels is valid. */
    int mask_length;
    uint64_t mask;
} spate_vdif_frame;

/* `size` is the number of bytes available, which must cover the header. */
spate_vdif_frame spate_vdif_parse(const uint8_t *bytes, size_t size);

/* Whether eight bytes are what a recorder writes in place of data that never came. */
bool spate_vdif_is_fill(const uint8_t *bytes);

/* Fails if the frames differ in a field that is constant for a recording, or for a thread. */
spate_status spate_vdif_check(const spate_vdif_frame *first, const spate_vdif_frame *each,
                              spate_error *error);

double spate_vdif_mjd(const spate_vdif_frame *frame, double per_second);

/* vdif_threads.c. Sorts the threads' first frames by tuning and then id, and sets the tuning's
 * frequencies. If the params pick a tuning, only its threads are kept. */
spate_status spate_vdif_order_threads(GArray *threads, spate_tuning *tuning,
                                      const spate_recording_params *params, spate_error *error);

#endif
