/* Tags, timecode, chapters and side data, from the input to the result. */
#ifndef SPATE_IO_VIDEO_WRITE_TAGS_H
#define SPATE_IO_VIDEO_WRITE_TAGS_H

#include "io/video/tracks/track.h"

/* Copies the file's tags, timecode and chapters. Each function warns of what cannot be kept. */
void tags_copy_file(muxer *result, AVStream *video, const AVFormatContext *source, excerpt part,
                    gboolean cuts_start);

void tags_add_to_file(muxer *result, GHashTable *tags);

/* Copies a stream's tags, flags and side data. */
void tags_copy_stream(muxer *result, AVStream *out, const AVStream *in);

void tags_add_side_data(AVStream *out, enum AVPacketSideDataType type, const void *data,
                        size_t size);

#endif
