#include "io/video/write/retag.h"

static GstVideoColorimetry colors_at(GstElement *element, const char *name)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, name);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstVideoInfo info;
    return caps && gst_video_info_from_caps(&info, caps) ? info.colorimetry
                                                         : (GstVideoColorimetry){0};
}

static void follow(AVFrame *original, GstElement *element)
{
    const GstVideoColorimetry in = colors_at(element, "sink"), out = colors_at(element, "src");
    if (out.transfer != in.transfer) {
        /* Video's usual tag, since SDR's curves count as one. */
        original->color_trc = out.transfer == GST_VIDEO_TRANSFER_SRGB
                                  ? AVCOL_TRC_BT709
                                  : gst_video_transfer_function_to_iso(out.transfer);
        av_frame_remove_side_data(original, AV_FRAME_DATA_DYNAMIC_HDR_PLUS);
    }
    if (out.primaries != in.primaries) {
        original->color_primaries = gst_video_color_primaries_to_iso(out.primaries);
        if (format_is_yuv(original->format))
            original->colorspace = original->color_primaries == AVCOL_PRI_BT2020
                                       ? AVCOL_SPC_BT2020_NCL
                                       : AVCOL_SPC_BT709;
    }
}

void retag(AVFrame *original, const video_conversion *conversion, const AVFrame *filtered)
{
    static const enum AVColorSpace matrices[] = {
        [SPATE_MATRIX_BT601] = AVCOL_SPC_SMPTE170M,
        [SPATE_MATRIX_BT709] = AVCOL_SPC_BT709,
        [SPATE_MATRIX_BT2020] = AVCOL_SPC_BT2020_NCL,
    };
    const gboolean was_hdr = frame_is_hdr(original);
    const gboolean is_deeper = format_depth(filtered->format) > format_depth(original->format);
    for (guint i = conversion->elements ? conversion->elements->len : 0; i-- > 0;)
        follow(original, conversion->elements->pdata[i]);

    sampling own = sampling_of(original);
    if (conversion->sets_format || (frame_is_hdr(original) && !was_hdr && is_deeper))
        own = sampling_for(filtered->format, original);
    else if ((conversion->range || conversion->matrix) && !format_is_yuv(own.format))
        own = sampling_for(
            format_depth(own.format) > 8 ? AV_PIX_FMT_YUV444P16LE : AV_PIX_FMT_YUV444P, original);
    else if (!conversion->range && !conversion->matrix)
        return;
    original->format = own.format;
    original->colorspace = conversion->matrix ? matrices[conversion->matrix] : own.matrix;
    original->color_range = !conversion->range                      ? own.range
                            : conversion->range == SPATE_RANGE_FULL ? AVCOL_RANGE_JPEG
                                                                    : AVCOL_RANGE_MPEG;
}

static gboolean has_same_samples(enum AVPixelFormat a, enum AVPixelFormat b)
{
    const AVPixFmtDescriptor *first = av_pix_fmt_desc_get(a), *second = av_pix_fmt_desc_get(b);
    return first->nb_components == second->nb_components && format_is_yuv(a) == format_is_yuv(b) &&
           format_depth(a) == format_depth(b) && first->log2_chroma_w == second->log2_chroma_w &&
           first->log2_chroma_h == second->log2_chroma_h;
}

gboolean retag_check(const AVFrame *original, const video_conversion *conversion, sampling chosen,
                     const char *codec, GError **error)
{
    const sampling asked = sampling_of(original);
    const char *flag = conversion->sets_format && !has_same_samples(asked.format, chosen.format)
                           ? "pixel-format"
                       : conversion->range && asked.range != chosen.range    ? "range"
                       : conversion->matrix && asked.matrix != chosen.matrix ? "matrix"
                                                                             : NULL;
    return !flag || FAIL(error, "%s would not have that --%s; --codec ffv1 in a .mkv holds any",
                         codec ? codec : "a picture", flag);
}
