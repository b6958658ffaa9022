#ifndef SPATE_CLI_VIDEO_H
#define SPATE_CLI_VIDEO_H

#include "cli/pipeline.h"

/* Sends the task's video through `filter`, which it takes, and encodes the result. Sound is copied
 * if the container can hold it as it is, and encoded again if not. Only MOV can be transparent. */
gboolean video_filter(task *job, GstElement *filter, gboolean transparent, GError **error);

/* Encodes all that `source`, which it takes, gives. */
gboolean video_record(task *job, GstElement *source, int width, int height, double fps,
                      GError **error);

#endif
