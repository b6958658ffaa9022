/* PNG's ancillary chunks, other than those of colour, resolution, EXIF and text. */
#ifndef SPATE_IO_PICTURES_FORMATS_PNG_CHUNKS_H
#define SPATE_IO_PICTURES_FORMATS_PNG_CHUNKS_H

#include <png.h>

#include "io/pictures/codecs.h"

/* Has libpng hold the chunks that it does not know, for the two that follow. */
void save_png_chunks(png_structp png);
const png_unknown_chunk *find_png_chunk(png_structp png, png_infop info, const char *name);
void read_png_chunks(picture *self, png_structp png, png_infop info);

/* Call it before png_read_update_info(), while the header is still the file's. */
void read_png_background(metadata *self, png_structp png, png_infop info);

/* Call it between png_write_info() and the first row. */
void write_png_chunks(const picture *self, png_structp png, png_infop info);

#endif
