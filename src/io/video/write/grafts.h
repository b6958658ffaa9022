/* Adds to a finished MP4 or MOV the boxes that FFmpeg cannot write. Room for them is reserved at
 * the start of the file, so that no sample moves. */
#ifndef SPATE_IO_VIDEO_WRITE_GRAFTS_H
#define SPATE_IO_VIDEO_WRITE_GRAFTS_H

#include "io/video/write/muxer.h"

/* Puts the content in a box. Takes it, and returns the box. */
GByteArray *box_wrap(const char *type, GByteArray *content);

/* `path` joins the types that lead to the parent from the stream's track, or else from moov. The
 * box replaces the child of type `replaced`, or with none is appended. Takes the box. */
void grafts_add(muxer *self, const AVStream *stream, const char *path, const char *replaced,
                GByteArray *box);

/* Adds the box to udta, unless FFmpeg writes one of its type there. Takes it. */
void grafts_add_user_data(muxer *self, GByteArray *box);

/* The same, for iTunes's list. Call it once the file's tags are set. */
void grafts_add_item(muxer *self, GByteArray *box);

/* Adds a JPEG, PNG or BMP as iTunes does. */
void grafts_add_cover(muxer *self, enum AVCodecID codec, const AVPacket *picture);

/* Call it before the header is written. */
void grafts_reserve(muxer *self);

/* Sets errno if it fails. */
gboolean grafts_apply(const muxer *self, int file);

#endif
