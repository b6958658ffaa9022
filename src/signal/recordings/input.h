/* A file or a pipe, read in order, whose next bytes can be looked at first. */
#ifndef SPATE_SIGNAL_RECORDINGS_INPUT_H
#define SPATE_SIGNAL_RECORDINGS_INPUT_H

#include <glib.h>
#include <stdio.h>

#include "core/error.h"

#define SPATE_BAD_FILE(error, ...) SPATE_FAIL(error, SPATE_ERROR_READ, __VA_ARGS__)

typedef struct spate_input {
    /* The owner may set these four. The checksum covers all that is read or skipped. */
    int (*should_stop)(void *data);
    void *stop_data;
    int threads; /* that may share one long read of a file */
    GChecksum *checksum;

    FILE *file;
    bool is_pipe; /* or anything else that is no regular file */
    int64_t size; /* 0 for a pipe */
    int64_t position;

    GByteArray *ahead;
    size_t ahead_used;
    int left_at_stop; /* bytes still to read from a pipe that was told to stop, or -1 */
} spate_input;

/* "-" is standard input. Closing leaves it ready to be opened again. */
spate_status spate_input_open(spate_input *self, const char *path, spate_error *error);
void spate_input_close(spate_input *self);

/* Each gives fewer than `size` bytes only at the end. Peeked bytes last until the next call. */
spate_status spate_input_read(spate_input *self, void *to, size_t size, size_t *count,
                              spate_error *error);
spate_status spate_input_peek(spate_input *self, size_t size, const uint8_t **bytes, size_t *count,
                              spate_error *error);
spate_status spate_input_skip(spate_input *self, int64_t size, spate_error *error);

/* Like spate_input_read(), but returns what it has if a pipe's writer pauses. */
spate_status spate_input_read_some(spate_input *self, void *to, size_t size, size_t *count,
                                   spate_error *error);

/* Fails with SPATE_ERROR_CANCELLED if it should stop, as every read of a regular file does. */
spate_status spate_input_check_stop(const spate_input *self, spate_error *error);

/* Not for a pipe. */
spate_status spate_input_seek(spate_input *self, int64_t position, spate_error *error);

#endif
