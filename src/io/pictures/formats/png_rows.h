/* Filters and compresses a PNG's rows, which is most of the time that writing one takes. */
#ifndef SPATE_IO_PICTURES_FORMATS_PNG_ROWS_H
#define SPATE_IO_PICTURES_FORMATS_PNG_ROWS_H

#include <png.h>

#include "io/pictures/codecs.h"

typedef struct png_rows png_rows;

png_rows *png_rows_new(const picture *source, pixel_layout layout);
void png_rows_free(png_rows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(png_rows, png_rows_free)

/* Writes the rest of the file, after png_write_info(). A failure goes to libpng's handler. */
void png_rows_write(png_rows *self, png_structp png);

#endif
