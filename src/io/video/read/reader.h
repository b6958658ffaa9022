/* The frames that a job asks for: cropped, upright, of one size, and in a format that its filter
 * takes. */
#ifndef SPATE_IO_VIDEO_READ_READER_H
#define SPATE_IO_VIDEO_READ_READER_H

#include "io/video/captions.h"
#include "io/video/frames.h"
#include "io/video/read/alpha_track.h"
#include "io/video/read/crop.h"

/* A frame that lasts longer than this counts as held, as in a screen recording. An excerpt may
 * begin or end in the middle of it. */
#define HOLD_MICROS (AV_TIME_BASE / 4)

typedef struct reader {
    decoder *video; /* NULL for pictures */
    AVFrame *first; /* only its tags are used, and its format, which holds every frame */
    gboolean has_alpha;
    AVRational time_base, rate, aspect;
    gint64 origin;          /* in the time base: the time of the file that is 0 in the result */
    gint64 end;             /* in microseconds of the file, or INT64_MAX */
    gboolean is_cut_at_end; /* set at the end if a frame lay past `end` */
    GstClockTime reached;   /* the end of the last frame that it gave */
    GstVideoInfo info;
    captions *captions; /* for the encoder to take */

    /* Private. */
    const video_job *job;
    video_result *result;
    alpha_track alpha;
    frame_crop crop;
    char turn[32]; /* filters */
    gboolean is_transposed, is_interlaced, is_top_first, has_warned_of_size;
    int width, height;
    sampling sampled;      /* as it leaves the converter */
    GstVideoFormat stored; /* in buffers */
    graph converter;
    AVFrame *decoded, *converted;
    AVFrame *following; /* the frame after a held first frame, already decoded; or NULL */
    gboolean holds_frame, is_draining, has_ended;
    gint64 frames, next_picture;
    GstBufferPool *pool;
} reader;

/* `keeps_chroma` is FALSE if the result will be 4:2:0 whatever the filter is given. */
reader *reader_open(const video_job *job, const GstCaps *accepted, gboolean keeps_chroma,
                    video_result *result, GError **error);
void reader_free(reader *self);

/* Returns a frame as `info` describes it. NULL with no error is the end. */
GstBuffer *reader_next(reader *self, GError **error);

#endif
