/* A camera's own part of the EXIF. Each maker has another layout, so it is copied as bytes. */
#ifndef SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H
#define SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H

#include "io/pictures/metadata/ifd.h"

/* Adds the bytes after the note that it may point to, and erases its previews and signature.
 * Returns FALSE if the note is only a preview. */
gboolean maker_note_prepare(ifd_entry *note, const char *make, const ifd_reader *reader);

#endif
