/* What the readers of each format share. */
#ifndef SPATE_SIGNAL_RECORDING_H
#define SPATE_SIGNAL_RECORDING_H

#include <glib.h>
#include <stdio.h>

#include "signal/options.h"
#include "signal/sample_format.h"

#define SPATE_READ_SIZE (8 << 20)
#define SPATE_BAD_FILE(error, ...) SPATE_FAIL(error, SPATE_ERROR_READ, __VA_ARGS__)

struct spate_recording {
    spate_recording_info info;
    spate_recording_params params;
    const char *path; /* these two only while it is being opened */
    FILE *file;
    int64_t file_size; /* 0 for a pipe */

    spate_status (*read)(spate_recording *self, uint8_t *memory, spate_samples *samples,
                         spate_error *error);
    void *state;
    GDestroyNotify free_state;
};

/* Each fills in the info and the reader. The rate may stay 0 if the file has none. */
typedef spate_status spate_open_fn(spate_recording *self, spate_error *error);
spate_open_fn spate_open_dada, spate_open_guppi, spate_open_raw, spate_open_sigmf, spate_open_vdif,
    spate_open_wav;

spate_status spate_recording_open_file(spate_recording *self, const char *path, spate_error *error);

/* Fewer than `size` only at the end of the file. */
spate_status spate_recording_bytes(spate_recording *self, void *to, size_t size, size_t *count,
                                   spate_error *error);

void spate_recording_warn(spate_recording *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The user's, or else the file's, which may be 0. */
double spate_recording_rate(const spate_recording *self);
spate_status spate_recording_need_rate(const spate_recording *self, spate_error *error);

/* Sets the centre and the rate, where the file's name gives them. */
void spate_read_name(spate_recording *self);

/* Plain samples with other things between them. */
typedef struct spate_span {
    int64_t skipped, lost, size; /* bytes: in the file before it, missing before it, and its own */
} spate_span;

/* Takes the array. With NULL, the rest of the file is one span. */
void spate_read_spans(spate_recording *self, GArray *list);

/* A header's number, where `keys` is from text to text. Without the key, `*number` stays as it is,
 * and must not be NaN. */
spate_status spate_header_number(double *number, GHashTable *keys, const char *key, double least,
                                 double most, bool whole, spate_error *error);

/* 0 unless the text is ISO 8601. */
double spate_mjd_of(const char *text);

#define SPATE_MJD_OF_1970 40587

#endif
