/* FFmpeg stops at a chunk that lies between an APNG's fcTL and its frame's data. That is valid, and
 * is where ExifTool puts metadata. */
#ifndef SPATE_IO_VIDEO_READ_APNG_H
#define SPATE_IO_VIDEO_READ_APNG_H

#include <stdio.h>

#include "io/failure.h"

/* If the file has such chunks, replaces it by a temporary copy with each before its fcTL. */
gboolean work_around_apng(FILE **file, GError **error);

#endif
