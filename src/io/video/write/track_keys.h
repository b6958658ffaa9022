/* Reads the tags in a QuickTime track's own meta box, such as an iPhone's lens. FFmpeg reads only
 * the file's meta box. */
#ifndef SPATE_IO_VIDEO_WRITE_TRACK_KEYS_H
#define SPATE_IO_VIDEO_WRITE_TRACK_KEYS_H

#include "io/video/read/demuxer.h"
#include "io/video/write/muxer.h"

/* Adds them to the file's tags, where every container can hold them. */
void track_keys_read(const demuxer *file, const AVStream *stream);

/* Gives an MP4's or MOV's track the same keys, whatever their types. */
void track_keys_copy(muxer *result, const AVStream *out, const demuxer *file, const AVStream *in);

#endif
