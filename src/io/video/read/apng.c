#include "io/video/read/apng.h"

#include <errno.h>
#include <libavutil/intreadwrite.h>
#include <unistd.h>

enum {
    SIGNATURE_BYTES = 8,
    CHUNK_OVERHEAD = 12, /* its length, name and checksum */
    FCTL_BYTES = CHUNK_OVERHEAD + 26,
};

static gboolean is_named(const char *chunk, const char *name)
{
    return memcmp(chunk + 4, name, 4) == 0;
}

/* Moves each fcTL up to its frame's data, and returns whether any moved. */
static gboolean reorder(char *bytes, size_t size)
{
    gboolean has_moved = FALSE;
    char *control = NULL;
    for (size_t at = SIGNATURE_BYTES; at + CHUNK_OVERHEAD <= size;) {
        char *chunk = bytes + at;
        const size_t length = CHUNK_OVERHEAD + (size_t)AV_RB32(chunk);
        if ((at += length) > size)
            break;
        if (is_named(chunk, "fcTL") || is_named(chunk, "IDAT") || is_named(chunk, "fdAT")) {
            control = is_named(chunk, "fcTL") && length == FCTL_BYTES ? chunk : NULL;
        } else if (control) {
            char held[FCTL_BYTES];
            memcpy(held, control, sizeof(held));
            memmove(control, chunk, length);
            memcpy(control += length, held, sizeof(held));
            has_moved = TRUE;
        }
    }
    return has_moved;
}

gboolean work_around_apng(FILE **file, GError **error)
{
    char magic[4];
    if (pread(fileno(*file), magic, 4, 0) != 4 || memcmp(magic, "\x89PNG", 4) != 0)
        return TRUE;
    /* The mapping is private, so the input does not change. */
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(*file), TRUE, error);
    if (!mapped)
        return FALSE;
    char *bytes = g_mapped_file_get_contents(mapped);
    const size_t size = g_mapped_file_get_length(mapped);
    if (!reorder(bytes, size))
        return TRUE;
    fclose(*file);
    return ((*file = tmpfile()) && fwrite(bytes, size, 1, *file) == 1 &&
            fseeko(*file, 0, SEEK_SET) == 0) ||
           FAIL(error, "cannot make a temporary file: %s", g_strerror(errno));
}
