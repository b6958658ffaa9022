/* The readers and writers behind picture.h, and what they share. */
#ifndef SPATE_IO_PICTURES_CODECS_H
#define SPATE_IO_PICTURES_CODECS_H

#include "io/pictures/picture.h"

typedef struct picture_input {
    const char *path;
    FILE *file; /* at its start */
    picture_reading how;
    /* A reader sets these for its caller to apply. */
    int orientation;  /* as in EXIF; 0 leaves it to the picture's EXIF */
    int hdr_transfer; /* TRANSFER_PQ or TRANSFER_HLG, or 0 */
} picture_input;

/* How a file stores a pixel. */
typedef struct pixel_layout {
    int colors; /* 1 or 3 */
    gboolean alpha;
    int sample_bytes;
} pixel_layout;

typedef struct picture_output {
    FILE *file;
    int quality;         /* or 0 */
    pixel_layout layout; /* the nearest to the picture's that the format has */
} picture_output;

/* A reader that fails may leave a picture to be cleared. */
typedef gboolean picture_reader(picture *self, picture_input *input, GError **error);
typedef gboolean picture_writer(const picture *self, const picture_output *output, GError **error);

picture_reader read_png, read_jpeg, read_tiff;
picture_writer write_png, write_jpeg, write_tiff;

/* A JPEG in memory, with no attachments. A quality of 0 is the default. */
gboolean jpeg_decode(picture *self, GBytes *file, GError **error);
GBytes *jpeg_encode(const picture *self, int quality, GError **error);

/* Fails for a size that is past the limits. */
gboolean check_picture_size(guint32 width, guint32 height, GError **error);

/* Like picture_init(), in the smallest format that holds the layout. If the format has alpha and
 * the layout does not, the reader must fill it. */
gboolean picture_init_for(picture *self, pixel_layout layout, guint32 width, guint32 height,
                          GError **error);

/* Moves the other picture's pixels into this one, which keeps everything else. */
void picture_take_pixels(picture *self, picture *other);

/* Adds a warning. Call it only after picture_init(). */
void picture_warn(const picture *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

gboolean picture_is_grey(const picture *self);
void picture_unpremultiply(const picture *self);

/* Returns a row in this layout: the picture's own row, or else `spare`, which must hold 8 bytes a
 * pixel. If alpha is dropped, transparent pixels become black. */
const guint8 *picture_pack_row(const picture *self, pixel_layout layout, guint32 y, guint8 *spare);

gboolean turn_upright(picture *self, int orientation, GError **error);

/* Whether its file needs only one channel of colour. */
static inline gboolean picture_stays_grey(const picture *self)
{
    return picture_channels(self) == 1 || (self->was_grey && picture_is_grey(self));
}

/* `head` is a file's first 12 bytes. */
static inline gboolean is_webp(const char *head)
{
    return memcmp(head, "RIFF", 4) == 0 && memcmp(head + 8, "WEBP", 4) == 0;
}

/* As picture_is_animated(). It moves the file's position. */
gboolean file_is_animated(FILE *file);

/* Reads a file for a library that decodes from memory. Zeros follow the bytes, as libavcodec
 * needs. */
GBytes *read_whole_file(FILE *file, GError **error);

/* A multiple of four, as GStreamer lays frames out. */
static inline ptrdiff_t picture_stride(const picture *self)
{
    return (ptrdiff_t)(((size_t)self->image.width * picture_pixel_bytes(self) + 3) / 4 * 4);
}

/* Rescales a value from the range 0..from to 0..to. */
static inline guint sample_rescale(guint value, guint from, guint to)
{
    return from == to || from == 0 ? value : (MIN(value, from) * to + from / 2) / from;
}

#endif
