/* What goes into each container that we write. */
#ifndef SPATE_CLI_VIDEO_ENCODERS_H
#define SPATE_CLI_VIDEO_ENCODERS_H

#include "cli/pipeline.h"

/* Each returns a floating element, or NULL with the names of the plugins that would serve. */
GstElement *new_muxer(file_type container, GError **error);
GstElement *new_video_encoder(file_type container, gboolean transparent, GError **error);
GstElement *new_audio_encoder(file_type container, GError **error);

#endif
