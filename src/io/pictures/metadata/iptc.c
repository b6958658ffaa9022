#include "io/pictures/metadata/iptc.h"

#include <string.h>

#define IPTC_RESOURCE "8BIM\4\4"

/* Finds the IPTC among Photoshop's resources, each of which is "8BIM", a number, a counted name, a
 * length and the data. The others are dropped, since they include a thumbnail. */
GBytes *iptc_find(const guint8 *bytes, size_t size)
{
    for (size_t at = 0; at + 12 <= size;) {
        const size_t start = at + 6 + ((size_t)bytes[at + 6] + 2) / 2 * 2 + 4;
        if (start > size)
            break;
        guint32 length;
        memcpy(&length, bytes + start - 4, 4);
        length = GUINT32_FROM_BE(length);
        if (length > size - start)
            break;
        if (length && memcmp(bytes + at, IPTC_RESOURCE, 6) == 0)
            return g_bytes_new(bytes + start, length);
        at = start + length + length % 2;
    }
    return NULL;
}

GBytes *iptc_wrap(GBytes *records)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(records, &size);
    /* The resource has an empty name, and then its length. It is padded to an even size. */
    guint8 head[12] = IPTC_RESOURCE;
    memcpy(head + 8, &(guint32){GUINT32_TO_BE((guint32)size)}, 4);
    GByteArray *resource = g_byte_array_append(g_byte_array_new(), head, sizeof(head));
    g_byte_array_append(resource, data, (guint)size);
    return g_byte_array_free_to_bytes(g_byte_array_append(resource, &(guint8){0}, size % 2));
}
