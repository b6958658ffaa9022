#include "io/pictures/metadata/exif.h"

#include "io/pictures/metadata/maker_note.h"

enum {
    IMAGE_WIDTH = 0x0100,
    IMAGE_LENGTH = 0x0101,
    DESCRIPTION = 0x010e,
    MAKE = 0x010f,
    KODAK_POINTER = 0x8290,
    SUBJECT_AREA = 0x9214,
    PIXEL_X_DIMENSION = 0xa002,
    PIXEL_Y_DIMENSION = 0xa003,
    FOCAL_PLANE_X_RESOLUTION = 0xa20e,
    FOCAL_PLANE_Y_RESOLUTION = 0xa20f,
    SUBJECT_LOCATION = 0xa214,
    MAX_NESTING = 16,
};

gboolean exif_is_descriptive(guint16 tag)
{
    switch (tag) {
    case 0x010d: /* DocumentName */
    case DESCRIPTION:
    case MAKE:
    case 0x0110: /* Model */
    case 0x011d: /* PageName */
    case 0x0131: /* Software */
    case 0x0132: /* DateTime */
    case 0x013b: /* Artist */
    case 0x013c: /* HostComputer */
    case 0x4746: /* Rating */
    case 0x4749: /* RatingPercent */
    case 0x8298: /* Copyright */
    case 0xc62f: /* CameraSerialNumber */
        return TRUE;
    default:
        return tag >= 0x9c9b && tag <= 0x9c9f; /* Windows' title, comment, author and so on */
    }
}

static gboolean is_kept_from_tiff(guint16 tag)
{
    return exif_is_descriptive(tag) || tag == EXIF_PHOTO_POINTER || tag == EXIF_GPS_POINTER ||
           tag == EXIF_INTEROPERABILITY_POINTER;
}

static gboolean is_kept_from_block(guint16 tag)
{
    switch (tag) {
    case 0x0111: /* StripOffsets */
    case 0x0117: /* StripByteCounts */
    case 0x014a: /* SubIFDs */
    case 0x0201: /* JPEGInterchangeFormat, a thumbnail */
    case 0x0202: /* its length */
        return FALSE;
    default:
        return TRUE;
    }
}

exif *exif_new(void)
{
    exif *self = g_new(exif, 1);
    *self = (exif){FALSE, ifd_new(), ifd_new(), ifd_new(), ifd_new()};
    return self;
}

void exif_free(exif *self)
{
    g_array_unref(self->main);
    g_array_unref(self->photo);
    g_array_unref(self->gps);
    g_array_unref(self->interoperability);
    g_free(self);
}

static ifd *follow(ifd_reader *reader, ifd *parent, guint16 pointer)
{
    const guint64 offset = ifd_get_integer(parent, pointer);
    ifd_remove(parent, pointer);
    return ifd_read(reader, offset, NULL);
}

/* Some programs split the photo's directory into several, each of which points to the next. */
static void join_nested(ifd_reader *reader, ifd *photo)
{
    for (int depth = 0; ifd_find(photo, EXIF_PHOTO_POINTER); depth++) {
        const guint64 offset = ifd_get_integer(photo, EXIF_PHOTO_POINTER);
        ifd_remove(photo, EXIF_PHOTO_POINTER);
        if (depth < MAX_NESTING)
            ifd_read_into(reader, photo, offset, is_kept_from_block);
    }
}

/* Some programs put the pointer in the wrong one of the two directories. */
static ifd *follow_either(ifd_reader *reader, const exif *self, guint16 pointer)
{
    ifd *found = follow(reader, ifd_find(self->main, pointer) ? self->main : self->photo, pointer);
    ifd_remove(self->photo, pointer);
    return found;
}

/* Any pointer that is left would lead to other bytes in the result. */
static void drop_pointers(exif *self, ifd *directory)
{
    for (guint i = directory->len; i-- > 0;) {
        const ifd_entry *entry = &g_array_index(directory, ifd_entry, i);
        if (entry->type == IFD_POINTER || entry->tag == KODAK_POINTER) {
            self->lost_directory = entry->tag;
            g_array_remove_index(directory, i);
        }
    }
}

static exif *read_directories(ifd_reader *reader, gboolean (*wanted)(guint16 tag))
{
    g_autoptr(exif) self = g_new0(exif, 1);
    self->big_endian = reader->big_endian;
    self->main = ifd_read(reader, reader->first, wanted);
    self->photo = follow(reader, self->main, EXIF_PHOTO_POINTER);
    join_nested(reader, self->photo);
    self->gps = follow_either(reader, self, EXIF_GPS_POINTER);
    self->interoperability = follow_either(reader, self, EXIF_INTEROPERABILITY_POINTER);
    drop_pointers(self, self->main);
    drop_pointers(self, self->photo);

    const ifd_entry *make = ifd_find(self->main, MAKE);
    for (guint i = self->photo->len; i-- > 0;) {
        ifd_entry *entry = &g_array_index(self->photo, ifd_entry, i);
        if (entry->tag == IFD_MAKER_NOTE &&
            !maker_note_prepare(entry, make ? make->value : "", reader))
            g_array_remove_index(self->photo, i);
    }
    /* Drop the descriptions in which tifffile, ImageJ and OME list a file's planes. They would make
     * those programs misread the result. */
    const ifd_entry *text = ifd_find(self->main, DESCRIPTION);
    if (text && (g_str_has_prefix(text->value, "{\"shape\"") || strstr(text->value, "\nimages=") ||
                 strstr(text->value, "<OME")))
        ifd_remove(self->main, DESCRIPTION);
    return self->main->len || self->photo->len || self->gps->len ? g_steal_pointer(&self) : NULL;
}

exif *exif_read_tiff(ifd_reader *reader)
{
    return read_directories(reader, is_kept_from_tiff);
}

exif *exif_parse(const void *bytes, size_t size)
{
    const size_t prefix = sizeof(EXIF_PREFIX);
    const size_t skipped = size > prefix && memcmp(bytes, EXIF_PREFIX, 4) == 0 ? prefix : 0;
    FILE *file = size ? fmemopen((char *)bytes + skipped, size - skipped, "rb") : NULL;
    if (!file)
        return NULL;
    ifd_reader reader;
    exif *self =
        ifd_reader_init(&reader, file) ? read_directories(&reader, is_kept_from_block) : NULL;
    fclose(file);
    return self;
}

gboolean exif_drop_views(exif *self)
{
    const guint count = self->photo->len;
    for (guint i = count; i-- > 0;) {
        const ifd_entry *entry = &g_array_index(self->photo, ifd_entry, i);
        if (entry->tag == IFD_MAKER_NOTE && maker_note_may_be_view(entry))
            g_array_remove_index(self->photo, i);
    }
    return self->photo->len < count;
}

static void swap_values(ifd *directory, guint16 first_tag, guint16 second_tag)
{
    ifd_entry *first = ifd_find(directory, first_tag), *second = ifd_find(directory, second_tag);
    if (!first || !second)
        return;
    const ifd_entry held = *first;
    *first = *second;
    *second = held;
    first->tag = first_tag;
    second->tag = second_tag;
}

void exif_set_upright(exif *self, int orientation)
{
    if (ifd_find(self->main, EXIF_ORIENTATION))
        ifd_set(self->main, EXIF_ORIENTATION, IFD_SHORT, 1, &(guint16){1});
    if (orientation > 1) {
        ifd_remove(self->photo, SUBJECT_AREA);
        ifd_remove(self->photo, SUBJECT_LOCATION);
    }
    if (orientation >= 5) {
        swap_values(self->main, EXIF_X_RESOLUTION, EXIF_Y_RESOLUTION);
        swap_values(self->photo, FOCAL_PLANE_X_RESOLUTION, FOCAL_PLANE_Y_RESOLUTION);
    }
}

static void update(ifd *directory, guint16 tag, guint32 value)
{
    if (ifd_find(directory, tag))
        ifd_set(directory, tag, IFD_LONG, 1, &value);
}

void exif_set_size(exif *self, guint32 width, guint32 height)
{
    update(self->main, IMAGE_WIDTH, width);
    update(self->main, IMAGE_LENGTH, height);
    update(self->photo, PIXEL_X_DIMENSION, width);
    update(self->photo, PIXEL_Y_DIMENSION, height);
}

/* Writes each directory, and stores its offset in its parent. */
static GBytes *lay_out(exif *self)
{
    /* Keep a maker note at its old offset, because many hold offsets from the TIFF header. */
    const ifd_entry *note = ifd_find(self->photo, IFD_MAKER_NOTE);
    const gboolean pins =
        note && note->offset >= IFD_HEADER_BYTES && note->offset < MAX_PINNED_OFFSET;
    ifd_writer writer;
    ifd_writer_init(&writer, self->big_endian, pins ? note : NULL);
    const guint32 first = ifd_write(&writer, self->main);
    if (self->photo->len)
        update(self->main, EXIF_PHOTO_POINTER, ifd_write(&writer, self->photo));
    if (self->interoperability->len)
        update(self->photo, EXIF_INTEROPERABILITY_POINTER,
               ifd_write(&writer, self->interoperability));
    if (self->gps->len)
        update(self->main, EXIF_GPS_POINTER, ifd_write(&writer, self->gps));
    return ifd_writer_finish(&writer, first);
}

static void add_pointer(ifd *parent, guint16 pointer, const ifd *child)
{
    if (child->len)
        ifd_set(parent, pointer, IFD_LONG, 1, &(guint32){0});
}

GBytes *exif_serialize(exif *self)
{
    add_pointer(self->photo, EXIF_INTEROPERABILITY_POINTER, self->interoperability);
    add_pointer(self->main, EXIF_PHOTO_POINTER, self->photo);
    add_pointer(self->main, EXIF_GPS_POINTER, self->gps);
    /* Lay out twice: a parent is written before its children, so its pointers are wrong at
     * first. */
    g_bytes_unref(lay_out(self));
    return lay_out(self);
}
