/* Tags that a QuickTime track has in its own meta box, as an iPhone's lens does. FFmpeg reads only
 * the file's. */
#ifndef SPATE_IO_VIDEO_WRITE_TRACK_KEYS_H
#define SPATE_IO_VIDEO_WRITE_TRACK_KEYS_H

#include "io/video/read/demuxer.h"

/* Adds them to the file's tags, where every container can hold them. */
void track_keys_read(const demuxer *file, const AVStream *stream);

#endif
