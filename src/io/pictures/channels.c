/* Converts between a picture's channels and those of a file. */
#include <math.h>

#include "io/pictures/codecs.h"

gboolean picture_is_grey(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self);
    for (int y = 0; channels > 1 && y < self->image.height; y++) {
        const guint8 *row = picture_row(self, (guint32)y);
        for (size_t i = 0; i < (size_t)self->image.width * channels; i += channels) {
            const guint red = sample_get(row, i, bytes);
            if (red != sample_get(row, i + 1, bytes) || red != sample_get(row, i + 2, bytes))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean picture_is_opaque(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const guint white = picture_white(self);
    for (int y = 0; picture_channels(self) == 4 && y < self->image.height; y++) {
        const guint8 *row = picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            if (sample_get(row, 4 * x + 3, bytes) != white)
                return FALSE;
    }
    return TRUE;
}

void picture_collapse_grey(picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self);
    if (channels == 1 || !picture_is_grey(self) || !picture_is_opaque(self))
        return;
    const picture color = *self;
    self->image.format = bytes == 1 ? SPATE_FORMAT_GRAY8 : SPATE_FORMAT_GRAY16;
    self->image.stride[0] = picture_stride(self);
    for (guint32 y = 0; y < (guint32)self->image.height; y++)
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            sample_set(picture_row(self, y), x, bytes,
                       sample_get(picture_row(&color, y), x * channels, bytes));
    if (!self->was_grey)
        g_clear_pointer(&self->profile, g_bytes_unref);
    self->was_grey = self->was_opaque = TRUE;
}

void picture_unpremultiply(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const guint white = picture_white(self);
    for (int y = 0; y < self->image.height; y++) {
        guint8 *row = picture_row(self, (guint32)y);
        for (size_t i = 0; i < 4 * (size_t)self->image.width; i += 4) {
            const guint alpha = sample_get(row, i + 3, bytes);
            for (size_t c = i; alpha && c < i + 3; c++)
                sample_set(row, c, bytes, sample_rescale(sample_get(row, c, bytes), alpha, white));
        }
    }
}

const guint8 *picture_pack_row(const picture *self, pixel_layout layout, guint32 y, guint8 *spare)
{
    const guint8 *row = picture_row(self, y);
    const int bytes = picture_sample_bytes(self);
    const size_t from = (size_t)picture_channels(self), colors = (size_t)layout.colors;
    const size_t to = colors + (layout.alpha ? 1 : 0);
    if (from == to && bytes == layout.sample_bytes)
        return row;

    const float white = (float)picture_white(self);
    const float scale = (layout.sample_bytes == 1 ? G_MAXUINT8 : G_MAXUINT16) / white;
    for (size_t x = 0; x < (size_t)self->image.width; x++) {
        const float alpha = from == 4 ? (float)sample_get(row, 4 * x + 3, bytes) : white;
        const float cover = layout.alpha ? 1 : alpha / white;
        for (size_t i = 0; i < colors; i++) {
            const float color = (float)sample_get(row, x * from + (from == 1 ? 0 : i), bytes);
            sample_set(spare, x * to + i, layout.sample_bytes,
                       (guint)lrintf(color * cover * scale));
        }
        if (layout.alpha)
            sample_set(spare, x * to + colors, layout.sample_bytes, (guint)lrintf(alpha * scale));
    }
    return spare;
}
