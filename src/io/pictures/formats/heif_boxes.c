/* Reads ISO 14496-12's iinf, iloc and iref, and ISO 23008-12's iprp. */
#include "io/pictures/formats/heif_boxes.h"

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

static gpointer key_of(guint number)
{
    return GUINT_TO_POINTER(number); // NOLINT(performance-no-int-to-ptr)
}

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

typedef struct box {
    cursor type, content;
} box;

static box take_any_box(cursor *from)
{
    const guint64 size = take_number(from, 4);
    const cursor type = take(from, 4);
    return (box){type, take(from, size == 1 ? take_number(from, 8) - 16 : size - 8)};
}

static gboolean is_box(box self, const char *type)
{
    return take_name(&self.type, type);
}

/* Returns the content of the next box of this type, or nothing. */
static cursor take_plain_box(cursor *from, const char *type)
{
    while (from->size) {
        const box next = take_any_box(from);
        if (is_box(next, type))
            return next.content;
    }
    return *from;
}

/* The same for a full box, after its version and flags. */
static cursor take_box(cursor *from, const char *type, guint64 *version)
{
    cursor content = take_plain_box(from, type);
    *version = take_number(&content, 4) >> 24;
    return content;
}

/* Maps the ids of the items of this type to the last byte of their flags. NULL is every type. */
static GHashTable *find_items(cursor meta, const char *type)
{
    GHashTable *items = g_hash_table_new(NULL, NULL);
    guint64 version = 0;
    cursor entries = take_box(&meta, "iinf", &version);
    take(&entries, version ? 4 : 2);
    while (entries.size) {
        cursor entry = take_box(&entries, "infe", &version);
        const guint8 *flags = entry.size ? entry.bytes - 1 : NULL;
        const guint id = (guint)take_number(&entry, version > 2 ? 4 : 2);
        take(&entry, 2); /* its protection */
        if (flags && (!type || take_name(&entry, type)))
            g_hash_table_insert(items, key_of(id), (gpointer)flags);
    }
    return items;
}

/* Lists where the data of these items lie. They add up to no more than the file, even if items
 * share their data. */
static GArray *find_extents(cursor file, cursor meta, GHashTable *items)
{
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(cursor));
    const cursor inner = take_plain_box((cursor[]){meta}, "idat");
    guint64 version = 0;
    cursor table = take_box(&meta, "iloc", &version);
    const guint64 sizes = take_number(&table, 2), id_size = version > 1 ? 4 : 2;
    const guint64 offset_size = sizes >> 12, length_size = sizes >> 8 & 15;
    const guint64 base_size = sizes >> 4 & 15, index_size = version ? sizes & 15 : 0;
    size_t unread = file.size;
    for (guint64 count = take_number(&table, id_size); count && table.size; count--) {
        const guint id = (guint)take_number(&table, id_size);
        const guint64 method = take_number(&table, version ? 2 : 0) & 15;
        const gboolean is_wanted =
            take_number(&table, 2) == 0 && method < 2 && g_hash_table_contains(items, key_of(id));
        const guint64 base = take_number(&table, base_size);
        for (guint64 left = take_number(&table, 2); left && length_size && table.size; left--) {
            cursor data = method ? inner : file;
            take(&table, index_size);
            take(&data, base + take_number(&table, offset_size));
            const guint64 length = take_number(&table, length_size);
            data = take(&data, is_wanted ? MIN(length, unread) : 0);
            unread -= data.size;
            if (data.size)
                g_array_append_val(extents, data);
        }
    }
    return extents;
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
    const cursor meta = take_box(&(cursor){file, size}, "meta", &(guint64){0});
    g_autoptr(GHashTable) hevc = find_items(meta, "hvc1");
    g_autoptr(GArray) extents = find_extents((cursor){file, size}, meta, hevc);
    for (guint i = 0; i < extents->len; i++)
        if (has_hole(g_array_index(extents, cursor, i)))
            return TRUE;
    return FALSE;
}

/* A tmap item is derived from a picture and its gain map. Leaves only this picture's in `items`,
 * and returns the map's id, or 0. */
static guint find_gain_map(cursor meta, GHashTable *items, guint64 picture)
{
    guint64 version = 0;
    for (cursor references = take_box(&meta, "iref", &version); references.size;) {
        cursor ids = take_plain_box(&references, "dimg");
        const guint64 id_size = version ? 4 : 2;
        const guint item = (guint)take_number(&ids, id_size);
        if (g_hash_table_contains(items, key_of(item)) && take_number(&ids, 2) == 2 &&
            take_number(&ids, id_size) == picture) {
            g_hash_table_remove_all(items);
            g_hash_table_add(items, key_of(item));
            return (guint)take_number(&ids, id_size);
        }
    }
    return 0;
}

GBytes *heif_select_gain_map(guint8 *file, size_t size)
{
    enum {
        HIDDEN = 1
    };
    guint64 version = 0;
    const cursor meta = take_box(&(cursor){file, size}, "meta", &version);
    cursor primary = take_box((cursor[]){meta}, "pitm", &version);
    primary = take(&primary, version ? 4 : 2);
    g_autoptr(GHashTable) tmap = find_items(meta, "tmap"), all = find_items(meta, NULL);
    const guint map = find_gain_map(meta, tmap, take_number((cursor[]){primary}, 4));
    guint8 *flags = map ? g_hash_table_lookup(all, key_of(map)) : NULL;
    g_autoptr(GArray) extents = flags ? find_extents((cursor){file, size}, meta, tmap) : NULL;
    if (!extents || extents->len != 1)
        return NULL;
    cursor parameters = g_array_index(extents, cursor, 0);
    if (take_number(&parameters, 1) != 0) /* its version */
        return NULL;
    *flags &= ~HIDDEN;
    for (size_t i = 0; i < primary.size; i++)
        file[primary.bytes - file + i] = (guint8)(map >> 8 * (primary.size - 1 - i));
    return g_bytes_new(parameters.bytes, parameters.size);
}

/* The orientation once this property is applied too. */
static int turned(int orientation, box property)
{
    static const guint8 anticlockwise[] = {0, 8, 5, 6, 7, 4, 1, 2, 3};
    static const guint8 left_to_right[] = {0, 2, 1, 4, 3, 6, 5, 8, 7};
    const guint64 value = take_number(&property.content, 1);
    guint64 quarters = is_box(property, "irot") ? value & 3 : 0;
    if (is_box(property, "imir")) {
        orientation = left_to_right[orientation];
        quarters = value & 1 ? 0 : 2;
    }
    while (quarters--)
        orientation = anticlockwise[orientation];
    return orientation;
}

/* Adds the table's references to turns to `references`. Fails if an item is cropped after it is
 * turned, since its turn cannot then be put off. */
static gboolean find_turns(GHashTable *turns, GArray *references, cursor table,
                           const GArray *properties)
{
    const guint64 head = take_number(&table, 4), id_size = head >> 24 ? 4 : 2;
    for (guint64 items = take_number(&table, 4); items && table.size; items--) {
        const guint id = (guint)take_number(&table, id_size);
        int orientation = 1;
        for (guint64 count = take_number(&table, 1); count; count--) {
            /* The top bit marks a property as essential. They count from 1, and 0 is none. */
            const cursor reference = take(&table, head & 1 ? 2 : 1);
            const guint64 number =
                take_number((cursor[]){reference}, 2) & (head & 1 ? 0x7fff : 0x7f);
            if (number == 0 || number > properties->len)
                continue;
            const box property = g_array_index(properties, box, number - 1);
            if (orientation != 1 && is_box(property, "clap"))
                return FALSE;
            orientation = turned(orientation, property);
            if (is_box(property, "irot") || is_box(property, "imir"))
                g_array_append_val(references, reference);
        }
        g_hash_table_insert(turns, key_of(id), key_of((guint)orientation));
    }
    return TRUE;
}

GHashTable *heif_take_turns(guint8 *file, size_t size)
{
    cursor meta = take_box(&(cursor){file, size}, "meta", &(guint64){0});
    cursor both = take_plain_box(&meta, "iprp");
    g_autoptr(GArray) properties = g_array_new(FALSE, FALSE, sizeof(box));
    for (cursor list = take_plain_box(&both, "ipco"); list.size;)
        g_array_append_vals(properties, (box[]){take_any_box(&list)}, 1);
    GHashTable *turns = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(cursor));
    while (both.size) {
        if (!find_turns(turns, references, take_plain_box(&both, "ipma"), properties)) {
            g_hash_table_remove_all(turns);
            return turns;
        }
    }
    for (guint i = 0; i < references->len; i++) {
        const cursor reference = g_array_index(references, cursor, i);
        memset(file + (reference.bytes - file), 0, reference.size);
    }
    return turns;
}

int heif_orientation_of(GHashTable *turns, guint item)
{
    return MAX(GPOINTER_TO_INT(g_hash_table_lookup(turns, key_of(item))), 1);
}
