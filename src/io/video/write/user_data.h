/* What cameras and editors put in a QuickTime file's udta box and beside its moov. FFmpeg reads
 * only a few kinds, as tags. */
#ifndef SPATE_IO_VIDEO_WRITE_USER_DATA_H
#define SPATE_IO_VIDEO_WRITE_USER_DATA_H

#include "io/video/read/demuxer.h"
#include "io/video/write/muxer.h"

/* Copies the boxes to an MP4 or MOV, and warns of those that the result does not get. */
void user_data_copy(muxer *result, const demuxer *file);

#endif
