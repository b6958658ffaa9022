#include "io/video/write/track_keys.h"

#include <libavutil/intfloat.h>
#include <libavutil/intreadwrite.h>
#include <unistd.h>

#include "io/video/read/boxes.h"
#include "io/video/write/grafts.h"

enum {
    MAX_KEYS = 256,
    MAX_BYTES = 1 << 16,
    MAX_META_BYTES = 1 << 24,
    KEYS_HEADER = 8,
    DATA_HEADER = 8, /* a type and a locale */

    TYPE_TEXT = 1,
    TYPE_SIGNED = 21,
    TYPE_UNSIGNED = 22,
    TYPE_FLOAT = 23,
};

/* Returns the bytes with a zero after them, or NULL if there are none or too many. */
static guint8 *read_span(span part)
{
    const gint64 size = part.end - part.start;
    if (size <= 0 || size > MAX_BYTES)
        return NULL;
    g_autofree guint8 *bytes = g_malloc0((size_t)size + 1);
    return pread(part.file, bytes, (size_t)size, part.start) == size ? g_steal_pointer(&bytes)
                                                                     : NULL;
}

/* Returns the value as text, or NULL for a type that has no text form. */
static char *read_value(span data)
{
    g_autofree guint8 *bytes = read_span(data);
    const gint64 size = data.end - data.start - DATA_HEADER;
    if (!bytes || size < 0)
        return NULL;
    const guint32 type = AV_RB32(bytes);
    const guint8 *value = bytes + DATA_HEADER;
    if (type == TYPE_TEXT)
        return g_utf8_make_valid((const char *)value, -1);
    if (type == TYPE_FLOAT && size == 4)
        return g_strdup_printf("%f", av_int2float(AV_RB32(value)));
    if ((type != TYPE_SIGNED && type != TYPE_UNSIGNED) || size == 0 || size > 8)
        return NULL;
    guint64 number = type == TYPE_SIGNED && value[0] >> 7 ? G_MAXUINT64 : 0;
    for (gint64 i = 0; i < size; i++)
        number = number << 8 | value[i];
    return type == TYPE_SIGNED ? g_strdup_printf("%" G_GINT64_FORMAT, (gint64)number)
                               : g_strdup_printf("%" G_GUINT64_FORMAT, number);
}

void track_keys_read(const demuxer *file, const AVStream *stream)
{
    if (!demuxer_is(file, "mov") || file->job->encoding.strips_metadata || !file->job->output)
        return;
    const gboolean is_quicktime =
        file->job->container == FILE_MP4 || file->job->container == FILE_MOV;
    const span meta = box_child(track_of(file, stream), "meta", 0, 0);
    const span keys = box_child(meta, "keys", 0, KEYS_HEADER),
               items = box_child(meta, "ilst", 0, 0);
    for (int i = 0; i < MAX_KEYS; i++) {
        g_autofree guint8 *key = read_span(box_child(keys, NULL, i, 0));
        if (!key)
            return;
        /* An item's type is the number of its key. */
        char type[4];
        AV_WB32(type, (guint32)i + 1);
        const span data = box_child(box_child(items, type, 0, 0), "data", 0, 0);
        g_autofree char *name = g_utf8_make_valid((const char *)key, -1), *value = read_value(data);
        if (value)
            av_dict_set(&file->format->metadata, name, value, AV_DICT_DONT_OVERWRITE);
        else if (data.end > data.start && !is_quicktime)
            host_warn(file->job, "its tag %s is left out, since it is not text or a number", name);
    }
}

void track_keys_copy(muxer *result, const AVStream *out, const demuxer *file, const AVStream *in)
{
    if (!muxer_is_quicktime(result) || result->job->encoding.strips_metadata)
        return;
    const span meta = box_child(track_of(file, in), "meta", 0, 0);
    GByteArray *bytes = box_child(meta, "keys", 0, 0).end && meta.end - meta.start <= MAX_META_BYTES
                            ? span_read(meta)
                            : NULL;
    if (bytes)
        grafts_add(result, out, "", NULL, box_wrap("meta", bytes));
}
