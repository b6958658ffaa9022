/* What FFmpeg reads but cannot write, put into a file once it is whole. Each sets errno if it
 * fails. */
#ifndef SPATE_IO_VIDEO_WRITE_WORKAROUNDS_H
#define SPATE_IO_VIDEO_WRITE_WORKAROUNDS_H

#include "io/video/av.h"

/* Negates the first of Matroska's DiscardPadding elements that has each of these nanoseconds. */
gboolean work_around_paddings(int file, const GArray *paddings);

/* FFmpeg gives a MOV's track only a language that has an old Macintosh code. */
gboolean work_around_languages(int file, const AVFormatContext *format);

#endif
