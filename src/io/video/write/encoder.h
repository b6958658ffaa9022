/* A video file being written: its encoder, and all that it copies from the input. */
#ifndef SPATE_IO_VIDEO_WRITE_ENCODER_H
#define SPATE_IO_VIDEO_WRITE_ENCODER_H

#include "io/video/read/reader.h"

typedef struct frame_spec {
    int width, height;
    sampling sampled;
    AVRational time_base, rate, aspect;
    gboolean has_alpha, is_interlaced, is_top_first;
} frame_spec;

typedef struct encoder encoder;

/* `spec` describes the filter's frames, and is changed to what the codec needs, with a warning for
 * each loss. `original` has the tags of the frames before the filter. `source` may be NULL. */
encoder *encoder_open(const video_job *job, const reader *source, const AVFrame *original,
                      frame_spec *spec, video_result *result, GError **error);
void encoder_free(encoder *self);

/* The frame may be slightly smaller than the spec, and is then padded. */
gboolean encoder_write(encoder *self, AVFrame *frame, GError **error);
gboolean encoder_finish(encoder *self, GError **error);

#endif
