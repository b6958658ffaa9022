#include "frame.h"

#include "cuda_interop.h"

static const spate_format formats[] = {
    [GST_VIDEO_FORMAT_GRAY8] = SPATE_FORMAT_GRAY8,
    [GST_VIDEO_FORMAT_GRAY16_LE] = SPATE_FORMAT_GRAY16,
    [GST_VIDEO_FORMAT_RGB] = SPATE_FORMAT_RGB,
    [GST_VIDEO_FORMAT_BGR] = SPATE_FORMAT_BGR,
    [GST_VIDEO_FORMAT_RGBA] = SPATE_FORMAT_RGBA,
    [GST_VIDEO_FORMAT_BGRA] = SPATE_FORMAT_BGRA,
    [GST_VIDEO_FORMAT_ARGB] = SPATE_FORMAT_ARGB,
    [GST_VIDEO_FORMAT_ABGR] = SPATE_FORMAT_ABGR,
    [GST_VIDEO_FORMAT_RGBx] = SPATE_FORMAT_RGBX,
    [GST_VIDEO_FORMAT_BGRx] = SPATE_FORMAT_BGRX,
    [GST_VIDEO_FORMAT_xRGB] = SPATE_FORMAT_XRGB,
    [GST_VIDEO_FORMAT_xBGR] = SPATE_FORMAT_XBGR,
    [GST_VIDEO_FORMAT_RGBA64_LE] = SPATE_FORMAT_RGBA64,
    [GST_VIDEO_FORMAT_NV12] = SPATE_FORMAT_NV12,
    [GST_VIDEO_FORMAT_I420] = SPATE_FORMAT_I420,
    [GST_VIDEO_FORMAT_P010_10LE] = SPATE_FORMAT_P010,
    [GST_VIDEO_FORMAT_YUY2] = SPATE_FORMAT_YUY2,
    [GST_VIDEO_FORMAT_UYVY] = SPATE_FORMAT_UYVY,
    [GST_VIDEO_FORMAT_AYUV] = SPATE_FORMAT_AYUV,
};

static spate_range range_of(const GstVideoInfo *info)
{
    switch (info->colorimetry.range) {
    case GST_VIDEO_COLOR_RANGE_0_255:
        return SPATE_RANGE_FULL;
    case GST_VIDEO_COLOR_RANGE_16_235:
        return SPATE_RANGE_LIMITED;
    default:
        return SPATE_RANGE_DEFAULT;
    }
}

/* The two obsolete matrices take the nearest of ours. */
static spate_matrix matrix_of(const GstVideoInfo *info)
{
    switch (info->colorimetry.matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT601:
    case GST_VIDEO_COLOR_MATRIX_FCC:
        return SPATE_MATRIX_BT601;
    case GST_VIDEO_COLOR_MATRIX_BT709:
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
        return SPATE_MATRIX_BT709;
    case GST_VIDEO_COLOR_MATRIX_BT2020:
        return SPATE_MATRIX_BT2020;
    default:
        return SPATE_MATRIX_DEFAULT;
    }
}

GstVideoCropMeta *gst_spate_frame_crop(const GstVideoInfo *info, GstBuffer *buffer)
{
    GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    return crop && crop->width == (guint)info->width && crop->height == (guint)info->height ? crop
                                                                                            : NULL;
}

static gint first_component(const GstVideoInfo *info, guint plane)
{
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(info->finfo, (gint)plane, components);
    return components[0];
}

static gboolean apply_crop(GstSpateFrame *frame, const GstVideoCropMeta *crop)
{
    const GstVideoInfo *whole = &frame->mapping.info;
    if (crop->x > (guint)whole->width - crop->width ||
        crop->y > (guint)whole->height - crop->height)
        return FALSE;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(whole); plane++) {
        const gint first = first_component(whole, plane);
        /* Packed 4:2:2 can start only on a whole pair of pixels. */
        const guint pair = whole->finfo->n_planes == 1 ? whole->finfo->w_sub[1] : 0;
        const ptrdiff_t x = crop->x >> pair << pair >> whole->finfo->w_sub[first];
        const ptrdiff_t y = crop->y >> whole->finfo->h_sub[first];
        frame->image.data[plane] = (guint8 *)frame->image.data[plane] + y * whole->stride[plane] +
                                   x * whole->finfo->pixel_stride[first];
    }
    return TRUE;
}

gboolean gst_spate_frame_fits(GstBuffer *buffer, const GstVideoInfo *info)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (!meta)
        return TRUE;
    if (meta->format != GST_VIDEO_INFO_FORMAT(info) || meta->width < (guint)info->width ||
        meta->height < (guint)info->height)
        return FALSE;

    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        const gint component = first_component(info, plane);
        const gint64 rows =
            GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(info->finfo, component, (gint)meta->height);
        const gint64 row_bytes =
            (gint64)GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(info->finfo, component, (gint)meta->width) *
            info->finfo->pixel_stride[component];
        const gint64 first = (gint64)meta->offset[plane];
        const gint64 last = first + (rows - 1) * meta->stride[plane];
        if (MIN(first, last) < 0 ||
            MAX(first, last) + row_bytes > (gint64)gst_buffer_get_size(buffer))
            return FALSE;
    }
    return TRUE;
}

gboolean gst_spate_frame_map(GstSpateFrame *frame, GstSpateDevice *device, const GstVideoInfo *info,
                             GstBuffer *buffer, GstMapFlags flags)
{
    if (!gst_spate_frame_fits(buffer, info))
        return FALSE;
    const gboolean on_gpu = device->cuda && gst_spate_cuda_of_buffer(buffer) == device->cuda;
    flags |= (GstMapFlags)GST_VIDEO_FRAME_MAP_FLAG_NO_REF;
    if (on_gpu ? !gst_spate_cuda_map(&frame->mapping, info, buffer, flags)
               : !gst_video_frame_map(&frame->mapping, info, buffer, flags))
        return FALSE;

    frame->image = (spate_image){
        .format = formats[GST_VIDEO_INFO_FORMAT(info)],
        .width = info->width,
        .height = info->height,
        .memory = on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST,
        .range = range_of(info),
        .matrix = matrix_of(info),
        .chroma_site = info->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED
                           ? SPATE_CHROMA_SITE_LEFT
                           : SPATE_CHROMA_SITE_CENTER,
    };
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        frame->image.data[plane] = GST_VIDEO_FRAME_PLANE_DATA(&frame->mapping, plane);
        frame->image.stride[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(&frame->mapping, plane);
    }

    const GstVideoCropMeta *crop = gst_spate_frame_crop(info, buffer);
    if (crop && !apply_crop(frame, crop)) {
        gst_video_frame_unmap(&frame->mapping);
        return FALSE;
    }
    return TRUE;
}

GstBuffer *gst_spate_frame_unmap(GstSpateFrame *frame)
{
    GstBuffer *buffer = frame->mapping.buffer;
    gst_video_frame_unmap(&frame->mapping);
    return buffer;
}
