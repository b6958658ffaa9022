/* The boxes of a JP2 file that OpenJPEG does not report, and the frame of a codestream. */
#ifndef SPATE_IO_PICTURES_FORMATS_JP2_BOXES_H
#define SPATE_IO_PICTURES_FORMATS_JP2_BOXES_H

#include "io/pictures/codecs.h"

typedef struct byte_span {
    const guint8 *data;
    size_t size;
} byte_span;

static inline gboolean is_jp2(const void *head)
{
    return memcmp(head, "\0\0\0\x0cjP  \r\n\x87\n", 12) == 0;
}

static inline gboolean is_codestream(const void *head)
{
    return memcmp(head, "\xff\x4f\xff\x51", 4) == 0;
}

/* Takes the metadata from a JP2 file, and finds its codestream. */
gboolean jp2_read_boxes(picture *self, byte_span file, byte_span *codestream, GError **error);

/* The EXIF, XMP and IPTC as boxes, which may follow the codestream's. */
GBytes *jp2_write_boxes(const metadata *kept);

typedef struct codestream_facts {
    guint capabilities; /* Rsiz */
    int colors[5];      /* as in ops/j2k/colors.h, or all 0 */
    guint32 tile_width, tile_height, components;
    double most_packets; /* in a tile */
} codestream_facts;

/* Fails unless the tile-parts follow one another to the end, with no stray marker or hole in them.
 */
gboolean codestream_inspect(codestream_facts *facts, byte_span codestream, GError **error);

#endif
