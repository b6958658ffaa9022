/* Frames as FFmpeg and as GStreamer describe them, and conversions between their formats. */
#ifndef SPATE_IO_VIDEO_FRAMES_H
#define SPATE_IO_VIDEO_FRAMES_H

#include "io/video/av.h"

/* How samples stand for colours. */
typedef struct sampling {
    enum AVPixelFormat format;
    enum AVColorSpace matrix; /* never unspecified; RGB for RGB and grey */
    enum AVColorRange range;  /* never unspecified */
} sampling;

static inline gboolean format_has_alpha(enum AVPixelFormat format)
{
    return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

static inline gboolean format_is_yuv(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(format);
    return layout->nb_components > 2 && !(layout->flags & AV_PIX_FMT_FLAG_RGB);
}

static inline int format_depth(enum AVPixelFormat format)
{
    return av_pix_fmt_desc_get(format)->comp[0].depth;
}

static inline gboolean frame_is_hdr(const AVFrame *frame)
{
    return frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

/* Untagged YUV is BT.601, as in FFmpeg. */
sampling sampling_of(const AVFrame *frame);

/* The sampling for converting `source` to this format. It keeps the source's matrix, if it has
 * one. */
sampling sampling_for(enum AVPixelFormat format, const AVFrame *source);

/* Adds a filter that converts, and scales to `size` unless that is NULL. Adds none if none is
 * needed. */
void append_conversion(GString *filters, sampling from, sampling to, const char *size,
                       gboolean is_interlaced);

/* Whether any of its pixels is not opaque. */
gboolean frame_is_transparent(const AVFrame *frame);

/* Caps with every format that both libraries have, and perhaps AYUV; see packed.h. */
GstCaps *frame_caps(gboolean with_ayuv);

/* The format of these caps that loses least. */
enum AVPixelFormat closest_format(const GstCaps *caps, enum AVPixelFormat source,
                                  gboolean has_alpha);

/* The same layout, or UNKNOWN. */
GstVideoFormat gst_format_of(enum AVPixelFormat format);

/* Describes frames like this one, once they have the sampling `as` and are stored as `format`. */
GstVideoInfo video_info_of(const AVFrame *frame, GstVideoFormat format, sampling as);

/* Shares the buffer's memory, except that AYUV is unpacked to 4:2:0. */
gboolean frame_from_buffer(AVFrame *frame, GstBuffer *buffer, const GstVideoInfo *info);

/* Copies or packs a frame that has the sampling `as`. */
void frame_to_buffer(GstBuffer *buffer, const GstVideoInfo *info, const AVFrame *frame,
                     sampling as);

/* For a picture's formats only. The first copies the pixels, and the second shares them. */
gboolean frame_from_image(AVFrame *frame, const spate_image *image);
spate_image frame_as_image(const AVFrame *frame);

#endif
