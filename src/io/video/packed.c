#include "io/video/packed.h"

#define ROW(type, frame, plane, y) \
    ((type *)((frame)->data[plane] + (ptrdiff_t)(y) * (frame)->linesize[plane]))

/* Luma's weights, and the levels of YUV with RGB and alpha from 0 to 65535. */
typedef struct levels {
    float red, green, blue;
    float black, middle, top;
    float luma_gain, chroma_gain, alpha_gain;
} levels;

gboolean packs_to_rgba64(enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_YUV444P10LE || format == AV_PIX_FMT_YUVA444P10LE ||
           format == AV_PIX_FMT_YUV444P12LE || format == AV_PIX_FMT_YUVA444P12LE;
}

static levels levels_of(sampling as)
{
    gdouble red = 0.299, blue = 0.114;
    gst_video_color_matrix_get_Kr_Kb(gst_video_color_matrix_from_iso(as.matrix), &red, &blue);
    const float step = (float)(1 << (format_depth(as.format) - 8)), top = 256 * step - 1;
    const gboolean is_full = as.range == AVCOL_RANGE_JPEG;
    return (levels){
        .red = (float)red,
        .green = (float)(1 - red - blue),
        .blue = (float)blue,
        .black = is_full ? 0 : 16 * step,
        .middle = 128 * step,
        .top = top,
        .luma_gain = (is_full ? top : 219 * step) / G_MAXUINT16,
        .chroma_gain = (is_full ? top : 224 * step) / G_MAXUINT16,
        .alpha_gain = top / G_MAXUINT16,
    };
}

static inline guint16 round_within(float value, float top)
{
    value = value > 0 ? value : 0;
    return (guint16)(int)((value < top ? value : top) + 0.5f);
}

static inline void pack_rgba64_row(guint16 *restrict rgba, const AVFrame *planar, int y, levels of,
                                   gboolean has_alpha)
{
    const guint16 *luma = ROW(guint16, planar, 0, y), *u = ROW(guint16, planar, 1, y);
    const guint16 *v = ROW(guint16, planar, 2, y);
    const guint16 *alpha = has_alpha ? ROW(guint16, planar, 3, y) : NULL;
    const float per_luma = 1 / of.luma_gain, per_alpha = 1 / of.alpha_gain;
    const float per_u = 2 * (1 - of.blue) / of.chroma_gain,
                per_v = 2 * (1 - of.red) / of.chroma_gain;
    const float red_share = of.red / of.green, blue_share = of.blue / of.green;
    for (ptrdiff_t x = 0, width = planar->width; x < width; x++) {
        const float grey = ((float)luma[x] - of.black) * per_luma;
        const float blue = ((float)u[x] - of.middle) * per_u,
                    red = ((float)v[x] - of.middle) * per_v;
        rgba[4 * x] = round_within(grey + red, G_MAXUINT16);
        rgba[4 * x + 1] = round_within(grey - red_share * red - blue_share * blue, G_MAXUINT16);
        rgba[4 * x + 2] = round_within(grey + blue, G_MAXUINT16);
        rgba[4 * x + 3] =
            has_alpha ? round_within((float)alpha[x] * per_alpha, G_MAXUINT16) : G_MAXUINT16;
    }
}

static void pack_ayuv_row(guint8 *restrict ayuv, const AVFrame *planar, int y)
{
    const guint8 *luma = ROW(guint8, planar, 0, y), *alpha = ROW(guint8, planar, 3, y);
    const guint8 *u = ROW(guint8, planar, 1, y / 2), *v = ROW(guint8, planar, 2, y / 2);
    const ptrdiff_t width = planar->width, pairs = width / 2;
    for (ptrdiff_t x = 0; x < pairs; x++) {
        for (int i = 0; i < 2; i++) {
            guint8 *pixel = ayuv + 4 * (2 * x + i);
            pixel[0] = alpha[2 * x + i];
            pixel[1] = luma[2 * x + i];
            pixel[2] = u[x];
            pixel[3] = v[x];
        }
    }
    if (width % 2)
        memcpy(ayuv + 8 * pairs, (guint8[]){alpha[width - 1], luma[width - 1], u[pairs], v[pairs]},
               4);
}

void pack_frame(const GstVideoFrame *packed, const AVFrame *planar, sampling as)
{
    const levels of = levels_of(as);
    for (int y = 0; y < planar->height; y++) {
        void *row = (guint8 *)packed->data[0] + (ptrdiff_t)y * packed->info.stride[0];
        if (GST_VIDEO_FRAME_FORMAT(packed) == GST_VIDEO_FORMAT_AYUV)
            pack_ayuv_row(row, planar, y);
        else if (format_has_alpha(as.format))
            pack_rgba64_row(row, planar, y, of, TRUE);
        else
            pack_rgba64_row(row, planar, y, of, FALSE);
    }
}

static gboolean allocate(AVFrame *planar, enum AVPixelFormat format, int width, int height)
{
    planar->format = format;
    planar->width = width;
    planar->height = height;
    return av_frame_get_buffer(planar, 0) >= 0;
}

static void unpack_luma_row(guint8 *restrict luma, guint8 *restrict alpha, const guint8 *ayuv,
                            ptrdiff_t width)
{
    for (ptrdiff_t x = 0; x < width; x++) {
        alpha[x] = ayuv[4 * x];
        luma[x] = ayuv[4 * x + 1];
    }
}

/* Averages each two by two. */
static void unpack_chroma_row(guint8 *restrict u, guint8 *restrict v, const guint8 *above,
                              const guint8 *below, ptrdiff_t width)
{
    const ptrdiff_t pairs = width / 2;
    for (ptrdiff_t x = 0; x < pairs; x++, above += 8, below += 8) {
        u[x] = (guint8)((above[2] + above[6] + below[2] + below[6] + 2) >> 2);
        v[x] = (guint8)((above[3] + above[7] + below[3] + below[7] + 2) >> 2);
    }
    if (width % 2) {
        u[pairs] = (guint8)((above[2] + below[2] + 1) >> 1);
        v[pairs] = (guint8)((above[3] + below[3] + 1) >> 1);
    }
}

gboolean unpack_ayuv(AVFrame *planar, const GstVideoFrame *packed)
{
    const int width = packed->info.width, height = packed->info.height;
    const ptrdiff_t stride = packed->info.stride[0];
    if (!allocate(planar, AV_PIX_FMT_YUVA420P, width, height))
        return FALSE;
    for (int y = 0; y < height; y++) {
        const guint8 *row = (const guint8 *)packed->data[0] + y * stride;
        unpack_luma_row(ROW(guint8, planar, 0, y), ROW(guint8, planar, 3, y), row, width);
        if (y % 2 == 0)
            unpack_chroma_row(ROW(guint8, planar, 1, y / 2), ROW(guint8, planar, 2, y / 2), row,
                              y + 1 < height ? row + stride : row, width);
    }
    return TRUE;
}

static void unpack_color_row(guint16 *restrict luma, guint16 *restrict u, guint16 *restrict v,
                             const guint16 *rgba, ptrdiff_t width, levels of)
{
    const float to_u = of.chroma_gain / (2 * (1 - of.blue)),
                to_v = of.chroma_gain / (2 * (1 - of.red));
    for (ptrdiff_t x = 0; x < width; x++) {
        const float red = rgba[4 * x], green = rgba[4 * x + 1], blue = rgba[4 * x + 2];
        const float grey = of.red * red + of.green * green + of.blue * blue;
        luma[x] = round_within(of.black + of.luma_gain * grey, of.top);
        u[x] = round_within(of.middle + to_u * (blue - grey), of.top);
        v[x] = round_within(of.middle + to_v * (red - grey), of.top);
    }
}

static void unpack_alpha_row(guint16 *restrict alpha, const guint16 *rgba, ptrdiff_t width,
                             levels of)
{
    for (ptrdiff_t x = 0; x < width; x++)
        alpha[x] = round_within(of.alpha_gain * (float)rgba[4 * x + 3], of.top);
}

gboolean unpack_rgba64(AVFrame *planar, sampling as, const AVFrame *packed)
{
    if (!allocate(planar, as.format, packed->width, packed->height) ||
        av_frame_copy_props(planar, packed) < 0)
        return FALSE;
    planar->colorspace = as.matrix;
    planar->color_range = as.range;
    const levels of = levels_of(as);
    for (int y = 0; y < packed->height; y++) {
        const guint16 *rgba = ROW(guint16, packed, 0, y);
        unpack_color_row(ROW(guint16, planar, 0, y), ROW(guint16, planar, 1, y),
                         ROW(guint16, planar, 2, y), rgba, packed->width, of);
        if (format_has_alpha(as.format))
            unpack_alpha_row(ROW(guint16, planar, 3, y), rgba, packed->width, of);
    }
    return TRUE;
}
