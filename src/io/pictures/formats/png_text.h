/* PNG's text chunks, in which other kinds of metadata are kept too. */
#ifndef SPATE_IO_PICTURES_FORMATS_PNG_TEXT_H
#define SPATE_IO_PICTURES_FORMATS_PNG_TEXT_H

#include <png.h>

#include "io/pictures/codecs.h"

void read_png_texts(picture *self, png_structp png, png_infop info);
void set_png_texts(const picture *self, png_structp png, png_infop info);

#endif
