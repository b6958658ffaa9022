/* What FFmpeg reads but cannot write, put into a file once it is whole. Each sets errno if it
 * fails. */
#ifndef SPATE_VIDEO_AMEND_H
#define SPATE_VIDEO_AMEND_H

#include "video/av.h"

/* Negates the first of Matroska's DiscardPadding elements that has each of these nanoseconds. */
gboolean amend_paddings(int file, const GArray *paddings);

/* FFmpeg gives a MOV's track only a language that has an old Macintosh code. */
gboolean amend_languages(int file, const AVFormatContext *format);

#endif
