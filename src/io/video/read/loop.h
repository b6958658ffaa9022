/* A video that starts again whenever it ends, with times that go on rising. */
#ifndef SPATE_IO_VIDEO_READ_LOOP_H
#define SPATE_IO_VIDEO_READ_LOOP_H

#include "io/video/video.h"

/* See video_module. */
video_loop *video_loop_open(const video_host *host, const char *path, GstAppSrc *source,
                            GError **error);
void video_loop_close(video_loop *self);

#endif
