/* Modified Digital Video Pack Metadata, which AVCHD cameras put within their H.264 frames. */
#ifndef SPATE_IO_VIDEO_READ_MDPM_H
#define SPATE_IO_VIDEO_READ_MDPM_H

#include "io/video/read/demuxer.h"

/* Tags the file with the date and timecode of its start, unless it has those tags. Returns whether
 * the packet has other data of the camera's. */
gboolean mdpm_read(const demuxer *file, AVStream *stream, const AVPacket *packet);

#endif
