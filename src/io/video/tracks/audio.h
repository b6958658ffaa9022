#ifndef SPATE_IO_VIDEO_TRACKS_AUDIO_H
#define SPATE_IO_VIDEO_TRACKS_AUDIO_H

#include "io/video/av.h"

/* Whether that choice of sound codec is installed and fits the container. */
gboolean audio_check(audio_codec codec, file_type container, GError **error);

#endif
