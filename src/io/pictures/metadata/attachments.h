/* What phones and cameras store beside a photo. Of the formats that Spate writes, JPEG holds it. */
#ifndef SPATE_IO_PICTURES_METADATA_ATTACHMENTS_H
#define SPATE_IO_PICTURES_METADATA_ATTACHMENTS_H

#include <glib.h>

#include "pixel/transform.h"

typedef enum attachment_kind {
    /* JPEGs that cover the photo, and move with its pixels. */
    ATTACHED_GAIN_MAP,
    ATTACHED_MAP,
    /* A JPEG that does not. */
    ATTACHED_PICTURE,
    ATTACHED_CLIP,
    /* Any other bytes after the file's end, such as Samsung's tags. */
    ATTACHED_TRAILER,
    /* In XMP or in a vendor's own format, so it cannot be moved. */
    ATTACHED_FIXED_MAP,
    ATTACHED_KINDS,
} attachment_kind;

typedef struct attachment {
    attachment_kind kind;
    GBytes *bytes; /* NULL if the result cannot have it */
} attachment;

/* In pixels. */
typedef struct margins {
    double left, top, right, bottom;
} margins;

typedef struct attachments {
    GArray *parts;     /* of attachment, in the file's order; or NULL */
    GBytes *announcer; /* the JPEG segment that announces an ISO 21496-1 gain map, or NULL */
    /* If the pixels have moved: from their places to the maps', which run from 0 to 1. */
    gboolean have_moved;
    spate_transform to_maps;
    margins bars; /* around the moved pixels, where a map must not show what was cropped */
} attachments;

void attachments_clear(attachments *self);

/* Takes the bytes. */
void attachments_add(attachments *self, attachment_kind kind, GBytes *bytes);

/* Whether a part has its bytes. */
gboolean attachments_remain(const attachments *self);

/* Frees the bytes of every part from this kind on. */
void attachments_drop(attachments *self, attachment_kind first);

/* Names the parts with no bytes, as in "HDR gain map and motion clip". Returns NULL for none. */
char *attachments_name_dropped(const attachments *self);

#endif
