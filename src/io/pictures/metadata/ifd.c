#include "io/pictures/metadata/ifd.h"

enum {
    CLASSIC_VERSION = 42,
    BIG_VERSION = 43,
    ENTRY_BYTES = 12,
    MAX_VALUE_BYTES = 1 << 26,
    UTF8 = 129, /* a type of EXIF 3 */
};

/* Bytes in a number of this type, or 0. A rational is two numbers. */
static size_t number_bytes(guint16 type)
{
    static const guint8 bytes[] = {0, 1, 1, 2, 4, 4, 1, 1, 2, 4, 4, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < G_N_ELEMENTS(bytes) ? bytes[type] : type == UTF8;
}

size_t ifd_entry_size(const ifd_entry *entry)
{
    const size_t numbers =
        entry->type == IFD_RATIONAL || entry->type == IFD_SIGNED_RATIONAL ? 2 : 1;
    return entry->count * numbers * number_bytes(entry->type);
}

static void clear_entry(gpointer entry)
{
    g_free(((ifd_entry *)entry)->value);
    g_bytes_unref(((ifd_entry *)entry)->tail);
}

ifd *ifd_new(void)
{
    ifd *self = g_array_new(FALSE, FALSE, sizeof(ifd_entry));
    g_array_set_clear_func(self, clear_entry);
    return self;
}

/* The index of the first entry whose tag is not below this one. */
static guint lower_bound(const ifd *self, int tag)
{
    guint index = self->len;
    while (index > 0 && g_array_index(self, ifd_entry, index - 1).tag >= tag)
        index--;
    return index;
}

ifd_entry *ifd_find(const ifd *self, guint16 tag)
{
    const guint index = lower_bound(self, tag);
    ifd_entry *entry = index < self->len ? &g_array_index(self, ifd_entry, index) : NULL;
    return entry && entry->tag == tag ? entry : NULL;
}

guint64 ifd_get_integer(const ifd *self, guint16 tag)
{
    const ifd_entry *entry = ifd_find(self, tag);
    switch (entry && entry->count ? number_bytes(entry->type) : 0) {
    case 2:
        return *(const guint16 *)entry->value;
    case 4:
        return *(const guint32 *)entry->value;
    case 8:
        return *(const guint64 *)entry->value;
    default:
        return 0;
    }
}

double ifd_get_rational(const ifd *self, guint16 tag)
{
    const ifd_entry *entry = ifd_find(self, tag);
    if (!entry || entry->type != IFD_RATIONAL || entry->count == 0)
        return 0;
    const guint32 *parts = entry->value;
    return parts[1] ? (double)parts[0] / parts[1] : 0;
}

void ifd_remove(ifd *self, guint16 tag)
{
    if (ifd_find(self, tag))
        g_array_remove_index(self, lower_bound(self, tag));
}

/* Copies the value. The entry follows any others with its tag. */
static void insert(ifd *self, ifd_entry entry, const void *value)
{
    entry.value = memcpy(g_malloc0(ifd_entry_size(&entry) + 1), value, ifd_entry_size(&entry));
    g_array_insert_val(self, lower_bound(self, entry.tag + 1), entry);
}

ifd_entry *ifd_set(ifd *self, guint16 tag, guint16 type, guint32 count, const void *value)
{
    const gboolean replaces = ifd_find(self, tag) != NULL;
    insert(self, (ifd_entry){tag, type, count}, value);
    if (replaces)
        ifd_remove(self, tag);
    return ifd_find(self, tag);
}

/* Converts between the host's byte order and a file's, in either direction. */
static void reorder(void *numbers, size_t size, size_t each, gboolean big_endian)
{
    if (big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN))
        return;
    for (guint8 *number = numbers; number < (guint8 *)numbers + size; number += each) {
        for (size_t i = 0; i < each / 2; i++) {
            const guint8 byte = number[i];
            number[i] = number[each - 1 - i];
            number[each - 1 - i] = byte;
        }
    }
}

static gboolean read_at(const ifd_reader *self, guint64 offset, void *bytes, size_t size)
{
    return offset <= self->size && fseeko(self->file, (off_t)offset, SEEK_SET) == 0 &&
           fread(bytes, 1, size, self->file) == size;
}

/* Returns 0 past the end of the file. */
static guint64 integer_at(const ifd_reader *self, guint64 offset, size_t size)
{
    guint8 bytes[sizeof(guint64)];
    guint64 value = 0;
    if (read_at(self, offset, bytes, size))
        for (size_t i = 0; i < size; i++)
            value = value << 8 | bytes[self->big_endian ? i : size - 1 - i];
    return value;
}

gboolean ifd_reader_init(ifd_reader *self, FILE *file)
{
    *self = (ifd_reader){file};
    if (fseeko(file, 0, SEEK_END) != 0)
        return FALSE;
    self->size = (guint64)ftello(file);
    self->budget = 2 * MIN(self->size, MAX_VALUE_BYTES);
    self->big_endian = integer_at(self, 0, 1) == 'M';
    const guint64 version = integer_at(self, 2, 2);
    self->big_tiff = version == BIG_VERSION;
    self->first = self->big_tiff ? integer_at(self, 8, 8) : integer_at(self, 4, 4);
    return version == CLASSIC_VERSION || self->big_tiff;
}

static void read_entry(ifd_reader *self, ifd *directory, guint16 tag, guint64 place, size_t word)
{
    ifd_entry entry = {tag, (guint16)integer_at(self, place + 2, 2),
                       (guint32)integer_at(self, place + 4, word)};
    const size_t size = ifd_entry_size(&entry);
    if (size == 0 || size > self->budget)
        return;
    self->budget -= size;
    const guint64 inside = place + 4 + word;
    entry.offset = size > word ? integer_at(self, inside, word) : 0;
    g_autofree void *value = g_try_malloc(size);
    if (!value || !read_at(self, size > word ? entry.offset : inside, value, size))
        return;
    reorder(value, size, number_bytes(entry.type), self->big_endian);
    insert(directory, entry, value);
}

void ifd_read_into(ifd_reader *self, ifd *directory, guint64 offset,
                   gboolean (*wanted)(guint16 tag))
{
    enum {
        MAX_ENTRIES = 4096,  /* as in libtiff */
        MAX_REPEATING = 128, /* entries, past which a repeated tag is taken for damage */
    };
    const size_t word = self->big_tiff ? 8 : 4, count_bytes = self->big_tiff ? 8 : 2;
    const guint64 count = offset < IFD_HEADER_BYTES ? 0 : integer_at(self, offset, count_bytes);
    for (guint64 i = 0; count <= MAX_ENTRIES && i < count; i++) {
        const guint64 place = offset + count_bytes + i * (4 + 2 * word);
        const guint16 tag = (guint16)integer_at(self, place, 2);
        if ((!wanted || wanted(tag)) && (!ifd_find(directory, tag) ||
                                         (tag == IFD_MAKER_NOTE && directory->len < MAX_REPEATING)))
            read_entry(self, directory, tag, place, word);
    }
}

ifd *ifd_read(ifd_reader *self, guint64 offset, gboolean (*wanted)(guint16 tag))
{
    ifd *directory = ifd_new();
    ifd_read_into(self, directory, offset, wanted);
    return directory;
}

guint64 ifd_read_next(const ifd_reader *self, guint64 offset)
{
    const size_t word = self->big_tiff ? 8 : 4, count_bytes = self->big_tiff ? 8 : 2;
    const guint64 count = integer_at(self, offset, count_bytes);
    return integer_at(self, offset + count_bytes + count * (4 + 2 * word), word);
}

GBytes *ifd_read_bytes(const ifd_reader *self, guint64 offset, size_t size)
{
    g_autofree void *bytes = g_malloc(size);
    return read_at(self, offset, bytes, size) ? g_bytes_new_take(g_steal_pointer(&bytes), size)
                                              : NULL;
}

static void write_at(const ifd_writer *self, size_t offset, const void *numbers, size_t size,
                     size_t each)
{
    const size_t length = self->bytes->len;
    if (offset + size > length)
        memset(g_byte_array_set_size(self->bytes, (guint)(offset + size))->data + length, 0,
               offset + size - length);
    reorder(memcpy(self->bytes->data + offset, numbers, size), size, each, self->big_endian);
}

static void write_short(const ifd_writer *self, size_t offset, size_t value)
{
    write_at(self, offset, &(guint16){(guint16)value}, 2, 2);
}

static void write_long(const ifd_writer *self, size_t offset, size_t value)
{
    write_at(self, offset, &(guint32){(guint32)value}, 4, 4);
}

static size_t size_with_tail(const ifd_entry *entry)
{
    return ifd_entry_size(entry) + (entry->tail ? g_bytes_get_size(entry->tail) : 0);
}

/* Reserves `size` bytes at the next free even offset. */
static size_t reserve(ifd_writer *self, size_t size)
{
    const ifd_entry *pinned = self->pinned;
    size_t start = self->end + self->end % 2;
    if (pinned && start + size > pinned->offset) {
        start = MAX(start, pinned->offset + size_with_tail(pinned));
        start += start % 2;
    }
    self->end = start + size;
    return start;
}

void ifd_writer_init(ifd_writer *self, gboolean big_endian, const ifd_entry *pinned)
{
    *self = (ifd_writer){g_byte_array_new(), big_endian, pinned, IFD_HEADER_BYTES};
    write_at(self, 0, big_endian ? "MM" : "II", 2, 1);
    write_short(self, 2, CLASSIC_VERSION);
}

guint32 ifd_write(ifd_writer *self, const ifd *directory)
{
    const size_t start = reserve(self, 2 + ENTRY_BYTES * (size_t)directory->len + 4);
    size_t place = start + 2;
    write_short(self, start, directory->len);
    for (guint i = 0; i < directory->len; i++, place += ENTRY_BYTES) {
        const ifd_entry *entry = &g_array_index(directory, ifd_entry, i);
        const size_t size = ifd_entry_size(entry);
        size_t offset = place + 8;
        write_short(self, place, entry->tag);
        write_short(self, place + 2, entry->type);
        write_long(self, place + 4, entry->count);
        if (size > 4) {
            offset = entry == self->pinned ? entry->offset : reserve(self, size_with_tail(entry));
            write_long(self, place + 8, offset);
            if (entry->tail)
                write_at(self, offset + size, g_bytes_get_data(entry->tail, NULL),
                         g_bytes_get_size(entry->tail), 1);
        }
        write_at(self, offset, entry->value, size, number_bytes(entry->type));
    }
    write_long(self, place, 0); /* no directory follows */
    return (guint32)start;
}

GBytes *ifd_writer_finish(ifd_writer *self, guint32 first)
{
    write_long(self, 4, first);
    return g_byte_array_free_to_bytes(self->bytes);
}
