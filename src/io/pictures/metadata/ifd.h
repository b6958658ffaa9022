/* Image file directories, in which TIFF, EXIF and GeoTIFF keep their tags. We copy tags ourselves,
 * because libtiff and libexif drop or move those that they do not know. */
#ifndef SPATE_IO_PICTURES_METADATA_IFD_H
#define SPATE_IO_PICTURES_METADATA_IFD_H

#include <glib.h>
#include <stdio.h>

enum {
    IFD_ASCII = 2,
    IFD_SHORT = 3,
    IFD_LONG = 4,
    IFD_RATIONAL = 5,
    IFD_UNDEFINED = 7,
    IFD_SIGNED_RATIONAL = 10,
    IFD_DOUBLE = 12,
    IFD_POINTER = 13,
    IFD_HEADER_BYTES = 8,
    IFD_MAKER_NOTE = 0x927c, /* the one tag that may be repeated, as Huawei does */
};

typedef struct ifd_entry {
    guint16 tag, type;
    guint32 count;
    guint64 offset; /* where the value was, if not inside the entry */
    void *value;    /* in the host's byte order, and followed by a zero byte */
    GBytes *tail;   /* written straight after the value, but not counted in it; or NULL */
} ifd_entry;

/* An array of ifd_entry, sorted by tag. */
typedef GArray ifd;

ifd *ifd_new(void);
size_t ifd_entry_size(const ifd_entry *entry);
ifd_entry *ifd_find(const ifd *self, guint16 tag);

/* The first value of an unsigned tag, or 0. */
guint64 ifd_get_integer(const ifd *self, guint16 tag);
double ifd_get_rational(const ifd *self, guint16 tag);

/* Copies the value, and replaces any that the tag had. */
ifd_entry *ifd_set(ifd *self, guint16 tag, guint16 type, guint32 count, const void *value);
void ifd_remove(ifd *self, guint16 tag);

typedef struct ifd_reader {
    FILE *file; /* with the TIFF header at its start */
    gboolean big_endian, big_tiff;
    guint64 size, first; /* the file's size, and the offset of its first directory */
    guint64 budget;      /* bytes that may still be read; it bounds entries that share a value */
} ifd_reader;

gboolean ifd_reader_init(ifd_reader *self, FILE *file);

/* Reads the wanted entries, skipping truncated ones. `wanted` may be NULL, for all. */
ifd *ifd_read(ifd_reader *self, guint64 offset, gboolean (*wanted)(guint16 tag));

/* The same, but it adds those that the directory lacks. */
void ifd_read_into(ifd_reader *self, ifd *directory, guint64 offset,
                   gboolean (*wanted)(guint16 tag));

/* The offset of the directory that follows this one, or 0. */
guint64 ifd_read_next(const ifd_reader *self, guint64 offset);

/* Returns NULL unless all the bytes are there. */
GBytes *ifd_read_bytes(const ifd_reader *self, guint64 offset, size_t size);

typedef struct ifd_writer {
    GByteArray *bytes;
    gboolean big_endian;
    const ifd_entry *pinned; /* stays at its offset; or NULL */
    size_t end;
} ifd_writer;

void ifd_writer_init(ifd_writer *self, gboolean big_endian, const ifd_entry *pinned);

/* Returns the directory's offset. */
guint32 ifd_write(ifd_writer *self, const ifd *directory);

GBytes *ifd_writer_finish(ifd_writer *self, guint32 first);

#endif
