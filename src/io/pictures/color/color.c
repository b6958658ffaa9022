#include "io/pictures/color/color.h"

#include <math.h>

#include "io/pictures/color/linear.h"
#include "io/pictures/module.h"

#define D65              \
    {                    \
        0.3127f, 0.3290f \
    }

const chromaticities srgb_primaries = {{0.64f, 0.33f}, {0.30f, 0.60f}, {0.15f, 0.06f}, D65};

/* Looks up H.273's ColourPrimaries; 0 and 2 are unspecified. */
static const chromaticities *primaries_of(int code)
{
    static const chromaticities known[] = {
        [4] = {{0.67f, 0.33f}, {0.21f, 0.71f}, {0.14f, 0.08f}, {0.310f, 0.316f}},
        [5] = {{0.64f, 0.33f}, {0.29f, 0.60f}, {0.15f, 0.06f}, D65},
        [6] = {{0.630f, 0.340f}, {0.310f, 0.595f}, {0.155f, 0.070f}, D65},
        [7] = {{0.630f, 0.340f}, {0.310f, 0.595f}, {0.155f, 0.070f}, D65},
        [8] = {{0.681f, 0.319f}, {0.243f, 0.692f}, {0.145f, 0.049f}, {0.310f, 0.316f}},
        [9] = {{0.708f, 0.292f}, {0.170f, 0.797f}, {0.131f, 0.046f}, D65},
        [11] = {{0.680f, 0.320f}, {0.265f, 0.690f}, {0.150f, 0.060f}, {0.314f, 0.351f}},
        [12] = {{0.680f, 0.320f}, {0.265f, 0.690f}, {0.150f, 0.060f}, D65},
        [22] = {{0.630f, 0.340f}, {0.295f, 0.605f}, {0.155f, 0.077f}, D65},
    };
    if (code <= 2)
        return &srgb_primaries;
    return (size_t)code < G_N_ELEMENTS(known) && known[code].white[0] > 0 ? &known[code] : NULL;
}

/* Returns the gamma of H.273's TransferCharacteristics: 0 for sRGB, or -1 if unknown. Video's
 * curves count as sRGB, because viewers show stills that way. */
static double gamma_of(int code)
{
    switch (code) {
    case 4:
        return 2.2;
    case 5:
        return 2.8;
    case 8:
        return 1;
    case 17:
        return 2.6;
    case 9:
    case 10:
        return -1;
    default:
        return code <= TRANSFER_HLG ? 0 : -1;
    }
}

static gboolean is_near(const float first[2], const float second[2])
{
    return fabsf(first[0] - second[0]) < 1e-3f && fabsf(first[1] - second[1]) < 1e-3f;
}

gboolean primaries_are_srgb(const chromaticities *primaries)
{
    const chromaticities *srgb = &srgb_primaries;
    return is_near(primaries->red, srgb->red) && is_near(primaries->green, srgb->green) &&
           is_near(primaries->blue, srgb->blue) && is_near(primaries->white, srgb->white);
}

int profile_colors(GBytes *profile)
{
    enum {
        SPACE_OFFSET = 16,
    };
    const char *space = profile ? g_bytes_get_region(profile, 4, SPACE_OFFSET, 1) : NULL;
    return !space                          ? 0
           : memcmp(space, "GRAY", 4) == 0 ? 1
           : memcmp(space, "RGB ", 4) == 0 ? 3
           : memcmp(space, "CMYK", 4) == 0 ? 4
                                           : 0;
}

gboolean color_set_space(picture *self, const chromaticities *primaries, double gamma,
                         GError **error)
{
    g_clear_pointer(&self->profile, g_bytes_unref);
    if (gamma == 0 && (self->was_grey || primaries_are_srgb(primaries)))
        return TRUE;
    const picture_module *icc = picture_module_load("icc", error);
    if (!icc)
        return FALSE;
    self->profile = icc->make_profile(self->was_grey ? NULL : primaries, gamma);
    return self->profile || FAIL(error, "its primaries do not make a colour space");
}

gboolean color_set_code_points(picture *self, picture_input *input, int primaries, int transfer,
                               GError **error)
{
    const chromaticities *known = primaries_of(primaries);
    if (!known || gamma_of(transfer) < 0)
        return FAIL(error,
                    "its colours, with H.273's primaries %d and transfer %d, are not supported",
                    primaries, transfer);
    if (transfer == TRANSFER_PQ || transfer == TRANSFER_HLG) {
        input->hdr_transfer = transfer;
        self->linear = linear_light_new(known);
    }
    return color_set_space(self, known, gamma_of(transfer), error);
}

/* Converts CMYK that has no profile: each ink takes away its share of the light. */
static void subtract_inks(const picture *rgb, const picture *inks)
{
    const int bytes = picture_sample_bytes(inks);
    const size_t channels = (size_t)picture_channels(rgb);
    const guint white = picture_white(inks);
    for (guint32 y = 0; y < (guint32)rgb->image.height; y++) {
        const guint8 *from = picture_row(inks, y);
        guint8 *to = picture_row(rgb, y);
        for (size_t x = 0; x < (size_t)rgb->image.width; x++)
            for (size_t i = 0; i < 3; i++)
                sample_set(to, x * channels + i, bytes,
                           sample_rescale(white - sample_get(from, 4 * x + i, bytes), white,
                                          white - sample_get(from, 4 * x + 3, bytes)));
    }
}

gboolean color_convert_inks(picture *self, GError **error)
{
    g_auto(picture) rgb = {0};
    if (!picture_init_for(&rgb, (pixel_layout){3, FALSE, picture_sample_bytes(self)},
                          (guint32)self->image.width, (guint32)self->image.height, error))
        return FALSE;
    memset(rgb.image.data[0], 0xff, (size_t)rgb.image.stride[0] * (size_t)rgb.image.height);
    if (profile_colors(self->profile) == 4) {
        const picture_module *icc = picture_module_load("icc", error);
        if (!icc || !icc->convert(&rgb, self, NULL, error))
            return FALSE;
    } else {
        subtract_inks(&rgb, self);
    }
    picture_take_pixels(self, &rgb);
    g_clear_pointer(&self->profile, g_bytes_unref);
    self->was_opaque = TRUE;
    return TRUE;
}

gboolean picture_to_srgb(picture *self, GError **error)
{
    if (!self->profile)
        return TRUE;
    const picture_module *icc = picture_module_load("icc", error);
    if (!icc || !icc->convert(self, self, NULL, error))
        return FALSE;
    g_clear_pointer(&self->profile, g_bytes_unref);
    g_clear_pointer(&self->linear, linear_light_free);
    return TRUE;
}

/* Copies to 16 bits. Converting in 8 bits would leave bands in a 16-bit result. */
static gboolean copy_deep(picture *self, const picture *source, GError **error)
{
    const gboolean is_grey = picture_channels(source) == 1;
    if (!picture_init(self, is_grey ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_RGBA64,
                      (guint32)source->image.width, (guint32)source->image.height, error))
        return FALSE;
    const pixel_layout layout = {picture_colors(source), !is_grey, 2};
    for (guint32 y = 0; y < (guint32)self->image.height; y++)
        picture_pack_row(source, layout, y, picture_row(self, y));
    return TRUE;
}

const picture *picture_in_profile(const picture *self, GBytes *profile, int sample_bytes,
                                  picture *spare, GError **error)
{
    if (self->profile && profile ? g_bytes_equal(self->profile, profile) : self->profile == profile)
        return self;
    const picture_module *icc = picture_module_load("icc", error);
    const gboolean deepens = sample_bytes > picture_sample_bytes(self);
    if (!icc || !(deepens ? copy_deep : picture_copy)(spare, self, error))
        return NULL;
    spare->profile = self->profile ? g_bytes_ref(self->profile) : NULL;
    /* A grey profile has no primaries, so use sRGB's, with the profile's curve. */
    if (profile_colors(profile) == 1 && !picture_to_srgb(spare, error))
        return NULL;
    if (!icc->convert(spare, spare, profile, error))
        return NULL;
    g_bytes_unref(spare->profile);
    spare->profile = profile ? g_bytes_ref(profile) : NULL;
    return spare;
}

gboolean color_in_profile(int *color, GBytes *profile, GError **error)
{
    guint8 rgb[4] = {(guint8)(*color >> 16), (guint8)(*color >> 8), (guint8)*color};
    const picture named = {
        {.format = SPATE_FORMAT_RGB, .width = 1, .height = 1, .data = {rgb}, .stride = {4}}};
    g_auto(picture) spare = {0};
    const picture *converted = picture_in_profile(&named, profile, 1, &spare, error);
    if (!converted)
        return FALSE;
    const guint8 *pixel = picture_row(converted, 0);
    *color = pixel[0] << 16 | pixel[1] << 8 | pixel[2];
    return TRUE;
}
