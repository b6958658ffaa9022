/* Patches a finished file with what FFmpeg can read but cannot write. Each sets errno if it
 * fails. */
#ifndef SPATE_IO_VIDEO_WRITE_WORKAROUNDS_H
#define SPATE_IO_VIDEO_WRITE_WORKAROUNDS_H

#include "io/video/av.h"

/* For each value, in nanoseconds, negates the first Matroska DiscardPadding element that has it. */
gboolean work_around_paddings(int file, const GArray *paddings);

/* Writes each MOV track's language. FFmpeg writes only those that have an old Macintosh code. */
gboolean work_around_languages(int file, const AVFormatContext *format);

#endif
