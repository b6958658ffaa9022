/* A JPEG's APPn segments that are in a vendor's own format. */
#ifndef SPATE_IO_PICTURES_METADATA_SEGMENTS_H
#define SPATE_IO_PICTURES_METADATA_SEGMENTS_H

#include <glib.h>

enum {
    /* More than settings take, and less than the raw image of the smallest thermal camera. */
    MAX_SETTINGS_BYTES = 8192,
};

typedef struct app_segment {
    int number; /* the n of APPn */
    GBytes *bytes;
    gboolean is_dropped;
} app_segment;

/* Makes the array if it is NULL, and copies the bytes. */
void segments_add(GArray **segments, int number, const void *bytes, size_t size);

/* Whether it is only such bytes as programs and transfers fill a file with. */
gboolean is_padding(const guint8 *bytes, size_t size);

/* Whether unknown data may hold a view of the scene, such as a preview or a thermal image. */
gboolean may_be_view(const void *bytes, size_t size);
void segments_drop_views(GArray *segments);

/* Names the dropped or the kept ones, as in "vendor segments APP6 (GoPro)". Returns NULL for none.
 */
char *segments_name(const GArray *segments, gboolean dropped);

#endif
