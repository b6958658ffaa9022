#include "io/video/spans.h"

#include <libavutil/intreadwrite.h>
#include <unistd.h>

enum {
    ANY = 0,
    /* Headers have a few dozen. The limit keeps a damaged file from being walked in tiny steps. */
    MAX_SIBLINGS = 1024,
};

/* Reads the header at the start of `rest`, and returns the content. */
typedef span header_fn(span rest, guint32 *id);

static int vint_length(guint8 first)
{
    return first ? 9 - (int)g_bit_storage(first) : 0;
}

static guint64 big_endian(const guint8 *bytes, gint64 count)
{
    guint64 value = 0;
    for (gint64 i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

static span content(span rest, int header, guint64 size)
{
    const gint64 start = MIN(rest.start + header, rest.end);
    return (span){rest.file, start, start + (gint64)MIN(size, (guint64)(rest.end - start))};
}

static span ebml_header(span rest, guint32 *id)
{
    guint8 bytes[16] = {0};
    const int id_length = pread(rest.file, bytes, 12, rest.start) > 0 ? vint_length(*bytes) : 0;
    const int size_length = id_length && id_length <= 4 ? vint_length(bytes[id_length]) : 0;
    if (!size_length)
        return (span){rest.file, rest.end, rest.end};
    *id = (guint32)big_endian(bytes, id_length);
    bytes[id_length] &= 0xff >> size_length;
    return content(rest, id_length + size_length, big_endian(bytes + id_length, size_length));
}

static span box_header(span rest, guint32 *id)
{
    guint8 bytes[16] = {0};
    if (pread(rest.file, bytes, sizeof(bytes), rest.start) < 8)
        return (span){rest.file, rest.end, rest.end};
    *id = AV_RL32(bytes + 4);
    const int header = AV_RB32(bytes) == 1 ? 16 : 8;
    return content(rest, header, (header == 16 ? AV_RB64(bytes + 8) : AV_RB32(bytes)) - header);
}

static span child(header_fn *header, span parent, guint32 wanted, int skipped)
{
    for (int i = 0; i < MAX_SIBLINGS && parent.start < parent.end; i++) {
        guint32 id = 0;
        const span found = header(parent, &id);
        if ((id == wanted || wanted == ANY) && skipped-- == 0)
            return found;
        parent.start = found.end;
    }
    return (span){parent.file};
}

span ebml_child(span parent, guint32 id, int skipped)
{
    return child(ebml_header, parent, id, skipped);
}

guint64 ebml_number(span parent, guint32 id)
{
    const span value = ebml_child(parent, id, 0);
    guint8 bytes[8];
    return big_endian(
        bytes, pread(value.file, bytes, (size_t)MIN(value.end - value.start, 8), value.start));
}

span box_child(span parent, const char *type, int skipped, int header)
{
    const span found = child(box_header, parent, type ? AV_RL32(type) : ANY, skipped);
    return content(found, header, G_MAXUINT64);
}

span box_of_track(span file, int id)
{
    span rest = box_child(file, "moov", 0, 0);
    for (int i = 0; i < MAX_SIBLINGS && rest.start < rest.end; i++) {
        const span track = box_child(rest, "trak", 0, 0), header = box_child(track, "tkhd", 0, 0);
        guint8 bytes[24] = {0};
        if (!track.end || (pread(header.file, bytes, sizeof(bytes), header.start) > 0 &&
                           (int)AV_RB32(bytes + (*bytes ? 20 : 12)) == id))
            return track;
        rest.start = track.end;
    }
    return (span){file.file};
}

GByteArray *span_read(span part)
{
    const guint size = (guint)(part.end - part.start);
    g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), size);
    return pread(part.file, bytes->data, size, part.start) == (ssize_t)size
               ? g_steal_pointer(&bytes)
               : NULL;
}
