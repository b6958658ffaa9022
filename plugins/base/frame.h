/* Caps and buffers, of video or arrays, as the library's views. */
#ifndef GST_SPATE_FRAME_H
#define GST_SPATE_FRAME_H

#include "array.h"
#include "core/view.h"
#include "device.h"

/* What fixed caps say. A zeroed one stands for plain bytes, whose frames have only `bytes`. */
typedef struct GstSpateMedia {
    gboolean is_video;
    GstVideoInfo video;
    GstSpateArrayInfo array;
} GstSpateMedia;

GST_SPATE_API gboolean gst_spate_media_from_caps(GstSpateMedia *media, const GstCaps *caps);
/* A whole frame's view, with no memory. */
GST_SPATE_API spate_view gst_spate_media_describe(const GstSpateMedia *media);

/* GStreamer's name for one of our formats. */
GstVideoFormat gst_spate_video_format(spate_format format);

/* Where the image has the same transfer or primaries as `like`, it keeps GStreamer's finer name. */
GstVideoColorimetry gst_spate_colorimetry(const spate_image *image, const GstVideoInfo *like);

typedef struct GstSpateBytes {
    GstBuffer *buffer; /* unowned; NULL unless it is mapped */
    GstMapInfo mapping;
    spate_memory memory;
} GstSpateBytes;

/* On the GPU if the buffer is on the device's stream, and otherwise in system memory. The device
 * may be NULL. */
GST_SPATE_API spate_status gst_spate_bytes_map(GstSpateBytes *bytes, const GstSpateDevice *device,
                                               GstBuffer *buffer, GstMapFlags flags,
                                               spate_error *error);
GST_SPATE_API void gst_spate_bytes_unmap(GstSpateBytes *bytes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstSpateBytes, gst_spate_bytes_unmap)

typedef struct GstSpateFrame {
    GstBuffer *buffer; /* a reference, or NULL unless it is mapped */
    spate_view view;   /* of an array, its first band */
    /* Queued work may outlast the mapping, since whoever comes next is ordered after it. */
    gboolean is_on_stream;
    GstStructure *fields; /* of an array's meta, or NULL */

    GstVideoFrame video;
    GstSpateBytes bytes, statistics;
} GstSpateFrame;

/* Maps the buffer on the GPU if it is on the device's stream or in its CUDA context, and checks
 * that it holds what its caps and metas say. A crop meta of the caps' size is applied. The frame
 * must be zeroed first, and cleared even if this fails. */
GST_SPATE_API spate_status gst_spate_frame_map(GstSpateFrame *frame, const GstSpateDevice *device,
                                               const GstSpateMedia *media, GstBuffer *buffer,
                                               GstMapFlags flags, spate_error *error);
/* Accepts one that is not mapped. */
GST_SPATE_API void gst_spate_frame_clear(GstSpateFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstSpateFrame, gst_spate_frame_clear)

/* A band of an array, or a component of packed or planar video at full size. */
GST_SPATE_API spate_array gst_spate_frame_channel(const GstSpateFrame *frame, int channel);

/* Of the buffer's start, or of its middle. */
GstClockTime gst_spate_running_time(const GstSegment *segment, const GstBuffer *buffer,
                                    gboolean of_middle);

/* The crop meta that mapping applies, or NULL. */
GstVideoCropMeta *gst_spate_frame_crop(const GstVideoInfo *info, GstBuffer *buffer);

#endif
