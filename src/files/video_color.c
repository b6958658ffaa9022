#include "files/video_color.h"

#include <math.h>

#include "files/codecs.h"

#define WHITE_NITS 203.0f
#define NEARLY_WHITE 1.05f

/* SMPTE ST 2084. */
#define PQ_NITS 10000.0f
#define PQ_M1 0.1593017578125f
#define PQ_M2 78.84375f
#define PQ_C1 0.8359375f
#define PQ_C2 18.8515625f
#define PQ_C3 18.6875f

/* BT.2100, on a display of 1000 nits. The system gamma is applied to each channel, as zimg does. */
#define HLG_NITS 1000.0f
#define HLG_GAMMA 1.2f
#define HLG_A 0.17883277f
#define HLG_B 0.28466892f
#define HLG_C 0.55991073f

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
    GstVideoTransferFunction from, to;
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

/* Light is 1 at sRGB's white. */
static float to_light(GstVideoTransferFunction transfer, float signal)
{
    if (transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
        const float root = powf(signal, 1 / PQ_M2);
        return powf(fmaxf(root - PQ_C1, 0) / (PQ_C2 - PQ_C3 * root), 1 / PQ_M1) * PQ_NITS /
               WHITE_NITS;
    }
    if (transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) {
        const float scene =
            signal <= 0.5f ? signal * signal / 3 : (expf((signal - HLG_C) / HLG_A) + HLG_B) / 12;
        return powf(scene, HLG_GAMMA) * HLG_NITS / WHITE_NITS;
    }
    return signal <= 0.04045f ? signal / 12.92f : powf((signal + 0.055f) / 1.055f, 2.4f);
}

static float to_signal(GstVideoTransferFunction transfer, float light)
{
    if (transfer == GST_VIDEO_TRANSFER_SMPTE2084) {
        const float power = powf(light * WHITE_NITS / PQ_NITS, PQ_M1);
        return powf((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
    }
    if (transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) {
        const float scene = powf(light * WHITE_NITS / HLG_NITS, 1 / HLG_GAMMA);
        return scene <= 1 / 12.0f ? sqrtf(3 * scene) : HLG_A * logf(12 * scene - HLG_B) + HLG_C;
    }
    return light <= 0.0031308f ? 12.92f * light : 1.055f * powf(light, 1 / 2.4f) - 0.055f;
}

static guint convert_channel(const conversion *how, const float *light, int channel, float top)
{
    const float *row = (*how->primaries)[channel];
    const float mixed = row[0] * light[0] + row[1] * light[1] + row[2] * light[2];
    return (guint)lrintf(top * fminf(to_signal(how->to, fmaxf(mixed, 0)), 1));
}

static gboolean convert_picture(picture *self, conversion how, GError **error)
{
    const int bytes = picture_sample_bytes(self), levels = 1 << 8 * bytes;
    const size_t channels = (size_t)picture_channels(self);
    picture deep = *self;
    if (!picture_init(&deep, channels == 1 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_RGBA64,
                      (guint32)self->image.width, (guint32)self->image.height, error))
        return FALSE;
    g_autofree float *lights = g_new(float, levels);
    for (int i = 0; i < levels; i++)
        lights[i] = to_light(how.from, (float)i / (float)(levels - 1));

    gboolean clips = FALSE;
    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        const guint8 *row = picture_row(self, y);
        guint16 *out = (guint16 *)picture_row(&deep, y);
        for (size_t at = 0; at < (size_t)self->image.width * channels; at += channels) {
            float light[3];
            for (size_t i = 0; i < 3; i++)
                light[i] = lights[sample_get(row, at + (channels > 1 ? i : 0), bytes)];
            clips |= light[0] + light[1] + light[2] > 3 * NEARLY_WHITE;
            for (int i = 0; i < (channels > 1 ? 3 : 1); i++)
                *out++ = (guint16)convert_channel(&how, light, i, G_MAXUINT16);
            if (channels > 1)
                *out++ = channels == 4
                             ? (guint16)(sample_get(row, at + 3, bytes) * (bytes == 1 ? 257 : 1))
                             : G_MAXUINT16;
        }
    }
    g_free(self->image.data[0]);
    *self = deep;
    if (clips)
        picture_warn(self, "it is HDR, and what is brighter than sRGB's white is clipped");
    return TRUE;
}

static conversion towards(const GstVideoColorimetry *video)
{
    return (conversion){GST_VIDEO_TRANSFER_SRGB, video->transfer, &gamut_of(video)->from_709};
}

static conversion away_from(const GstVideoColorimetry *video)
{
    return (conversion){video->transfer, GST_VIDEO_TRANSFER_SRGB, &gamut_of(video)->to_709};
}

gboolean video_color_from_srgb(picture *self, const GstVideoColorimetry *video, GError **error)
{
    return !video_color_differs(video) || convert_picture(self, towards(video), error);
}

gboolean video_color_to_srgb(picture *self, const GstVideoColorimetry *video, GError **error)
{
    return !video_color_differs(video) || convert_picture(self, away_from(video), error);
}

static int convert_hex(int hex, conversion how)
{
    float light[3];
    for (int i = 0; i < 3; i++)
        light[i] = to_light(how.from, (float)(hex >> (16 - 8 * i) & 0xff) / G_MAXUINT8);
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
