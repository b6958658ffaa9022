#include <errno.h>

#include "io/pictures/codecs.h"

enum {
    PADDING = 64,
    MAX_BYTES = G_MAXINT32 - PADDING, /* libavcodec counts them in an int */
};

GBytes *read_whole_file(FILE *file, GError **error)
{
    const off_t length = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (length < 0 || length > MAX_BYTES) {
        set_failure(error, "%s", length < 0 ? g_strerror(errno) : "it is past the limit of 2 GiB");
        return NULL;
    }
    rewind(file);
    const size_t size = (size_t)length;
    g_autofree guint8 *bytes = g_try_malloc0(size + PADDING);
    if (bytes && fread(bytes, 1, size, file) == size)
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    set_failure(error, "%s", bytes && feof(file) ? "the file is cut short" : g_strerror(errno));
    return NULL;
}
