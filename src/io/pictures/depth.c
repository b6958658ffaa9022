#include "io/pictures/depth.h"

#include "io/pictures/codecs.h"

static gboolean is_nodata(const picture *self, guint sample)
{
    return self->nodata.has_value && sample == self->nodata.value;
}

guint picture_peak(const picture *self)
{
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    guint peak = 0;
    for (int y = 0; y < self->image.height; y++) {
        const guint16 *row = (const guint16 *)picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width * channels; x += channels)
            for (size_t i = x; i < x + colors; i++)
                if (row[i] > peak && !is_nodata(self, row[i]))
                    peak = row[i];
    }
    return peak;
}

static gboolean alpha_fits(const picture *self, guint white)
{
    for (int y = 0; y < self->image.height; y++)
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            if (sample_get(picture_row(self, (guint32)y), 4 * x + 3, 2) > white)
                return FALSE;
    return TRUE;
}

void picture_scale_up(picture *self, int bits)
{
    const guint white = (1u << bits) - 1;
    const size_t channels = (size_t)picture_channels(self);
    const size_t scaled =
        channels == 4 && alpha_fits(self, white) ? 4 : (size_t)picture_colors(self);
    for (int y = 0; y < self->image.height; y++) {
        guint16 *row = (guint16 *)picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width * channels; x += channels)
            for (size_t i = x; i < x + scaled; i++)
                if (row[i] <= white)
                    row[i] = (guint16)sample_rescale(row[i], white, G_MAXUINT16);
    }
    if (self->nodata.value <= white)
        self->nodata.value = sample_rescale(self->nodata.value, white, G_MAXUINT16);
    self->bits = bits;
    self->may_be_unscaled = FALSE;
}

/* Whether every colour sample could come from shifting or scaling up this many bits. */
static gboolean is_scaled_up(const picture *self, int bits)
{
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    for (int y = 0; y < self->image.height; y++) {
        const guint16 *row = (const guint16 *)picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width * channels; x += channels) {
            for (size_t i = x; i < x + colors; i++) {
                const guint level = row[i] >> (16 - bits), shifted = level << (16 - bits);
                if (row[i] != shifted && row[i] != (shifted | shifted >> bits) &&
                    row[i] != sample_rescale(level, (1u << bits) - 1, G_MAXUINT16))
                    return FALSE;
            }
        }
    }
    return TRUE;
}

void picture_declare_bits(picture *self, int bits)
{
    if (picture_sample_bytes(self) == 1 || bits < 1 || bits > 15)
        return;
    self->bits = bits;
    const guint peak = picture_peak(self);
    if (peak == 0 || peak >> bits)
        return;
    if (is_scaled_up(self, bits))
        self->may_be_unscaled = bits <= 12; /* with more bits, this is not so dark */
    else
        picture_scale_up(self, bits);
}

void picture_truncate(picture *self)
{
    for (int y = 0; y < self->image.height; y++) {
        guint16 *row = (guint16 *)picture_row(self, (guint32)y);
        for (size_t i = 0; i < (size_t)self->image.width * (size_t)picture_channels(self); i++)
            row[i] = (guint16)((row[i] >> 8) * 0x101);
    }
}
