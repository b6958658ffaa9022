/* What a picture file says about its picture, apart from the colours. */
#ifndef SPATE_IO_PICTURES_METADATA_METADATA_H
#define SPATE_IO_PICTURES_METADATA_METADATA_H

#include <spate/image.h>

#include "io/pictures/metadata/attachments.h"
#include "io/pictures/metadata/blocks.h"
#include "io/pictures/metadata/exif.h"
#include "io/pictures/metadata/segments.h"
#include "io/pictures/metadata/xmp.h"

#define METERS_PER_INCH 0.0254

/* The values are TIFF's. */
typedef enum resolution_unit {
    RESOLUTION_RATIO = 1, /* only the shape of a pixel */
    RESOLUTION_INCH,
    RESOLUTION_CENTIMETER,
} resolution_unit;

/* Pixels per unit. All zero if it is not known. */
typedef struct resolution {
    double x, y;
    resolution_unit unit;
} resolution;

#define COMMENT_KEY "Comment"

/* A PNG's text chunk, or a comment, which has COMMENT_KEY. */
typedef struct keyed_text {
    char *key;
    char *language, *translated_key; /* or NULL */
    GString *value;                  /* UTF-8, except that a comment may be any bytes */
} keyed_text;

/* Each pointer may be NULL. */
typedef struct metadata {
    exif *exif;
    char *xmp;
    GBytes *iptc;      /* IIM records */
    GArray *texts;     /* of keyed_text */
    GArray *segments;  /* of app_segment */
    GArray *resources; /* of kept_block: Photoshop's, other than IPTC */
    GArray *chunks;    /* of kept_block: PNG's */
    resolution resolution;
    ifd *georeferencing;       /* a GeoTIFF's tags */
    GPtrArray *exr_attributes; /* see formats/exr/exr.h */
    attachments attachments;
    /* For warnings. */
    gboolean dropped_maker_note;
    char *unread_tags; /* a list of a TIFF's, or NULL */
} metadata;

void metadata_clear(metadata *self);

/* Copies the key and the value. The entry is valid until the next is added. */
keyed_text *metadata_add_text(metadata *self, const char *key, const char *value, size_t size);

/* Ignores a resolution that is invalid, or is just a ratio of 1:1. */
void metadata_set_resolution(metadata *self, double x, double y, int unit);
void metadata_set_pixels_per_meter(metadata *self, double x, double y);

/* Updates the metadata of a picture that has been turned upright from this orientation. */
void metadata_set_upright(metadata *self, int orientation);
void metadata_set_size(metadata *self, int width, int height);

/* Drops the attachments, and what the XMP says of them. Their names stay, for a warning. */
void metadata_detach(metadata *self);

/* Drops what could show a part of the scene that a filter hides: all that does not follow the
 * pixels. */
void metadata_drop_views(metadata *self);

/* Drops the attachments and the blocks that depend on where the pixels are. */
void metadata_forget_positions(metadata *self);

/* Has maps and paths follow pixels that moved, and drops what cannot. `to_source` is affine. */
void metadata_move(metadata *self, spate_transform to_source, const spate_image *source,
                   const spate_image *result);

/* Replaces the resolution, in the EXIF and the XMP too. */
void metadata_change_resolution(metadata *self, resolution density);

/* Serializes the EXIF with the resolution added, for a format that has no other place for that.
 * Returns NULL if there is neither. */
GBytes *metadata_exif_with_resolution(const metadata *self);

static inline gboolean text_is_comment(const keyed_text *text)
{
    return g_ascii_strcasecmp(text->key, COMMENT_KEY) == 0;
}

static inline double resolution_inches(resolution_unit unit)
{
    return unit == RESOLUTION_CENTIMETER ? 1 / 2.54 : 1;
}

#endif
