/* The metadata in a JPEG's APP markers. */
#ifndef SPATE_IO_PICTURES_FORMATS_JPEG_MARKERS_H
#define SPATE_IO_PICTURES_FORMATS_JPEG_MARKERS_H

#include "io/pictures/codecs.h"

#include <jpeglib.h>

/* Before and after jpeg_read_header(). */
void jpeg_markers_save(j_decompress_ptr codec);
void jpeg_markers_read(picture *self, j_decompress_ptr codec);

/* Builds the markers in advance, since libjpeg's longjmp() would skip the code that frees them. */
GArray *jpeg_markers_make(const picture *self);

/* In place of jpeg_start_compress(). */
void jpeg_markers_start(const picture *self, j_compress_ptr codec, const GArray *markers);

#endif
