#include "signal/recordings/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 50,
    SKIP_BUFFER = 1 << 14,
    PART_BYTES = 1 << 20,
};

static spate_status read_failure(spate_error *error)
{
    return SPATE_BAD_FILE(error, "cannot read: %s", g_strerror(errno));
}

spate_status spate_input_open(spate_input *self, const char *path, spate_error *error)
{
    /* Without O_NONBLOCK, a named pipe would wait here for its writer, where nothing stops it. */
    const int descriptor = g_str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                                  : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 ||
        !(self->file = fdopen(descriptor, "rb"))) {
        const int reason = errno;
        if (descriptor >= 0)
            close(descriptor);
        return SPATE_BAD_FILE(error, "cannot open %s: %s", path, g_strerror(reason));
    }
    self->is_pipe = !S_ISREG(status.st_mode);
    self->size = self->is_pipe ? 0 : status.st_size;
    self->position = self->is_pipe ? 0 : ftello(self->file);
    self->ahead = g_byte_array_new();
    self->left_at_stop = -1;
    return SPATE_OK;
}

void spate_input_close(spate_input *self)
{
    if (self->file)
        fclose(self->file);
    g_clear_pointer(&self->ahead, g_byte_array_unref);
    g_clear_pointer(&self->checksum, g_checksum_free);
    *self = (spate_input){self->should_stop, self->stop_data, self->threads};
}

static bool must_stop(const spate_input *self)
{
    return self->should_stop && self->should_stop(self->stop_data);
}

spate_status spate_input_check_stop(const spate_input *self, spate_error *error)
{
    return must_stop(self) ? SPATE_FAIL(error, SPATE_ERROR_CANCELLED, "interrupted") : SPATE_OK;
}

/* Told to stop, a pipe ends after what it holds then. */
static spate_status fetch_from_pipe(spate_input *self, uint8_t *to, size_t size, size_t least,
                                    size_t *count, spate_error *error)
{
    struct pollfd source = {fileno(self->file), POLLIN};
    while (*count < size) {
        if (!must_stop(self))
            self->left_at_stop = -1;
        else if (self->left_at_stop < 0 && ioctl(source.fd, FIONREAD, &self->left_at_stop) != 0)
            self->left_at_stop = 0;
        if (self->left_at_stop == 0)
            break;

        const int ready = poll(&source, 1, POLL_MILLISECONDS);
        if (ready == 0 && *count >= least)
            break;
        if (ready == 0)
            continue;
        const size_t wanted = MIN(size - *count, (size_t)self->left_at_stop);
        const ssize_t got = ready > 0 ? read(source.fd, to + *count, wanted) : -1;
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return read_failure(error);
        *count += (size_t)MAX(got, 0);
        if (got > 0 && self->left_at_stop > 0)
            self->left_at_stop -= (int)got;
    }
    return SPATE_OK;
}

/* One thread copies from the page cache at a fraction of the rate that a GPU takes. Returns the
 * bytes that were read, which are none if any part is short: the caller then meets the cause. */
static size_t read_in_parts(spate_input *self, uint8_t *to, size_t size)
{
    const off_t start = ftello(self->file);
    const int descriptor = fileno(self->file);
    const off_t end = MIN(start + (off_t)size, self->size);
    bool is_whole = end > start;
#pragma omp parallel for num_threads(self->threads) reduction(&& : is_whole)
    for (off_t part = start; part < end; part += PART_BYTES) {
        const off_t length = MIN(end - part, PART_BYTES);
        is_whole &= pread(descriptor, to + (part - start), (size_t)length, part) == length;
    }
    return is_whole && fseeko(self->file, end, SEEK_SET) == 0 ? (size_t)(end - start) : 0;
}

/* Fills `to` from `*count` on. */
static spate_status fetch(spate_input *self, uint8_t *to, size_t size, size_t least, size_t *count,
                          spate_error *error)
{
    if (self->is_pipe)
        return fetch_from_pipe(self, to, size, least, count, error);
    SPATE_TRY(spate_input_check_stop(self, error));
    if (self->threads > 1 && size - *count > PART_BYTES)
        *count += read_in_parts(self, to + *count, size - *count);
    *count += fread(to + *count, 1, size - *count, self->file);
    return ferror(self->file) ? read_failure(error) : SPATE_OK;
}

static spate_status take(spate_input *self, uint8_t *to, size_t size, size_t least, size_t *count,
                         spate_error *error)
{
    *count = MIN(size, self->ahead->len - self->ahead_used);
    if (*count)
        memcpy(to, self->ahead->data + self->ahead_used, *count);
    self->ahead_used += *count;
    SPATE_TRY(fetch(self, to, size, least, count, error));
    if (self->checksum)
        g_checksum_update(self->checksum, to, (gssize)*count);
    self->position += (int64_t)*count;
    return SPATE_OK;
}

spate_status spate_input_read(spate_input *self, void *to, size_t size, size_t *count,
                              spate_error *error)
{
    return take(self, to, size, size, count, error);
}

spate_status spate_input_read_some(spate_input *self, void *to, size_t size, size_t *count,
                                   spate_error *error)
{
    return take(self, to, size, 1, count, error);
}

spate_status spate_input_peek(spate_input *self, size_t size, const uint8_t **bytes, size_t *count,
                              spate_error *error)
{
    g_byte_array_remove_range(self->ahead, 0, (guint)self->ahead_used);
    self->ahead_used = 0;
    size_t held = self->ahead->len;
    if (held < size) {
        g_byte_array_set_size(self->ahead, (guint)size);
        const spate_status status = fetch(self, self->ahead->data, size, size, &held, error);
        g_byte_array_set_size(self->ahead, (guint)held);
        SPATE_TRY(status);
    }
    *bytes = self->ahead->data;
    *count = MIN(held, size);
    return SPATE_OK;
}

spate_status spate_input_skip(spate_input *self, int64_t size, spate_error *error)
{
    if (!self->is_pipe && !self->checksum && size > SKIP_BUFFER)
        return spate_input_seek(self, self->position + MIN(size, self->size - self->position),
                                error);
    uint8_t skipped[SKIP_BUFFER];
    for (size_t count = 1; size > 0 && count > 0; size -= (int64_t)count)
        SPATE_TRY(spate_input_read(self, skipped, (size_t)MIN(size, SKIP_BUFFER), &count, error));
    return SPATE_OK;
}

spate_status spate_input_seek(spate_input *self, int64_t position, spate_error *error)
{
    g_byte_array_set_size(self->ahead, 0);
    self->ahead_used = 0;
    self->position = position;
    return fseeko(self->file, position, SEEK_SET) == 0 ? SPATE_OK : read_failure(error);
}
