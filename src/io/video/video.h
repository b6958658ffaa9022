/* The command's video files, read and written with FFmpeg's libraries at the two ends of a
 * GStreamer pipeline. It is a module, since those take long to load. */
#ifndef SPATE_IO_VIDEO_VIDEO_H
#define SPATE_IO_VIDEO_VIDEO_H

#include <gst/app/app.h>
#include <gst/video/video.h>
#include <spate/image.h>

#include "io/file_type.h"

typedef enum video_codec {
    CODEC_AUTO,
    CODEC_H264,
    CODEC_HEVC,
    CODEC_VP8,
    CODEC_VP9,
    CODEC_AV1,
    CODEC_PRORES422,
    CODEC_PRORES4444,
    CODEC_FFV1,
    CODEC_PNG,
    CODEC_COUNT,
} video_codec;

#define VIDEO_CODEC_NAMES \
    "auto", "h264", "hevc", "vp8", "vp9", "av1", "prores422", "prores4444", "ffv1", "png"

typedef enum audio_codec {
    AUDIO_AUTO,
    AUDIO_COPY,
    AUDIO_NONE,
    AUDIO_AAC,
    AUDIO_OPUS,
    AUDIO_FLAC,
    AUDIO_PCM,
    AUDIO_COUNT,
} audio_codec;

#define AUDIO_CODEC_NAMES "auto", "copy", "none", "aac", "opus", "flac", "pcm"

/* x264's, from the quickest. */
#define VIDEO_PRESET_NAMES                                                                      \
    "auto", "ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", \
        "veryslow"

typedef struct video_encoding {
    video_codec codec;
    int quality;    /* 1 to 100, or 0 for the codec's default */
    double bitrate; /* in place of a quality, or 0 */
    int preset;     /* or 0 for the codec's default */
    audio_codec audio;
    gboolean strips_metadata;
} video_encoding;

/* What the filter does to alpha. */
typedef enum video_alpha {
    ALPHA_KEPT,
    ALPHA_MADE,
    ALPHA_REMOVED,
} video_alpha;

#define ALPHA_ADVICE "a .mov, .mkv or .webm keeps it, with no --codec or one that has alpha"

/* A frame that is read or written as a picture. Reading uses only its image and aspect. */
typedef struct video_picture {
    spate_image image;
    gboolean has_alpha;
    GstVideoColorimetry color;
    int pixel_width, pixel_height; /* as a ratio, or 0 if unknown */
} video_picture;

/* A job's callbacks, called from any of the pipeline's threads. Only the first three are
 * required. */
typedef struct video_host {
    void *data;
    void (*warn)(void *data, const char *message);
    void (*progress)(void *data, double fraction);
    gboolean (*interrupted)(void);
    /* For frames that are pictures. A frame is valid until the next call. FALSE with no error is
     * the end. */
    gboolean (*read_picture)(void *data, video_picture *frame, gint64 *ticks, GError **error);
    gboolean (*write_picture)(void *data, const video_picture *frame, GError **error);
} video_host;

/* Needs that are discovered part of the way through a file, and make the job restart. */
typedef struct video_needs {
    int width, height;      /* that would fit every frame, or 0 */
    gboolean encodes_sound; /* because its format changes, and a container has one header */
    gboolean has_alpha;
    guint32 speakers[32]; /* by stream: FFmpeg's mask of the most channels that it has, or 0 */
    gboolean
        widens_format; /* since later frames have alpha, colour or depth that the first lacks */
    int format;        /* the AVPixelFormat that holds them all */
    int further; /* 1 more than the index of a further video that must be filtered first, or 0 */
} video_needs;

/* One of the input's further video streams, filtered alone into a file of the result's kind. */
typedef struct further_video {
    int stream;
    char *path;    /* or NULL if it has no frame in the excerpt */
    gint64 origin; /* as in video_result */
} further_video;

/* What is asked of the result's colours and sampling, if they are not to be the input's. */
typedef struct video_conversion {
    GPtrArray *elements;  /* that may change colours, from last to first; or NULL */
    gboolean sets_format; /* to that of the filter's frames */
    spate_range range;
    spate_matrix matrix;
} video_conversion;

/* What a video has, whichever format its frames are given in. */
typedef struct video_source {
    gboolean has_alpha, is_yuv;
    int depth;
    double aspect; /* of a pixel */
} video_source;

/* Takes the frames of a pipeline that ends in an encoder. */
typedef struct video_coder {
    const char *caps;
    gboolean keeps_fields;
    void *data;
    /* Before the first frame, and again if the job restarts. Numbers then count from 0. */
    void (*start)(void *data, const video_source *source);
    gboolean (*write)(void *data, int number, const void *bytes, size_t size, GError **error);
} video_coder;

struct reader;

typedef struct video_job {
    video_host host;

    /* A path or "-". If it is NULL, the frames are pictures, or the pipeline makes them. */
    const char *input;
    int ticks_per_second, per_seconds; /* of pictures, as a fraction */
    gint64 picture_count;              /* or 0 */
    double start, duration;            /* in seconds, or 0 */
    /* Tags to add to the result, by name; or NULL. They are read after the first frame. */
    GHashTable *tags;
    gboolean takes_one_frame;
    gboolean moves_pixels;   /* so the filter must be given frames, not fields */
    spate_size max_unhidden; /* in larger frames, the filter may hide what a cover shows */
    gboolean gives_arrays;   /* which hold no fields either */
    gboolean is_streamed;    /* from or to a pipe, so it cannot restart */
    int only_stream;         /* 1 more than the index of a further video to take alone, or 0 */
    const GArray *further;   /* of further_video, or NULL */
    video_needs needs;
    video_alpha alpha;
    video_conversion conversion;

    const char *output;       /* a path or "-", or NULL to write the frames as pictures */
    const video_coder *coder; /* in place of either, or NULL */
    file_type container;
    gboolean is_default_container; /* so the input's alpha may not be flattened */
    video_encoding encoding;
    /* For frames that are pictures: a reader of `input`, whose other streams and tags go with them;
     * or NULL. */
    const struct reader *companion;
    gboolean ends_with_frames; /* so the other streams are cut there */
} video_job;

typedef struct video_result {
    gint64 frames;
    int width, height;
    const char *codec; /* or NULL */
    gint64 origin;     /* the input's time at the result's 0, in microseconds */
    gboolean is_empty; /* the job failed because there was no frame to take */
    video_needs needs; /* to restart with, if they are more than the job had */
} video_result;

typedef struct transcoder transcoder;
typedef struct video_loop video_loop;

typedef struct video_module {
    /* Whether the codecs are installed, fit the container and take these settings. */
    gboolean (*check)(const video_encoding *encoding, file_type container, GError **error);
    gboolean (*holds_alpha)(const video_encoding *encoding, file_type container);

    /* Feeds `source`, unless that is NULL, in a format that its peer takes, and drains `sink`.
     * Later failures are posted on the pipeline's bus. */
    transcoder *(*open)(const video_job *job, GstAppSrc *source, GstAppSink *sink,
                        video_result *result, GError **error);
    /* Call it once the pipeline has ended. */
    gboolean (*finish)(transcoder *self, GError **error);
    void (*close)(transcoder *self);

    /* Feeds `source` with the frames of another file, over and over. It uses only the host's `warn`
     * and `interrupted`. Failures are posted as above, and every message starts with the path. */
    video_loop *(*open_loop)(const video_host *host, const char *path, GstAppSrc *source,
                             GError **error);
    void (*close_loop)(video_loop *self);
} video_module;

SPATE_API const video_module spate_video_module;

struct writer;

/* The two ends with no pipeline between them, for a caller that takes one frame at a time.
 * read/reader.h and write/writer.h describe them. */
typedef struct video_ends {
    gboolean (*check)(const video_encoding *encoding, file_type container, GError **error);
    gboolean (*holds_alpha)(const video_encoding *encoding, file_type container);

    /* Also gives the caps of its frames, and whether their alpha is in use. */
    struct reader *(*reader_open)(const video_job *job, const GstCaps *accepted,
                                  video_result *result, GstCaps **caps, gboolean *has_alpha,
                                  GError **error);
    GstBuffer *(*reader_next)(struct reader *self, GError **error);
    void (*reader_free)(struct reader *self);

    struct writer *(*writer_new)(const video_job *job, const struct reader *source,
                                 video_result *result);
    gboolean (*writer_write)(struct writer *self, GstSample *sample, GError **error);
    gboolean (*writer_finish)(struct writer *self, GError **error);
    void (*writer_free)(struct writer *self);
} video_ends;

SPATE_API const video_ends spate_video_ends;

#endif
