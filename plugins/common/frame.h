/* Video buffers as the library's images. */
#ifndef GST_SPATE_FRAME_H
#define GST_SPATE_FRAME_H

#include "device.h"

#define GST_SPATE_LUMA_FORMATS                                                                     \
    "NV12, I420, P010_10LE, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, RGBA64_LE, " \
    "GRAY8, GRAY16_LE"
#define GST_SPATE_COLOR_FORMATS GST_SPATE_LUMA_FORMATS ", YUY2, UYVY, AYUV"

typedef struct GstSpateFrame {
    GstVideoFrame mapping; /* holds no reference to the buffer */
    spate_image image;
} GstSpateFrame;

/* Maps on the GPU if the buffer is in the device's CUDA context, and in system memory otherwise.
 * The image has the size in `info`: a crop meta of that size says where in the buffer it lies. */
gboolean gst_spate_frame_map(GstSpateFrame *frame, GstSpateDevice *device, const GstVideoInfo *info,
                             GstBuffer *buffer, GstMapFlags flags);

/* gst_video_frame_map() asserts on a meta that contradicts the caps, and trusts its strides. */
GST_SPATE_API gboolean gst_spate_frame_fits(GstBuffer *buffer, const GstVideoInfo *info);

/* Returns the buffer. */
GstBuffer *gst_spate_frame_unmap(GstSpateFrame *frame);

/* The crop meta that mapping applies, or NULL. */
GstVideoCropMeta *gst_spate_frame_crop(const GstVideoInfo *info, GstBuffer *buffer);

#endif
