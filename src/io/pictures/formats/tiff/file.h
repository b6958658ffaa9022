/* libtiff on an open stream, with its errors kept. */
#ifndef SPATE_IO_PICTURES_FORMATS_TIFF_FILE_H
#define SPATE_IO_PICTURES_FORMATS_TIFF_FILE_H

#include <tiffio.h>

#include "io/pictures/codecs.h"

enum {
    TIFF_MESSAGE_SIZE = 1024, /* what TIFFRGBAImageOK() writes into */
    TIFF_GDAL_NODATA = 42113,
};

typedef struct tiff_file {
    TIFF *tiff;
    char message[TIFF_MESSAGE_SIZE]; /* libtiff's first error */
    int error_number;
} tiff_file;

/* Close it with TIFFCleanup(), which leaves the stream open. */
gboolean tiff_open(tiff_file *file, FILE *stream, const char *mode);

/* Reads the current directory's pixels. `nodata_value` is as stored, or -1. */
gboolean tiff_read_pixels(picture *self, tiff_file *file, int nodata_value, GError **error);

/* Reads the current directory's first band, with samples as they are stored. */
gboolean tiff_read_indices(picture *self, tiff_file *file, GError **error);

static inline gboolean tiff_fail_reading(const tiff_file *file, GError **error)
{
    return FAIL(error, "cannot decode the TIFF: %s",
                *file->message ? file->message : "its data is cut short");
}

#endif
