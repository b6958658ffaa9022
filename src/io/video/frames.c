#include "io/video/frames.h"

#include <libavutil/imgutils.h>

#include "io/video/packed.h"

static const struct {
    enum AVPixelFormat av;
    GstVideoFormat gst;
    spate_format picture;
} formats[] = {
    {AV_PIX_FMT_YUV420P, GST_VIDEO_FORMAT_I420},
    {AV_PIX_FMT_NV12, GST_VIDEO_FORMAT_NV12},
    {AV_PIX_FMT_YUV422P, GST_VIDEO_FORMAT_Y42B},
    {AV_PIX_FMT_YUYV422, GST_VIDEO_FORMAT_YUY2},
    {AV_PIX_FMT_YUV444P, GST_VIDEO_FORMAT_Y444},
    {AV_PIX_FMT_YUVA420P, GST_VIDEO_FORMAT_A420},
    {AV_PIX_FMT_YUV420P10LE, GST_VIDEO_FORMAT_I420_10LE},
    {AV_PIX_FMT_P010LE, GST_VIDEO_FORMAT_P010_10LE},
    {AV_PIX_FMT_YUV422P10LE, GST_VIDEO_FORMAT_I422_10LE},
    {AV_PIX_FMT_YUV444P10LE, GST_VIDEO_FORMAT_Y444_10LE},
    {AV_PIX_FMT_YUVA444P10LE, GST_VIDEO_FORMAT_A444_10LE},
    {AV_PIX_FMT_YUV420P12LE, GST_VIDEO_FORMAT_I420_12LE},
    {AV_PIX_FMT_YUV422P12LE, GST_VIDEO_FORMAT_I422_12LE},
    {AV_PIX_FMT_YUV444P12LE, GST_VIDEO_FORMAT_Y444_12LE},
    {AV_PIX_FMT_RGB24, GST_VIDEO_FORMAT_RGB, SPATE_FORMAT_RGB},
    {AV_PIX_FMT_BGR24, GST_VIDEO_FORMAT_BGR},
    {AV_PIX_FMT_RGB0, GST_VIDEO_FORMAT_RGBx},
    {AV_PIX_FMT_BGR0, GST_VIDEO_FORMAT_BGRx},
    {AV_PIX_FMT_RGBA, GST_VIDEO_FORMAT_RGBA, SPATE_FORMAT_RGBA},
    {AV_PIX_FMT_BGRA, GST_VIDEO_FORMAT_BGRA},
    {AV_PIX_FMT_RGBA64LE, GST_VIDEO_FORMAT_RGBA64_LE, SPATE_FORMAT_RGBA64},
    {AV_PIX_FMT_GRAY8, GST_VIDEO_FORMAT_GRAY8, SPATE_FORMAT_GRAY8},
    {AV_PIX_FMT_GRAY16LE, GST_VIDEO_FORMAT_GRAY16_LE, SPATE_FORMAT_GRAY16},
};

/* FFmpeg's JPEG formats are the plain ones in full range. */
static enum AVPixelFormat plain_format(enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_YUVJ420P   ? AV_PIX_FMT_YUV420P
           : format == AV_PIX_FMT_YUVJ422P ? AV_PIX_FMT_YUV422P
           : format == AV_PIX_FMT_YUVJ444P ? AV_PIX_FMT_YUV444P
                                           : format;
}

static gboolean has_matrix(const AVFrame *frame)
{
    return frame->colorspace != AVCOL_SPC_RGB && frame->colorspace != AVCOL_SPC_UNSPECIFIED &&
           frame->colorspace != AVCOL_SPC_RESERVED;
}

sampling sampling_of(const AVFrame *frame)
{
    const enum AVPixelFormat format = plain_format(frame->format);
    if (!format_is_yuv(format)) {
        const gboolean is_grey = av_pix_fmt_desc_get(format)->nb_components <= 2;
        return (sampling){format, AVCOL_SPC_RGB,
                          is_grey && frame->color_range == AVCOL_RANGE_MPEG ? AVCOL_RANGE_MPEG
                                                                            : AVCOL_RANGE_JPEG};
    }
    const gboolean is_full = frame->color_range == AVCOL_RANGE_JPEG || format != frame->format;
    return (sampling){format, has_matrix(frame) ? frame->colorspace : AVCOL_SPC_BT470BG,
                      is_full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG};
}

sampling sampling_for(enum AVPixelFormat format, const AVFrame *source)
{
    if (!format_is_yuv(format))
        return (sampling){format, AVCOL_SPC_RGB, AVCOL_RANGE_JPEG};
    const sampling own = sampling_of(source);
    if (format_is_yuv(source->format))
        return (sampling){format, own.matrix, own.range};
    const gboolean is_wide = source->color_primaries == AVCOL_PRI_BT2020;
    return (sampling){format, is_wide ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_BT709, AVCOL_RANGE_MPEG};
}

static const char *matrix_name(enum AVColorSpace matrix)
{
    switch (matrix) {
    case AVCOL_SPC_BT709:
        return "bt709";
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
        return "bt2020";
    case AVCOL_SPC_FCC:
        return "fcc";
    case AVCOL_SPC_SMPTE240M:
        return "smpte240m";
    default:
        return "bt601";
    }
}

static const char *range_name(enum AVColorRange range)
{
    return range == AVCOL_RANGE_JPEG ? "pc" : "tv";
}

static void append_scale(GString *filters, sampling from, sampling to, const char *matrix,
                         const char *size, gboolean is_interlaced)
{
    /* swscale's fast code is a few levels off between YUV and RGB, but not within YUV. */
    const char *flags = format_is_yuv(from.format) && format_is_yuv(to.format)
                            ? (size ? "bicubic" : "bilinear")
                            : "bicubic+accurate_rnd+full_chroma_int";
    g_string_append_printf(filters,
                           ",scale=%s:in_color_matrix=%s:out_color_matrix=%s:in_range=%s:"
                           "out_range=%s:interl=%d:flags=%s,"
                           "format=%s",
                           size ? size : "iw:ih", matrix, matrix, range_name(from.range),
                           range_name(to.range), is_interlaced, flags,
                           av_get_pix_fmt_name(to.format));
}

/* Returns the planar RGB through which swscale converts between these two more quickly, to the same
 * samples, or else NONE. Its code for packed RGB works a pixel at a time. */
static enum AVPixelFormat quicker_route(enum AVPixelFormat from, enum AVPixelFormat to)
{
    if (format_is_yuv(from) && to == AV_PIX_FMT_RGBA && format_has_alpha(from))
        return AV_PIX_FMT_GBRAP;
    if ((format_is_yuv(from) && to == AV_PIX_FMT_RGBA64LE) ||
        (format_is_yuv(to) && from == AV_PIX_FMT_RGBA64LE))
        return format_has_alpha(from) && format_has_alpha(to) ? AV_PIX_FMT_GBRAP16LE
                                                              : AV_PIX_FMT_GBRP16LE;
    return AV_PIX_FMT_NONE;
}

static enum AVPixelFormat planar_rgb_for(enum AVPixelFormat format)
{
    if (format_depth(format) > 8)
        return format_has_alpha(format) ? AV_PIX_FMT_GBRAP16LE : AV_PIX_FMT_GBRP16LE;
    return format_has_alpha(format) ? AV_PIX_FMT_GBRAP : AV_PIX_FMT_GBRP;
}

void append_conversion(GString *filters, sampling from, sampling to, const char *size,
                       gboolean is_interlaced)
{
    const char *in = matrix_name(format_is_yuv(from.format) ? from.matrix : to.matrix);
    const char *out = format_is_yuv(to.format) ? matrix_name(to.matrix) : in;
    if (!size && from.format == to.format && from.range == to.range && g_str_equal(in, out))
        return;
    /* Change matrices through RGB, because swscale's direct conversion loses a level or two. */
    const enum AVPixelFormat through = !g_str_equal(in, out) ? planar_rgb_for(from.format)
                                       : size                ? AV_PIX_FMT_NONE
                                              : quicker_route(from.format, to.format);
    if (through != AV_PIX_FMT_NONE) {
        const sampling rgb = {through, AVCOL_SPC_RGB, AVCOL_RANGE_JPEG};
        append_scale(filters, from, rgb, in, NULL, is_interlaced);
        from = rgb;
    }
    append_scale(filters, from, to, out, size, is_interlaced);
}

gboolean frame_is_transparent(const AVFrame *frame)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(frame->format);
    const gboolean has_palette = (layout->flags & AV_PIX_FMT_FLAG_PAL) != 0;
    const int alpha = layout->nb_components - 1;
    const guint opaque = (1u << MIN(layout->comp[alpha].depth, 16)) - 1;
    g_autofree guint16 *row = g_new(guint16, frame->width);
    for (int y = 0; format_has_alpha(frame->format) && y < frame->height; y++) {
        av_read_image_line(row, (const uint8_t **)frame->data, frame->linesize, layout, 0, y, alpha,
                           frame->width, 0);
        for (int x = 0; x < frame->width; x++)
            if ((has_palette ? ((const guint32 *)frame->data[1])[row[x]] >> 24 : row[x]) != opaque)
                return TRUE;
    }
    return FALSE;
}

GstCaps *frame_caps(gboolean with_ayuv)
{
    GstVideoFormat all[G_N_ELEMENTS(formats) + 1] = {[G_N_ELEMENTS(formats)] =
                                                         GST_VIDEO_FORMAT_AYUV};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        all[i] = formats[i].gst;
    return gst_video_make_raw_caps(all, G_N_ELEMENTS(formats) + !!with_ayuv);
}

enum AVPixelFormat closest_format(const GstCaps *caps, enum AVPixelFormat source,
                                  gboolean has_alpha)
{
    enum AVPixelFormat best = AV_PIX_FMT_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(GstCaps) one = gst_video_make_raw_caps(&formats[i].gst, 1);
        if (!gst_caps_can_intersect(caps, one))
            continue;
        if (formats[i].av == plain_format(source))
            return formats[i].av;
        best =
            av_find_best_pix_fmt_of_2(best, formats[i].av, plain_format(source), has_alpha, NULL);
    }
    return best;
}

GstVideoFormat gst_format_of(enum AVPixelFormat format)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].av == format)
            return formats[i].gst;
    return GST_VIDEO_FORMAT_UNKNOWN;
}

GstVideoInfo video_info_of(const AVFrame *frame, GstVideoFormat format, sampling as)
{
    GstVideoInfo info;
    gst_video_info_init(&info);
    gst_video_info_set_interlaced_format(&info, format,
                                         frame_fields(frame).is_interlaced
                                             ? GST_VIDEO_INTERLACE_MODE_INTERLEAVED
                                             : GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
                                         (guint)frame->width, (guint)frame->height);
    if (frame_fields(frame).is_interlaced)
        GST_VIDEO_INFO_FIELD_ORDER(&info) = frame_fields(frame).is_top_first
                                                ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                                : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
    if (GST_VIDEO_INFO_IS_RGB(&info))
        as = (sampling){as.format, AVCOL_SPC_RGB, AVCOL_RANGE_JPEG};
    info.colorimetry = (GstVideoColorimetry){
        as.range == AVCOL_RANGE_JPEG ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235,
        GST_VIDEO_INFO_IS_GRAY(&info) ? GST_VIDEO_COLOR_MATRIX_BT601
                                      : gst_video_color_matrix_from_iso(as.matrix),
        gst_video_transfer_function_from_iso(frame->color_trc),
        gst_video_color_primaries_from_iso(frame->color_primaries),
    };
    const gboolean is_centred = frame->chroma_location == AVCHROMA_LOC_CENTER;
    if (GST_VIDEO_INFO_IS_YUV(&info))
        info.chroma_site = is_centred ? GST_VIDEO_CHROMA_SITE_JPEG : GST_VIDEO_CHROMA_SITE_MPEG2;
    return info;
}

static void unmap(void *mapping, uint8_t *data)
{
    gst_video_frame_unmap(mapping);
    g_free(mapping);
}

/* Takes the mapping. */
static void share_planes(AVFrame *frame, GstVideoFrame *mapping)
{
    const GstVideoInfo *info = &mapping->info;
    frame->buf[0] = av_buffer_create(mapping->data[0], 0, unmap, mapping, AV_BUFFER_FLAG_READONLY);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].gst == GST_VIDEO_INFO_FORMAT(info))
            frame->format = formats[i].av;
    frame->width = info->width;
    frame->height = info->height;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        frame->data[plane] = mapping->data[plane];
        frame->linesize[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(mapping, plane);
    }
}

gboolean frame_from_buffer(AVFrame *frame, GstBuffer *buffer, const GstVideoInfo *info)
{
    GstVideoFrame *mapping = g_new(GstVideoFrame, 1);
    if (!gst_video_frame_map(mapping, info, buffer, GST_MAP_READ)) {
        g_free(mapping);
        return FALSE;
    }
    frame->colorspace = gst_video_color_matrix_to_iso(info->colorimetry.matrix);
    frame->color_range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ? AVCOL_RANGE_MPEG
                                                                                 : AVCOL_RANGE_JPEG;
    frame->sample_aspect_ratio = (AVRational){info->par_n, info->par_d};
    frame_set_fields(frame, (field_order){GST_VIDEO_FRAME_IS_INTERLACED(mapping),
                                          GST_VIDEO_FRAME_IS_TFF(mapping)});
    if (GST_VIDEO_INFO_FORMAT(info) != GST_VIDEO_FORMAT_AYUV) {
        share_planes(frame, mapping);
        return TRUE;
    }
    const gboolean is_unpacked = unpack_ayuv(frame, mapping);
    unmap(mapping, NULL);
    return is_unpacked;
}

void frame_to_buffer(GstBuffer *buffer, const GstVideoInfo *info, const AVFrame *frame, sampling as)
{
    GstVideoFrame mapping;
    if (!gst_video_frame_map(&mapping, info, buffer, GST_MAP_WRITE))
        g_return_if_reached();
    if (gst_format_of(as.format) != GST_VIDEO_INFO_FORMAT(info))
        pack_frame(&mapping, frame, as);
    else
        av_image_copy((uint8_t **)mapping.data, mapping.info.stride, (const uint8_t **)frame->data,
                      frame->linesize, frame->format, frame->width, frame->height);
    gst_video_frame_unmap(&mapping);
}

gboolean frame_from_image(AVFrame *frame, const spate_image *image)
{
    av_frame_unref(frame);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].picture == image->format)
            frame->format = formats[i].av;
    frame->width = image->width;
    frame->height = image->height;
    frame->color_range = AVCOL_RANGE_JPEG;
    frame->color_primaries = AVCOL_PRI_BT709;
    frame->color_trc = AVCOL_TRC_IEC61966_2_1;
    if (av_frame_get_buffer(frame, 0) < 0)
        return FALSE;
    av_image_copy_plane(frame->data[0], frame->linesize[0], image->data[0], (int)image->stride[0],
                        av_image_get_linesize(frame->format, frame->width, 0), frame->height);
    return TRUE;
}

spate_image frame_as_image(const AVFrame *frame)
{
    spate_image image = {.width = frame->width,
                         .height = frame->height,
                         .data = {frame->data[0]},
                         .stride = {frame->linesize[0]}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].av == frame->format)
            image.format = formats[i].picture;
    return image;
}
