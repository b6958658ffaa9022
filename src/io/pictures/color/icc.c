#include "io/pictures/color/icc.h"

#include "io/pictures/color/color.h"
#include "io/pictures/module.h"

static GBytes *make_profile(const chromaticities *primaries, double gamma)
{
    enum {
        DATE_OFFSET = 24,
    };
    /* A fixed date, 1 January 2000, so that a picture always gives the same file. */
    static const guint8 date[12] = {0x07, 0xd0, 0, 1, 0, 1};
    cmsHPROFILE profile = icc_create(primaries, gamma);
    cmsUInt32Number size = 0;
    GBytes *made = NULL;
    if (profile && cmsSaveProfileToMem(profile, NULL, &size)) {
        guint8 *bytes = g_malloc0(size);
        cmsSaveProfileToMem(profile, bytes, &size);
        memcpy(bytes + DATE_OFFSET, date, sizeof(date));
        made = g_bytes_new_take(bytes, size);
    }
    cmsCloseProfile(profile);
    return made;
}

static cmsUInt32Number neutral_format(GBytes *profile)
{
    return profile_colors(profile) == 1 ? TYPE_GRAY_16 : TYPE_RGB_16;
}

/* Converts to or from grey: builds the tone curve of greys, and applies it to each colour
 * channel. */
static gboolean convert_tones(const picture *self, GBytes *target, GError **error)
{
    cmsHTRANSFORM transform = icc_transform_between(self->profile, neutral_format(self->profile),
                                                    target, neutral_format(target), error);
    if (!transform)
        return FALSE;
    const guint white = picture_white(self);
    g_autofree guint16 *table = g_new(guint16, white + 1);
    for (guint level = 0; level <= white; level++) {
        const guint16 grey = (guint16)(level * (G_MAXUINT16 / white));
        guint16 tone[3];
        cmsDoTransform(transform, (guint16[]){grey, grey, grey}, tone, 1);
        table[level] = (guint16)sample_rescale(tone[0], G_MAXUINT16, white);
    }
    cmsDeleteTransform(transform);

    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self);
    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        guint8 *row = picture_row(self, y);
        for (size_t i = 0; i < (size_t)self->image.width * channels; i++)
            if (i % channels < 3)
                sample_set(row, i, bytes, table[sample_get(row, i, bytes)]);
    }
    return TRUE;
}

/* Little CMS skips alpha, so the result keeps its own. */
static cmsUInt32Number rgb_format(const picture *self)
{
    return picture_sample_bytes(self) == 2 ? TYPE_RGBA_16
           : picture_channels(self) == 4   ? TYPE_RGBA_8
                                           : TYPE_RGB_8;
}

static gboolean convert(const picture *result, const picture *source, GBytes *target,
                        GError **error)
{
    const int colors = profile_colors(source->profile);
    if (colors == 1 || profile_colors(target) == 1 || picture_channels(source) == 1)
        return convert_tones(source, target, error);
    const cmsUInt32Number inks = picture_sample_bytes(source) == 2 ? TYPE_CMYK_16 : TYPE_CMYK_8;
    cmsHTRANSFORM transform =
        icc_transform_between(source->profile, colors == 4 ? inks : rgb_format(source), target,
                              rgb_format(result), error);
    if (!transform)
        return FALSE;
    for (guint32 y = 0; y < (guint32)source->image.height; y++)
        cmsDoTransform(transform, picture_row(source, y), picture_row(result, y),
                       (cmsUInt32Number)source->image.width);
    cmsDeleteTransform(transform);
    return TRUE;
}

const picture_module spate_picture_module = {SPATE_VERSION, .make_profile = make_profile,
                                             .convert = convert};
