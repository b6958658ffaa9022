/* A camera's own part of the EXIF. Each maker has another layout, so it is copied as bytes. */
#ifndef SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H
#define SPATE_IO_PICTURES_METADATA_MAKER_NOTE_H

#include "io/pictures/metadata/ifd.h"

enum {
    MAX_PINNED_OFFSET = 1 << 15, /* past it, the gaps around a maker note could overfill a JPEG */
};

/* Adds the bytes after the note that it may point to, and erases its previews and signature.
 * Returns FALSE if the note is only a preview. */
gboolean maker_note_prepare(ifd_entry *note, const char *make, const ifd_reader *reader);

/* Whether a prepared note may still show the scene, as a grid of exposure or colour readings does.
 */
gboolean maker_note_may_be_view(const ifd_entry *note);

#endif
