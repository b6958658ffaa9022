/* What the tracks of an MP4, a MOV or an animated AVIF say that FFmpeg does not read. */
#ifndef SPATE_IO_VIDEO_READ_BOXES_H
#define SPATE_IO_VIDEO_READ_BOXES_H

#include "io/video/read/demuxer.h"
#include "io/video/spans.h"

/* The stream's trak box, which is empty in other containers. */
span track_of(const demuxer *file, const AVStream *stream);

/* Reads the start of a box in the stream's sample entry. Returns FALSE if there is no such box. */
gboolean read_sample_property(const demuxer *file, const AVStream *stream, const char *type,
                              void *bytes, size_t size);

/* Makes a display matrix from HEIF's irot and imir. Returns FALSE if there is neither. */
gboolean read_heif_turn(const demuxer *file, const AVStream *stream, int32_t matrix[9]);

/* Whether it is a map of another stream's frames, such as their depth. */
gboolean is_auxiliary(const demuxer *file, const AVStream *stream);

/* Whether it is layered HEVC, of which only the base layer is decoded. */
gboolean has_further_layers(const demuxer *file, const AVStream *stream);

/* The stream that is another's alpha, or NULL. */
AVStream *alpha_stream(const demuxer *file);
gboolean is_premultiplied(const demuxer *file, const AVStream *color);

#endif
