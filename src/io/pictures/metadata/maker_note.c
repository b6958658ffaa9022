#include "io/pictures/metadata/maker_note.h"

#include "io/pictures/metadata/exif.h"
#include "io/pictures/metadata/segments.h"

enum {
    STRIP_OFFSETS = 0x0111,
    TILE_OFFSETS = 0x0144,
    THUMBNAIL_OFFSET = 0x0201,
    MAX_TAIL_BYTES = 4096, /* more would be padding, and could overfill a JPEG */
};

/* The first byte may be anything, because Minolta and Casio overwrite it. */
static gboolean starts_jpeg(const guint8 *bytes)
{
    return bytes[1] == 0xd8 && bytes[2] == 0xff &&
           ((bytes[3] == 0xdb && bytes[4] == 0) ||
            (bytes[0] == 0xff && (bytes[3] == 0xc4 || bytes[3] >> 4 == 0xe)));
}

/* Sony Ericsson's and Kyocera's notes hold little but a preview, which has no JPEG markers. */
static gboolean is_preview(const ifd_entry *note)
{
    return starts_jpeg(note->value) ||
           (may_be_view(note->value, ifd_entry_size(note)) &&
            (g_str_has_prefix(note->value, "SEMC MS") || g_str_has_prefix(note->value, "KYOCERA")));
}

/* Finds previews by their JPEG markers, and zeroes them in place. */
static void erase_previews(guint8 *bytes, size_t size)
{
    guint8 *end = bytes + size;
    for (guint8 *start = bytes; end - start > 4; start++) {
        if (!starts_jpeg(start))
            continue;
        guint8 *last = memmem(start + 2, (size_t)(end - start - 2), "\xff\xd9", 2);
        memset(start, 0, (size_t)((last ? last + 2 : end) - start));
    }
}

/* Zeroes the offset of Canon's "original decision data", which signs the old pixels and points into
 * the old file. An offset of 0 means that there is none. */
static void erase_signature(guint8 *note, size_t size, gboolean big_endian)
{
    enum {
        ENTRY_BYTES = 12,
        VALUE_OFFSET = 8,
    };
    const char *entry = big_endian ? "\0\x83\0\4\0\0\0\1" : "\x83\0\4\0\1\0\0\0";
    const size_t count = (size_t)note[!big_endian] << 8 | note[big_endian];
    for (size_t at = 2; at + ENTRY_BYTES <= MIN(size, 2 + count * ENTRY_BYTES); at += ENTRY_BYTES)
        if (memcmp(note + at, entry, VALUE_OFFSET) == 0)
            memset(note + at + VALUE_OFFSET, 0, ENTRY_BYTES - VALUE_OFFSET);
}

/* Bytes that nothing else in the file is known to use. */
typedef struct gap {
    guint64 start, end;
    guint64 pixels; /* where the next ones start */
} gap;

static void end_before(gap *self, guint64 offset)
{
    if (offset >= self->start)
        self->end = MIN(self->end, offset);
}

/* Ends the gap before the directory, its values and its pixels. */
static ifd *exclude_directory(gap *self, ifd_reader *reader, guint64 offset)
{
    ifd *directory = ifd_read(reader, offset, NULL);
    end_before(self, offset);
    for (guint i = 0; i < directory->len; i++) {
        const ifd_entry *entry = &g_array_index(directory, ifd_entry, i);
        end_before(self, entry->offset);
        if (entry->tag != STRIP_OFFSETS && entry->tag != TILE_OFFSETS &&
            entry->tag != THUMBNAIL_OFFSET)
            continue;
        const guint64 pixels = ifd_get_integer(directory, entry->tag);
        end_before(self, pixels);
        if (pixels >= self->start)
            self->pixels = MIN(self->pixels, pixels);
    }
    return directory;
}

/* Finds the unused bytes after the note. Some cameras, such as Nikon's P6000, give the note a
 * length that leaves out its last values. */
static gap find_tail(const ifd_entry *note, ifd_reader reader)
{
    const guint64 start = note->offset + ifd_entry_size(note);
    gap after = {start, MIN(start + MAX_TAIL_BYTES, reader.size), reader.size};
    reader.budget = reader.size;
    g_autoptr(GArray) first = exclude_directory(&after, &reader, reader.first);
    g_autoptr(GArray) photo =
        exclude_directory(&after, &reader, ifd_get_integer(first, EXIF_PHOTO_POINTER));
    const guint64 others[] = {ifd_read_next(&reader, reader.first),
                              ifd_get_integer(first, EXIF_GPS_POINTER),
                              ifd_get_integer(photo, EXIF_INTEROPERABILITY_POINTER)};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_array_unref(exclude_directory(&after, &reader, others[i]));
    return after;
}

/* Copies part of the file to its place in `whole`, which starts with the note and grows to suit. */
static void copy_part(GByteArray *whole, const ifd_entry *note, const ifd_reader *reader,
                      guint64 start, guint64 end)
{
    g_autoptr(GBytes) part = end > start ? ifd_read_bytes(reader, start, end - start) : NULL;
    if (!part)
        return;
    const guint length = whole->len, needed = (guint)(end - note->offset);
    if (needed > length)
        memset(g_byte_array_set_size(whole, needed)->data + length, 0, needed - length);
    memcpy(whole->data + (start - note->offset), g_bytes_get_data(part, NULL), end - start);
}

/* Where the note's directory starts, in the layouts whose offsets count from the TIFF header. */
static guint64 find_directory(const ifd_entry *note)
{
    static const struct {
        const char *name;
        guint64 header;
    } layouts[] = {{"OLYMP", 8},      {"EPSON", 8},     {"SANYO", 8}, {"Nikon", 8},
                   {"MINOL", 8},      {"CAMER", 8},     {"QVC", 6},   {"Panasonic", 12},
                   {"SONY DSC ", 12}, {"SONY CAM ", 12}};
    const char *text = note->value;
    if (ifd_entry_size(note) < 12 || memcmp(text, "Nikon\0\2", 7) == 0)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (g_str_equal(text, layouts[i].name))
            return note->offset + layouts[i].header;
    /* With no name, it starts with a count under 256. */
    return !text[0] != !text[1] ? note->offset : 0;
}

/* Old Olympus cameras put a note's values after the other tags' values. */
static void copy_far_values(GByteArray *whole, const ifd_entry *note, ifd_reader reader, gap after)
{
    reader.budget = reader.size;
    g_autoptr(GArray) own = ifd_read(&reader, find_directory(note), NULL);
    for (guint i = 0; i < own->len; i++) {
        const ifd_entry *entry = &g_array_index(own, ifd_entry, i);
        const guint64 end = entry->offset + ifd_entry_size(entry);
        if (entry->offset && end <= MIN(after.pixels, MAX_PINNED_OFFSET))
            copy_part(whole, note, &reader, MAX(entry->offset, after.start), end);
    }
}

gboolean maker_note_prepare(ifd_entry *note, const char *make, const ifd_reader *reader)
{
    if (!note->offset)
        return TRUE;
    const size_t size = ifd_entry_size(note);
    if (is_preview(note))
        return FALSE;
    const gap after = find_tail(note, *reader);
    /* Join the two, since a preview may start in the note and end after it. */
    g_autoptr(GByteArray) whole = g_byte_array_append(g_byte_array_new(), note->value, (guint)size);
    copy_part(whole, note, reader, after.start, after.end);
    copy_far_values(whole, note, *reader, after);
    erase_previews(whole->data, whole->len);
    if (g_str_has_prefix(make, "Canon"))
        erase_signature(whole->data, size, reader->big_endian);
    memcpy(note->value, whole->data, size);
    note->tail = whole->len > size ? g_bytes_new(whole->data + size, whole->len - size) : NULL;
    return TRUE;
}

gboolean maker_note_may_be_view(const ifd_entry *note)
{
    const guint8 *bytes = note->value;
    const size_t size = ifd_entry_size(note);
    /* Zeros are padding, or previews that were erased. */
    size_t used = 0;
    for (size_t i = 0; i < size; i++)
        used += bytes[i] != 0;
    /* DJI's grids may be mostly zeros, and Google's note is compressed. */
    return used > MAX_SETTINGS_BYTES || memmem(bytes, size, "_dbg_info:", strlen("_dbg_info:")) ||
           g_str_has_prefix(note->value, "HDRP");
}
