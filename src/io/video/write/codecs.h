/* Which codec and pixel format a result gets, and its encoder's settings. */
#ifndef SPATE_IO_VIDEO_WRITE_CODECS_H
#define SPATE_IO_VIDEO_WRITE_CODECS_H

#include <libavutil/mastering_display_metadata.h>

#include "io/video/frames.h"

/* The properties of the frames that decide the codec and its format. */
typedef struct video_traits {
    enum AVPixelFormat format; /* of the source, for its depth and chroma */
    gboolean has_alpha, is_hdr;
    const AVMasteringDisplayMetadata *display; /* each may be NULL */
    const AVContentLightMetadata *light;
} video_traits;

typedef struct codec_choice {
    video_codec codec; /* auto for Y4M's raw frames */
    const char *name;
    enum AVPixelFormat format;
    gboolean holds_fields, needs_even_size, needs_bt601, keeps_range;
} codec_choice;

gboolean codec_check(const video_encoding *encoding, file_type container, GError **error);
gboolean codec_holds_alpha(const video_encoding *encoding, file_type container);
/* Whether the result is 4:2:0, unless it has alpha. */
gboolean codec_halves_chroma(const video_encoding *encoding, file_type container);

codec_choice codec_choose(const video_encoding *encoding, file_type container,
                          const video_traits *traits);

/* Makes the encoder, with everything set except the frames' timing and colours. */
AVCodecContext *codec_create(const codec_choice *choice, const video_encoding *encoding,
                             const video_traits *traits, int width, int height, GError **error);

/* FFmpeg's name for a container, such as "matroska", and its name in messages. */
const char *container_muxer(file_type container);
const char *container_name(file_type container);

#endif
