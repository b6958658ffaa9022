#include "io/pictures/color/video.h"

#include <math.h>

#include "io/pictures/color/color.h"
#include "io/pictures/color/linear.h"

typedef float matrix[3][3];

/* Linear light, from BT.709's primaries and back. */
static const struct gamut {
    matrix from_709, to_709;
} bt2020 = {{{0.627404f, 0.329283f, 0.043313f},
             {0.069097f, 0.919540f, 0.011362f},
             {0.016391f, 0.088013f, 0.895595f}},
            {{1.660491f, -0.587641f, -0.072850f},
             {-0.124550f, 1.132900f, -0.008349f},
             {-0.018151f, -0.100579f, 1.118730f}}},
  p3 = {{{0.822462f, 0.177538f, 0}, {0.033194f, 0.966806f, 0}, {0.017083f, 0.072397f, 0.910520f}},
        {{1.224940f, -0.224940f, 0},
         {-0.042057f, 1.042057f, 0},
         {-0.019638f, -0.078636f, 1.098274f}}},
  bt709 = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

typedef struct conversion {
    int from, to; /* transfers, as in H.273 */
    const matrix *primaries;
} conversion;

static gboolean is_hdr(GstVideoTransferFunction transfer)
{
    return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

static const struct gamut *gamut_of(const GstVideoColorimetry *video)
{
    switch (video->primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
        return &bt2020;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
        return &p3;
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
        return is_hdr(video->transfer) ? &bt2020 : &bt709;
    default:
        return &bt709;
    }
}

gboolean video_color_differs(const GstVideoColorimetry *video)
{
    return is_hdr(video->transfer) || gamut_of(video) != &bt709;
}

static float mix(const conversion *how, const float *light, int channel)
{
    const float *row = (*how->primaries)[channel];
    return row[0] * light[0] + row[1] * light[1] + row[2] * light[2];
}

static guint convert_channel(const conversion *how, const float *light, int channel, float top)
{
    const float signal = transfer_to_signal(how->to, fmaxf(mix(how, light, channel), 0));
    return (guint)lrintf(top * fminf(signal, 1));
}

/* Sets a row from light that is not premultiplied. It may overwrite `rgba`. */
static void set_row(const picture *self, guint32 y, const conversion *how, float *rgba)
{
    const size_t width = (size_t)self->image.width;
    guint16 *out = (guint16 *)picture_row(self, y);
    for (float *pixel = rgba; pixel < rgba + 4 * width; pixel += 4) {
        const float light[3] = {pixel[0], pixel[1], pixel[2]};
        for (int i = 0; self->linear && i < 3; i++)
            pixel[i] = mix(how, light, i) * pixel[3];
        for (int i = 0; !self->linear && i < picture_channels(self); i++)
            *out++ = (guint16)(i < 3 ? convert_channel(how, light, i, G_MAXUINT16)
                                     : lrintf(pixel[3] * G_MAXUINT16));
    }
    if (self->linear)
        linear_set_row(self, y, rgba);
}

static gboolean convert_picture(picture *self, conversion how, GError **error)
{
    const int bytes = picture_sample_bytes(self);
    const guint white = picture_white(self);
    const size_t channels = (size_t)picture_channels(self), width = (size_t)self->image.width;
    g_auto(picture) deep = {0};
    if (!picture_init(&deep, channels == 1 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_RGBA64,
                      (guint32)width, (guint32)self->image.height, error))
        return FALSE;
    if (how.from == TRANSFER_PQ || how.from == TRANSFER_HLG)
        deep.linear = linear_light_new(&srgb_primaries);
    g_autofree float *curve = g_new(float, white + 1), *rgba = g_new(float, 4 * width);
    for (guint level = 0; level <= white; level++)
        curve[level] = transfer_to_light(how.from, (float)level / (float)white);

    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        const guint8 *row = picture_row(self, y);
        for (size_t x = 0; x < width; x++) {
            for (size_t i = 0; i < 3; i++)
                rgba[4 * x + i] =
                    curve[sample_get(row, x * channels + (channels > 1 ? i : 0), bytes)];
            rgba[4 * x + 3] =
                channels == 4 ? (float)sample_get(row, 4 * x + 3, bytes) / (float)white : 1;
        }
        set_row(&deep, y, &how, rgba);
    }
    picture_take_pixels(self, &deep);
    g_clear_pointer(&self->linear, linear_light_free);
    self->linear = g_steal_pointer(&deep.linear);
    return TRUE;
}

static int transfer_of(const GstVideoColorimetry *video)
{
    return (int)gst_video_transfer_function_to_iso(video->transfer);
}

static conversion towards(const GstVideoColorimetry *video)
{
    return (conversion){TRANSFER_SRGB, transfer_of(video), &gamut_of(video)->from_709};
}

static conversion away_from(const GstVideoColorimetry *video)
{
    return (conversion){transfer_of(video), TRANSFER_SRGB, &gamut_of(video)->to_709};
}

gboolean video_color_from_srgb(picture *self, const GstVideoColorimetry *video, GError **error)
{
    return !video_color_differs(video) || convert_picture(self, towards(video), error);
}

gboolean video_color_to_srgb(picture *self, const GstVideoColorimetry *video, GError **error)
{
    return !video_color_differs(video) || convert_picture(self, away_from(video), error);
}

gboolean color_convert_hdr(picture *self, int transfer, GError **error)
{
    const chromaticities primaries = self->linear->primaries;
    if (!convert_picture(self, (conversion){transfer, TRANSFER_SRGB, &bt709.to_709}, error))
        return FALSE;
    self->linear->primaries = primaries;
    self->bits = 16;
    return TRUE;
}

static int convert_hex(int hex, conversion how)
{
    float light[3];
    for (int i = 0; i < 3; i++)
        light[i] = transfer_to_light(how.from, (float)(hex >> (16 - 8 * i) & 0xff) / G_MAXUINT8);
    guint color = 0;
    for (int i = 0; i < 3; i++)
        color = color << 8 | convert_channel(&how, light, i, G_MAXUINT8);
    return (int)color;
}

int video_color_from_hex(int srgb, const GstVideoColorimetry *video)
{
    return video_color_differs(video) ? convert_hex(srgb, towards(video)) : srgb;
}

int video_color_to_hex(int color, const GstVideoColorimetry *video)
{
    return video_color_differs(video) ? convert_hex(color, away_from(video)) : color;
}
