#ifndef SPATE_VIDEO_AUDIO_H
#define SPATE_VIDEO_AUDIO_H

#include "video/av.h"

/* Whether that choice of sound codec is installed and fits the container. */
gboolean audio_check(audio_codec codec, file_type container, GError **error);

#endif
