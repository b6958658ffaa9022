#include "frame.h"

#include "cuda_interop.h"
#include "memory.h"
#include "pixel/format.h"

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
    [GST_VIDEO_FORMAT_Y42B] = SPATE_FORMAT_I422,
    [GST_VIDEO_FORMAT_Y444] = SPATE_FORMAT_I444,
    /* Only spatej2kenc takes these, and it tells the library of their depth. */
    [GST_VIDEO_FORMAT_I420_10LE] = SPATE_FORMAT_I420,
    [GST_VIDEO_FORMAT_I422_10LE] = SPATE_FORMAT_I422,
    [GST_VIDEO_FORMAT_Y444_10LE] = SPATE_FORMAT_I444,
    [GST_VIDEO_FORMAT_I420_12LE] = SPATE_FORMAT_I420,
    [GST_VIDEO_FORMAT_I422_12LE] = SPATE_FORMAT_I422,
    [GST_VIDEO_FORMAT_Y444_12LE] = SPATE_FORMAT_I444,
};

GstVideoFormat gst_spate_video_format(spate_format format)
{
    GstVideoFormat found = 0;
    while (formats[found] != format)
        found++;
    return found;
}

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

static const GstVideoTransferFunction transfers[] = {
    [SPATE_TRANSFER_SDR] = GST_VIDEO_TRANSFER_BT709,
    [SPATE_TRANSFER_PQ] = GST_VIDEO_TRANSFER_SMPTE2084,
    [SPATE_TRANSFER_HLG] = GST_VIDEO_TRANSFER_ARIB_STD_B67,
    [SPATE_TRANSFER_LINEAR] = GST_VIDEO_TRANSFER_GAMMA10,
};

static const GstVideoColorPrimaries primaries[] = {
    [SPATE_PRIMARIES_BT709] = GST_VIDEO_COLOR_PRIMARIES_BT709,
    [SPATE_PRIMARIES_BT2020] = GST_VIDEO_COLOR_PRIMARIES_BT2020,
    [SPATE_PRIMARIES_P3] = GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432,
    [SPATE_PRIMARIES_SMPTE170M] = GST_VIDEO_COLOR_PRIMARIES_SMPTE170M,
    [SPATE_PRIMARIES_BT470BG] = GST_VIDEO_COLOR_PRIMARIES_BT470BG,
};

static spate_transfer transfer_of(const GstVideoInfo *info)
{
    spate_transfer found = SPATE_TRANSFER_LINEAR;
    while (found && transfers[found] != info->colorimetry.transfer)
        found--;
    return found;
}

static spate_primaries primaries_of(const GstVideoInfo *info)
{
    if (info->colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTE240M)
        return SPATE_PRIMARIES_SMPTE170M;
    spate_primaries found = SPATE_PRIMARIES_BT470BG;
    while (found && primaries[found] != info->colorimetry.primaries)
        found--;
    return found;
}

GstVideoColorimetry gst_spate_colorimetry(const spate_image *image, const GstVideoInfo *like)
{
    static const GstVideoColorMatrix matrices[] = {
        [SPATE_MATRIX_BT601] = GST_VIDEO_COLOR_MATRIX_BT601,
        [SPATE_MATRIX_BT709] = GST_VIDEO_COLOR_MATRIX_BT709,
        [SPATE_MATRIX_BT2020] = GST_VIDEO_COLOR_MATRIX_BT2020,
    };
    const gboolean is_yuv = spate_format_describe(image->format)->yuv;
    const gboolean is_grey = image->format <= SPATE_FORMAT_GRAY16;
    GstVideoColorimetry result = {
        spate_luma_scale(image).black ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255,
        is_yuv || is_grey ? matrices[spate_image_matrix(image)] : GST_VIDEO_COLOR_MATRIX_RGB,
        image->transfer || is_yuv ? transfers[image->transfer] : GST_VIDEO_TRANSFER_SRGB,
        primaries[spate_image_primaries(image)],
    };
    if (image->transfer == transfer_of(like))
        result.transfer = like->colorimetry.transfer;
    if (image->primaries == primaries_of(like))
        result.primaries = like->colorimetry.primaries;
    return result;
}

gboolean gst_spate_media_from_caps(GstSpateMedia *media, const GstCaps *caps)
{
    *media = (GstSpateMedia){0};
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    media->is_video = gst_structure_has_name(fields, "video/x-raw");
    if (gst_structure_has_name(fields, GST_SPATE_ARRAY))
        return gst_spate_array_info_from_caps(&media->array, caps);
    return !media->is_video || gst_video_info_from_caps(&media->video, caps);
}

spate_view gst_spate_media_describe(const GstSpateMedia *media)
{
    const GstVideoInfo *info = &media->video;
    if (!media->is_video) {
        const spate_array whole =
            spate_array_tight(media->array.type, media->array.width, media->array.height, NULL);
        return spate_view_of_array(&whole, SPATE_ARRAY);
    }
    spate_view view = spate_view_of_image(&(spate_image){
        .format = formats[GST_VIDEO_INFO_FORMAT(info)],
        .width = info->width,
        .height = info->height,
        .range = range_of(info),
        .matrix = matrix_of(info),
        .chroma_site = info->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED
                           ? SPATE_CHROMA_SITE_LEFT
                           : SPATE_CHROMA_SITE_CENTER,
        .transfer = transfer_of(info),
        .primaries = primaries_of(info),
    });
    view.pixel_aspect = (double)info->par_n / info->par_d;
    return view;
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
    const GstVideoInfo *whole = &frame->video.info;
    if (crop->x > (guint)whole->width - crop->width ||
        crop->y > (guint)whole->height - crop->height)
        return FALSE;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(whole); plane++) {
        const gint first = first_component(whole, plane);
        /* Packed 4:2:2 can start only on a whole pair of pixels. */
        const guint pair = whole->finfo->n_planes == 1 ? whole->finfo->w_sub[1] : 0;
        const ptrdiff_t x = crop->x >> pair << pair >> whole->finfo->w_sub[first];
        const ptrdiff_t y = crop->y >> whole->finfo->h_sub[first];
        frame->view.image.data[plane] = (guint8 *)frame->view.image.data[plane] +
                                        y * whole->stride[plane] +
                                        x * whole->finfo->pixel_stride[first];
    }
    return TRUE;
}

/* gst_video_frame_map() asserts on a meta that contradicts the caps, and trusts its strides. */
static gboolean fits(GstBuffer *buffer, const GstVideoInfo *info)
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

static gboolean is_on_stream(const GstSpateDevice *device, GstBuffer *buffer)
{
    return device && device->stream && gst_spate_stream_of_buffer(buffer) == device->stream;
}

static gboolean map_video(GstSpateFrame *frame, const GstSpateDevice *device,
                          const GstVideoInfo *info, GstBuffer *buffer, GstMapFlags flags)
{
    const gboolean is_cuda =
        device && device->stream && gst_spate_cuda_of_buffer(buffer) == device->stream->cuda;
    flags |= (GstMapFlags)GST_VIDEO_FRAME_MAP_FLAG_NO_REF;
    flags |= frame->is_on_stream ? GST_SPATE_MAP_ON_STREAM : 0;
    if (!fits(buffer, info) ||
        !(is_cuda ? gst_spate_cuda_map : gst_video_frame_map)(&frame->video, info, buffer, flags)) {
        frame->video.buffer = NULL;
        return FALSE;
    }
    frame->view.memory = is_cuda || frame->is_on_stream ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    frame->view.is_interlaced = GST_VIDEO_FRAME_IS_INTERLACED(&frame->video);
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        frame->view.image.data[plane] = GST_VIDEO_FRAME_PLANE_DATA(&frame->video, plane);
        frame->view.image.stride[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(&frame->video, plane);
    }
    const GstVideoCropMeta *crop = gst_spate_frame_crop(info, buffer);
    return !crop || apply_crop(frame, crop);
}

spate_status gst_spate_bytes_map(GstSpateBytes *bytes, const GstSpateDevice *device,
                                 GstBuffer *buffer, GstMapFlags flags, spate_error *error)
{
    const gboolean on_gpu = is_on_stream(device, buffer);
    if (!gst_buffer_map(buffer, &bytes->mapping, flags | (on_gpu ? GST_SPATE_MAP_ON_STREAM : 0)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "cannot map a buffer");
    bytes->buffer = buffer;
    bytes->memory = on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    return SPATE_OK;
}

void gst_spate_bytes_unmap(GstSpateBytes *bytes)
{
    if (bytes->buffer)
        gst_buffer_unmap(g_steal_pointer(&bytes->buffer), &bytes->mapping);
}

static spate_status read_notes(GstSpateFrame *frame, const GstSpateDevice *device,
                               spate_error *error)
{
    spate_array_notes *notes = &frame->view.notes;
    gst_structure_get_double(frame->fields, "nodata", &notes->nodata);
    const spate_colormap_params *hint =
        gst_spate_fields_get_struct(frame->fields, "colormap", sizeof(*hint));
    if (hint)
        notes->colors = hint->colors, notes->min = hint->min, notes->max = hint->max;

    const GValue *value = gst_structure_get_value(frame->fields, "statistics");
    GstBuffer *buffer = value && GST_VALUE_HOLDS_BUFFER(value) ? gst_value_get_buffer(value) : NULL;
    if (!buffer || gst_buffer_get_size(buffer) != sizeof(spate_statistics))
        return SPATE_OK;
    SPATE_TRY(gst_spate_bytes_map(&frame->statistics, device, buffer, GST_MAP_READ, error));
    notes->statistics = (const spate_statistics *)frame->statistics.mapping.data;
    notes->statistics_memory = frame->statistics.memory;
    frame->is_on_stream &= frame->statistics.memory == SPATE_MEMORY_DEVICE;
    return SPATE_OK;
}

static spate_status map_array(GstSpateFrame *frame, const GstSpateDevice *device,
                              const GstSpateArrayInfo *info, GstBuffer *buffer, GstMapFlags flags,
                              spate_error *error)
{
    spate_window at = {0, 0, info->width, info->height};
    frame->fields = gst_spate_array_fields(buffer);
    if (frame->fields)
        gst_structure_get(frame->fields, "x", G_TYPE_INT, &at.x, "y", G_TYPE_INT, &at.y, "width",
                          G_TYPE_INT, &at.width, "height", G_TYPE_INT, &at.height, NULL);
    SPATE_REQUIRE(at.x >= 0 && at.y >= 0 && at.width <= info->width - at.x &&
                      at.height <= info->height - at.y,
                  error, "a window of %dx%d at %d,%d is outside the %dx%d array", at.width,
                  at.height, at.x, at.y, info->width, info->height);
    SPATE_TRY(spate_check_size(at.width, at.height, "a buffer", error));
    SPATE_REQUIRE(gst_buffer_get_size(buffer) >= gst_spate_array_size(info, at), error,
                  "a buffer has %zu bytes, and its caps need %zu", gst_buffer_get_size(buffer),
                  gst_spate_array_size(info, at));
    SPATE_TRY(gst_spate_bytes_map(&frame->bytes, device, buffer, flags, error));

    spate_view *view = &frame->view;
    view->array = spate_array_tight(info->type, at.width, at.height, frame->bytes.mapping.data);
    view->memory = frame->bytes.memory;
    view->notes.x = at.x, view->notes.y = at.y;
    SPATE_TRY(spate_array_check(&view->array, "a buffer", error));
    return frame->fields ? read_notes(frame, device, error) : SPATE_OK;
}

spate_status gst_spate_frame_map(GstSpateFrame *frame, const GstSpateDevice *device,
                                 const GstSpateMedia *media, GstBuffer *buffer, GstMapFlags flags,
                                 spate_error *error)
{
    const GstVideoInfo *info = &media->video;
    frame->view = gst_spate_media_describe(media);
    frame->is_on_stream = is_on_stream(device, buffer);
    spate_status status = SPATE_OK;
    if (!media->is_video && !media->array.type)
        status = gst_spate_bytes_map(&frame->bytes, device, buffer, flags, error);
    else if (!media->is_video)
        status = map_array(frame, device, &media->array, buffer, flags, error);
    else if (!map_video(frame, device, info, buffer, flags))
        status = SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                            "A buffer of %zu bytes, with its metas, is not the %dx%d %s frame that "
                            "the caps describe",
                            gst_buffer_get_size(buffer), info->width, info->height,
                            GST_VIDEO_INFO_NAME(info));
    /* Only now, since a buffer with two references cannot be mapped for writing. */
    frame->buffer = gst_buffer_ref(buffer);
    return status;
}

void gst_spate_frame_clear(GstSpateFrame *frame)
{
    if (!frame->buffer)
        return;
    if (frame->video.buffer)
        gst_video_frame_unmap(&frame->video);
    gst_spate_bytes_unmap(&frame->statistics);
    gst_spate_bytes_unmap(&frame->bytes);
    gst_clear_buffer(&frame->buffer);
}

spate_array gst_spate_frame_channel(const GstSpateFrame *frame, int channel)
{
    const spate_view *view = &frame->view;
    if (view->kind != SPATE_PICTURE) {
        spate_array band = view->array;
        band.data = (guint8 *)band.data + band.stride * band.height * channel;
        return band;
    }
    const GstVideoFormatInfo *format = frame->video.info.finfo;
    const guint plane = format->plane[channel];
    const spate_type type = format->depth[0] > 8 ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8;
    return (spate_array){type,
                         view->width,
                         view->height,
                         view->memory,
                         (guint8 *)view->image.data[plane] + format->poffset[channel],
                         view->image.stride[plane],
                         format->pixel_stride[channel] / (int)spate_type_size(type)};
}

GstClockTime gst_spate_running_time(const GstSegment *segment, const GstBuffer *buffer,
                                    gboolean of_middle)
{
    if (segment->format != GST_FORMAT_TIME || !GST_BUFFER_PTS_IS_VALID(buffer))
        return GST_CLOCK_TIME_NONE;
    const GstClockTime length = GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->duration : 0;
    const GstClockTime time = buffer->pts + (of_middle           ? length / 2
                                             : segment->rate < 0 ? length
                                                                 : 0);
    return gst_segment_to_running_time(segment, GST_FORMAT_TIME,
                                       CLAMP(time, segment->start, segment->stop));
}
