/* A video file in the making: its encoder, and all that it carries over from the input. */
#ifndef SPATE_IO_VIDEO_WRITE_ENCODER_H
#define SPATE_IO_VIDEO_WRITE_ENCODER_H

#include "io/video/read/reader.h"

typedef struct frame_plan {
    int width, height;
    sampling sampled;
    AVRational time_base, rate, aspect;
    gboolean has_alpha, is_interlaced, is_top_first;
} frame_plan;

typedef struct encoder encoder;

/* The plan comes as the filter's frames are, and leaves as the codec needs them, with a warning for
 * each loss. `original` has the tags of the frames before the filter, and `source` may be NULL. */
encoder *encoder_open(const video_job *job, const reader *source, const AVFrame *original,
                      frame_plan *plan, video_result *result, GError **error);
void encoder_free(encoder *self);

/* The frame may be a pixel short of the plan's size. */
gboolean encoder_write(encoder *self, AVFrame *frame, GError **error);
gboolean encoder_finish(encoder *self, GError **error);

#endif
