/* Picture files. */
#ifndef SPATE_FILES_PICTURE_H
#define SPATE_FILES_PICTURE_H

#include <spate/image.h>

#include "files/file_type.h"

typedef struct picture {
    spate_image image; /* GRAY8, GRAY16, RGB, RGBA or RGBA64, with straight alpha */
    GBytes *profile;   /* ICC, or NULL */
    const char *warning;
} picture;

typedef struct picture_options {
    int quality; /* 1 to 100, or 0 for the format's default */
    int strip_metadata;
    int input_bits; /* significant bits of 16-bit samples, or 0 */
} picture_options;

/* Allocates the pixels, or refuses a size that is past the limits. */
gboolean picture_init(picture *self, spate_format format, guint32 width, guint32 height,
                      GError **error);
void picture_clear(picture *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(picture, picture_clear)

/* Tells the format from the content, and turns the picture upright. */
gboolean picture_read(picture *self, const char *path, GError **error);

/* Whether it is an APNG, GIF or WebP of more than one frame. No pixels are decoded. */
gboolean picture_is_animated(const char *path);

/* The result takes over the source's profile and metadata, as far as they are true of it. */
void picture_inherit(picture *result, picture *source);

/* `options` may be NULL. */
gboolean picture_write(const picture *self, const char *path, file_type type,
                       const picture_options *options, GError **error);

/* Makes an opaque picture whose channels are all equal into one channel. */
void picture_collapse_grey(picture *self);

static inline int picture_channels(const picture *self)
{
    const spate_format format = self->image.format;
    return format <= SPATE_FORMAT_GRAY16 ? 1 : format == SPATE_FORMAT_RGB ? 3 : 4;
}

static inline int picture_sample_bytes(const picture *self)
{
    const spate_format format = self->image.format;
    return format == SPATE_FORMAT_GRAY16 || format == SPATE_FORMAT_RGBA64 ? 2 : 1;
}

static inline size_t picture_pixel_bytes(const picture *self)
{
    return (size_t)picture_channels(self) * (size_t)picture_sample_bytes(self);
}

static inline guint8 *picture_row(const picture *self, guint32 y)
{
    return (guint8 *)self->image.data[0] + (ptrdiff_t)y * self->image.stride[0];
}

static inline guint sample_get(const void *samples, size_t index, int bytes)
{
    return bytes == 1 ? ((const guint8 *)samples)[index] : ((const guint16 *)samples)[index];
}

static inline void sample_set(void *samples, size_t index, int bytes, guint value)
{
    if (bytes == 1)
        ((guint8 *)samples)[index] = (guint8)value;
    else
        ((guint16 *)samples)[index] = (guint16)value;
}

#endif
