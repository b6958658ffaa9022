/* Picture files. */
#ifndef SPATE_IO_PICTURES_PICTURE_H
#define SPATE_IO_PICTURES_PICTURE_H

#include <spate/image.h>

#include "io/file_type.h"
#include "io/pictures/metadata/metadata.h"
#include "pixel/transform.h"

/* CIE x and y, in OpenEXR's order. */
typedef struct chromaticities {
    float red[2], green[2], blue[2], white[2];
} chromaticities;

/* What is needed to turn samples back into the linear light that they were read from. */
typedef struct linear_light {
    chromaticities primaries;
    gboolean half;     /* whether 16-bit floats held it */
    GArray *clipped;   /* see linear.h */
    gboolean is_mixed; /* mixed with other pictures, so a changed pixel may be theirs */
    float log_scale;   /* of highlights_compress(), or 0 */
} linear_light;

/* The pixels of a GeoTIFF that hold no measurement. */
typedef struct nodata {
    guint8 *mask;       /* a byte a pixel, nonzero for nodata; NULL for other pictures */
    gboolean has_value; /* if not, they are transparent */
    guint value;
} nodata;

typedef struct picture_gpu picture_gpu;

typedef struct picture {
    spate_image image; /* GRAY8, GRAY16, RGB, RGBA or RGBA64, with straight alpha */
    picture_gpu *gpu;  /* which owns the pixels if they are in device memory; see gpu.h */
    /* The file had fewer channels than the format. The result does too, if its pixels allow. */
    gboolean was_grey, was_opaque;
    gboolean was_lossy;
    gboolean was_xyz;     /* a cinema frame, which reading has converted */
    gboolean is_coverage; /* a matte, whose samples are not light */
    int bits;             /* significant in each 16-bit sample, from the top; 0 if not declared */
    gboolean may_be_unscaled; /* it is so dark that they may be the low bits */
    GBytes *profile;          /* ICC, or NULL for sRGB */
    linear_light *linear;     /* or NULL */
    nodata nodata;
    metadata metadata;
    const char *lost_georeferencing; /* what a move has dropped of it and why, or NULL */
    /* What the file has besides the picture, and the one type of file that could hold it. */
    const char *unread;
    file_type holds_unread;
    GPtrArray *warnings; /* of text: what reading, inheriting or writing could not keep */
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

/* Copies only the pixels. */
gboolean picture_copy(picture *self, const picture *source, GError **error);

/* Detects the format from the content, turns the picture upright, and tone-maps any highlights. */
gboolean picture_read(picture *self, const char *path, GError **error);

/* The same, but highlights are left to the caller; see highlights.h. */
gboolean picture_read_unmapped(picture *self, const char *path, GError **error);

typedef struct picture_reading {
    gboolean keeps_attachments; /* for a JPEG result; or else only their kinds are needed */
    picture_gpu *gpu;           /* to decode on where that is possible, or NULL */
} picture_reading;

/* The same, with more choices. */
gboolean picture_read_with(picture *self, const char *path, picture_reading how, GError **error);

/* Whether it is an APNG, GIF or WebP of more than one frame. No pixels are decoded. */
gboolean picture_is_animated(const char *path);
gboolean picture_is_webp(const char *path);

/* Moves the source's profile and metadata to the result, as far as they still apply. Pixels that
 * are nodata in the source become nodata in the result. */
void picture_inherit(picture *result, picture *source);

typedef struct pixel_move {
    gboolean is_affine;
    spate_transform to_source; /* if so, as an operation's to_input() gives it */
    double old_aspect, aspect; /* of a pixel */
    margins bars;              /* of the result, which show none of the source */
} pixel_move;

/* The same for a result whose pixels have moved. Any mask must have moved already. */
void picture_follow(picture *result, picture *source, const pixel_move *move);

/* A pixel's width over its height, in a file of this type. */
double picture_pixel_aspect(const picture *self, file_type type);

/* Changes the resolution to give that, unless it does already. */
void picture_set_pixel_aspect(picture *self, int width, int height, file_type type);

/* FFmpeg reads and writes the density of a PNG or JPEG as a pixel's width and height, though it is
 * their inverse. It is what makes and plays such frames, so a density with no unit follows it. */
static inline gboolean file_inverts_density(file_type type)
{
    return type == FILE_PNG || type == FILE_JPEG;
}

/* Drops georeferencing and whatever else depends on position. Call it before moving pixels. */
void picture_forget_positions(picture *self);

/* `options` may be NULL. What the format cannot hold is added to the picture's warnings. */
gboolean picture_write(const picture *self, const char *path, file_type type,
                       const picture_options *options, GError **error);

/* Applies the profile, if there is one, and drops it. */
gboolean picture_to_srgb(picture *self, GError **error);

/* Converts a picture for mixing into one with this profile (NULL for sRGB) and depth. Returns the
 * picture itself if it needs no change, or else `spare`, which the caller clears, or NULL on
 * failure. */
const picture *picture_in_profile(const picture *self, GBytes *profile, int sample_bytes,
                                  picture *spare, GError **error);

/* The same for an sRGB colour, as 0xRRGGBB. */
gboolean color_in_profile(int *color, GBytes *profile, GError **error);

gboolean picture_is_opaque(const picture *self);

/* Reduces an opaque picture to one channel if its channels are all equal. */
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

/* Without alpha. */
static inline int picture_colors(const picture *self)
{
    return MIN(picture_channels(self), 3);
}

static inline guint picture_white(const picture *self)
{
    return picture_sample_bytes(self) == 1 ? G_MAXUINT8 : G_MAXUINT16;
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
