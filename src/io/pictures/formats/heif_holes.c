/* libheif does not say where an item's data lies, so this reads ISO 14496-12's iinf and iloc. */
#include "io/pictures/formats/heif_holes.h"

#include <string.h>

enum {
    /* A NAL unit never has three zeros in a row, and its length field adds at most three. */
    HOLE_BYTES = 8,
    /* Up to this many zeros at an item's end may be an encoder's padding. */
    PADDING_BYTES = 64,
};

/* The bytes left to read. Reading past the end gives zeros. */
typedef struct cursor {
    const guint8 *bytes;
    size_t size;
} cursor;

static cursor take(cursor *from, guint64 size)
{
    const cursor taken = {from->bytes, MIN(size, from->size)};
    *from = (cursor){from->bytes + taken.size, from->size - taken.size};
    return taken;
}

static guint64 take_number(cursor *from, guint64 size)
{
    const cursor taken = take(from, size);
    guint64 value = 0;
    for (size_t i = 0; i < taken.size; i++)
        value = value << 8 | taken.bytes[i];
    return value;
}

static gboolean take_name(cursor *from, const char *name)
{
    const cursor taken = take(from, 4);
    return taken.size == 4 && memcmp(taken.bytes, name, 4) == 0;
}

/* Returns the content of the next full box of this type, after its version and flags, or
 * nothing. */
static cursor take_box(cursor *from, const char *type, guint64 *version)
{
    while (from->size) {
        const guint64 size = take_number(from, 4);
        const gboolean is_wanted = take_name(from, type);
        cursor content = take(from, size == 1 ? take_number(from, 8) - 16 : size - 8);
        *version = take_number(&content, 4) >> 24;
        if (is_wanted)
            return content;
    }
    return *from;
}

static GHashTable *find_hevc_items(cursor meta)
{
    GHashTable *items = g_hash_table_new(NULL, NULL);
    guint64 version = 0;
    cursor entries = take_box(&meta, "iinf", &version);
    take(&entries, version ? 4 : 2);
    while (entries.size) {
        cursor entry = take_box(&entries, "infe", &version);
        const guint id = (guint)take_number(&entry, version > 2 ? 4 : 2);
        take(&entry, 2); /* its protection */
        if (take_name(&entry, "hvc1"))
            g_hash_table_add(items, GUINT_TO_POINTER(id)); // NOLINT(performance-no-int-to-ptr)
    }
    return items;
}

static gboolean has_hole(cursor data)
{
    static const guint8 zeros[HOLE_BYTES];
    for (int i = 0; i < PADDING_BYTES && data.size && !data.bytes[data.size - 1]; i++)
        data.size--;
    return memmem(data.bytes, data.size, zeros, sizeof(zeros)) != NULL;
}

gboolean heif_has_hole(const guint8 *file, size_t size)
{
    guint64 version = 0;
    cursor meta = take_box(&(cursor){file, size}, "meta", &version);
    g_autoptr(GHashTable) hevc = find_hevc_items(meta);
    cursor table = take_box(&meta, "iloc", &version);
    const guint64 sizes = take_number(&table, 2), id_size = version > 1 ? 4 : 2;
    const guint64 offset_size = sizes >> 12, length_size = sizes >> 8 & 15;
    const guint64 base_size = sizes >> 4 & 15, index_size = version ? sizes & 15 : 0;
    /* Scan no more bytes than the file has, even if items share their data. */
    size_t unread = size;
    for (guint64 items = take_number(&table, id_size); items && table.size; items--) {
        const guint id = (guint)take_number(&table, id_size);
        const gboolean is_in_file = (take_number(&table, version ? 2 : 0) & 15) == 0;
        const gboolean is_checked =
            take_number(&table, 2) == 0 && is_in_file &&
            g_hash_table_contains(hevc, GUINT_TO_POINTER(id)); // NOLINT(performance-no-int-to-ptr)
        const guint64 base = take_number(&table, base_size);
        for (guint64 extents = take_number(&table, 2); extents && length_size && table.size;
             extents--) {
            cursor data = {file, size};
            take(&table, index_size);
            take(&data, base + take_number(&table, offset_size));
            const guint64 length = take_number(&table, length_size);
            data = take(&data, is_checked ? MIN(length, unread) : 0);
            unread -= data.size;
            if (has_hole(data))
                return TRUE;
        }
    }
    return FALSE;
}
