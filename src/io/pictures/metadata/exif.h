/* EXIF, without the thumbnails, which would show the picture as it was before processing. */
#ifndef SPATE_IO_PICTURES_METADATA_EXIF_H
#define SPATE_IO_PICTURES_METADATA_EXIF_H

#include "io/pictures/metadata/ifd.h"

#define EXIF_PREFIX "Exif\0" /* with the string's own zero, the six bytes that JPEG puts first */

enum {
    EXIF_ORIENTATION = 0x0112,
    EXIF_X_RESOLUTION = 0x011a,
    EXIF_Y_RESOLUTION = 0x011b,
    EXIF_RESOLUTION_UNIT = 0x0128,
    EXIF_PHOTO_POINTER = 0x8769,
    EXIF_GPS_POINTER = 0x8825,
    EXIF_INTEROPERABILITY_POINTER = 0xa005,
};

typedef struct exif {
    gboolean big_endian; /* kept, since a maker note uses its EXIF's byte order */
    ifd *main, *photo, *gps, *interoperability;
    guint16 lost_directory; /* the tag that led to a vendor's own, or 0 */
} exif;

exif *exif_new(void);
void exif_free(exif *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(exif, exif_free)

/* Parses from a TIFF header, with or without EXIF_PREFIX. Returns NULL if there are no tags. */
exif *exif_parse(const void *bytes, size_t size);

/* Reads the tags of a TIFF file that describe the picture, and not how it is stored. */
exif *exif_read_tiff(ifd_reader *reader);

/* Whether a tag of the main directory is of that kind. */
gboolean exif_is_descriptive(guint16 tag);

/* Drops the maker notes that may hold a view of the scene. Returns whether there were any. */
gboolean exif_drop_views(exif *self);

/* Updates the tags of a picture that has been turned upright from this orientation. */
void exif_set_upright(exif *self, int orientation);
void exif_set_size(exif *self, guint32 width, guint32 height);

/* The result starts with a TIFF header. This also updates the directory pointers in `main`. */
GBytes *exif_serialize(exif *self);

#endif
