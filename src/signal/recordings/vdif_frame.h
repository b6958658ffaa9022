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
    /* Each of these many bits says whether an equal share of the channels is valid. */
    int mask_length;
    uint64_t mask;
} spate_vdif_frame;

/* `size` is how much of the frame there is, and at least its header. */
spate_vdif_frame spate_vdif_parse(const uint8_t *bytes, size_t size);

/* Whether eight bytes are what a recorder writes in place of data that never came. */
bool spate_vdif_is_fill(const uint8_t *bytes);

/* Fails if the frames differ in what all of a recording's must share, or all of a thread's. */
spate_status spate_vdif_check(const spate_vdif_frame *first, const spate_vdif_frame *each,
                              spate_error *error);

double spate_vdif_mjd(const spate_vdif_frame *frame, double per_second);

/* vdif_threads.c. Puts threads, each given by a frame, in order of tuning and then of id, and keeps
 * those of the tuning that the params pick, if they do. Sets the tuning's frequencies. */
spate_status spate_vdif_order_threads(GArray *threads, spate_tuning *tuning,
                                      const spate_recording_params *params, spate_error *error);

#endif
