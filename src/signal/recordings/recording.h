/* What the readers of each format share. */
#ifndef SPATE_SIGNAL_RECORDINGS_RECORDING_H
#define SPATE_SIGNAL_RECORDINGS_RECORDING_H

#include "signal/options.h"
#include "signal/recordings/header.h"
#include "signal/sample_format.h"

#define SPATE_READ_SIZE (8 << 20)

/* A contiguous run of samples in the file. */
typedef struct spate_span {
    int64_t lost, size; /* bytes missing before it, and bytes in it; both 0 after the last span */
} spate_span;

#define SPATE_TO_THE_END (INT64_MAX / 2)

/* Moves the input to the next span and fills in `span`, which is zeroed first. */
typedef spate_status spate_span_fn(spate_recording *self, spate_span *span, spate_error *error);
typedef spate_status spate_read_fn(spate_recording *self, uint8_t *memory, spate_samples *samples,
                                   spate_error *error);

struct spate_recording {
    spate_recording_info info;
    spate_recording_params params;
    const char *path; /* valid, like the params' text, only while it is being opened */
    GPtrArray *files;
    spate_input input;
    double length; /* in bytes of a plane, with gaps, if the file's size does not say */

    spate_read_fn *read;
    void *state;
    GDestroyNotify free_state;

    spate_span span;          /* what is left of the current span */
    spate_span_fn *next_span; /* NULL if there are no more */
    int64_t span_bytes;       /* read from all spans so far */
};

/* Each fills in the info and the reader. The rate may stay 0 if the file has none. */
typedef spate_status spate_open_fn(spate_recording *self, spate_error *error);
spate_open_fn spate_open_dada, spate_open_guppi, spate_open_raw, spate_open_sdriq, spate_open_sigmf,
    spate_open_vdif, spate_open_wav;

/* Opens compressed sound that starts at byte `start`, with libsndfile. Channels are real. */
spate_status spate_open_sound(spate_recording *self, int64_t start, spate_error *error);

/* Whether a file's first bytes are those of a format. */
typedef bool spate_probe_fn(const uint8_t *bytes, size_t size);
spate_probe_fn spate_is_dada, spate_is_guppi, spate_is_wav;

/* Opens the file that the caller named, or a companion of it. A companion must be a regular file
 * that does not lead out of the named file's folder. */
spate_status spate_recording_open_part(spate_recording *self, spate_input *input, const char *path,
                                       spate_error *error);

/* The same for metadata, which is read whole. The caller frees `*text` even if this fails. */
spate_status spate_recording_load_part(spate_recording *self, char **text, const char *path,
                                       int limit_mib, spate_error *error);

void spate_recording_warn(spate_recording *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The rate that the user gave, or else the file's, which may be 0. */
double spate_recording_rate(const spate_recording *self);
spate_status spate_recording_need_rate(const spate_recording *self, spate_error *error);

/* file_name.c. Fills in from the file's name whichever of the rate, the start and the centre are
 * still 0. The centre is read only if `is_tuned`. */
spate_status spate_read_name(spate_recording *self, bool is_tuned, spate_error *error);
/* 1 if the name says I and Q, -1 if it says audio, and otherwise 0. */
int spate_name_says_iq(const char *path);

/* spans.c. spate_read_blocks() reads whole blocks, except at the end of the file. `memory` must
 * hold at least one. */
spate_read_fn spate_read_spans;
spate_status spate_read_blocks(spate_recording *self, uint8_t *memory, size_t block,
                               spate_samples *samples, spate_error *error);

/* Walks a regular file's spans to find its length, and seeks back. The reader must restore its own
 * state. */
spate_status spate_measure_spans(spate_recording *self, spate_error *error);

/* Lets so many threads share each read of a file. */
SPATE_API void spate_private_recording_use_threads(spate_recording *recording, int threads);

#endif
