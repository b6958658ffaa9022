/* OpenEXR files, which hold linear light with premultiplied alpha. */
#ifndef SPATE_IO_PICTURES_FORMATS_EXR_EXR_H
#define SPATE_IO_PICTURES_FORMATS_EXR_EXR_H

#include <openexr.h>

#include "io/pictures/codecs.h"

typedef struct exr_file {
    exr_context_t context;
    int descriptor;
    gboolean writing;
    GError *failure; /* the first */
} exr_file;

/* Starts reading or writing the stream. Call exr_close() afterwards, even if this fails. */
gboolean exr_open(exr_file *self, FILE *stream, gboolean writing);

/* Returns whether a library call succeeded, and keeps the first failure. */
gboolean exr_ok(exr_file *self, exr_result_t result);

/* Closes the file and returns that failure, if any. */
gboolean exr_close(exr_file *self, GError **error);

/* Reads and writes the attributes that describe the shot, such as its owner and timecode. */
void exr_read_attributes(metadata *self, exr_const_context_t context);
gboolean exr_write_attributes(exr_file *file, const metadata *kept);

picture_reader read_exr;
picture_writer write_exr;

#endif
