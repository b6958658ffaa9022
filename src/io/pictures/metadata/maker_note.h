/* A camera's own part of the EXIF. Each maker has another layout, so it is copied as bytes. */
#ifndef SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H
#define SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H

#include "io/pictures/metadata/ifd.h"

/* Takes what the note may point to past its end, and erases what is true only of the old pixels.
 * FALSE if nothing else is in it. */
gboolean maker_note_prepare(ifd_entry *note, const char *make, const ifd_reader *reader);

#endif
