/* A task's video, through a pipeline that the video module feeds and drains. */
#ifndef SPATE_CLI_MEDIA_VIDEO_H
#define SPATE_CLI_MEDIA_VIDEO_H

#include "cli/media/frame_files.h"
#include "cli/media/pipeline.h"

/* Whether the codecs are installed, fit the container and take these settings. */
gboolean video_check(const video_encoding *encoding, file_type container, GError **error);

/* Whether the task's output can be transparent. TRUE with no video module, whose absence is
 * reported later. */
gboolean video_holds_alpha(const task *job);

/* Sends the task's video through `filter`, and takes ownership of that. */
gboolean video_filter(task *job, GstElement *filter, video_alpha alpha, GError **error);

/* Called after each video stream is filtered. `prefix` names a further one, for warnings. */
typedef void clip_report(void *data, task *job, const char *prefix);

/* The same, with another video looping into the filter's `background` pad, unless that is NULL. */
gboolean video_filter_over(task *job, GstElement *filter, const char *background, video_alpha alpha,
                           clip_report *reports, void *data, GError **error);

/* Decodes the task's video, and writes nothing. */
gboolean video_for_each_picture(task *job, frame_fn *take, void *data, GError **error);

/* Sends the task's video through an encoder, and takes ownership of that. */
gboolean video_code_frames(task *job, GstElement *encoder, const video_coder *coder,
                           GError **error);

/* Encodes everything from `source`, and takes ownership of that. */
gboolean video_record(task *job, GstElement *source, int width, int height, double fps,
                      GError **error);

#endif
