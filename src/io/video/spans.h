/* Finds the few fields of Matroska and QuickTime headers that FFmpeg does not read or write. */
#ifndef SPATE_IO_VIDEO_SPANS_H
#define SPATE_IO_VIDEO_SPANS_H

#include <glib.h>

/* The content of an EBML element or of a QuickTime box. One that was not found is empty. */
typedef struct span {
    int file;
    gint64 start, end;
} span;

static inline span span_of_file(int descriptor)
{
    return (span){descriptor, 0, G_MAXINT64 / 2};
}

/* Each returns the child with this id or type, after skipping `skipped` others that have it. */
span ebml_child(span parent, guint32 id, int skipped);
/* With no type, any box counts. The first `header` bytes of its content are left out. */
span box_child(span parent, const char *type, int skipped, int header);

/* The child's value, or 0. */
guint64 ebml_number(span parent, guint32 id);

span box_of_track(span file, int id);

/* Returns NULL if it cannot all be read. */
GByteArray *span_read(span part);

#endif
