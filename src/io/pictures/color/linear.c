#include "io/pictures/color/linear.h"

#include <float.h>
#include <math.h>

#include "core/common.h"
#include "io/pictures/codecs.h"
#include "io/pictures/color/transfer.h"

/* ROUNDING is how far half floats can push a colour past its alpha. FAINT is too little light to
 * count. */
#define ROUNDING 1.001f
#define FAINT 1e-5f

linear_light *linear_light_new(const chromaticities *primaries)
{
    linear_light *self = g_new(linear_light, 1);
    *self = (linear_light){*primaries, FALSE, g_array_new(FALSE, FALSE, sizeof(clipped_pixel))};
    return self;
}

void linear_light_free(linear_light *self)
{
    g_array_unref(self->clipped);
    g_free(self);
}

guint16 linear_to_sample(float light)
{
    return (guint16)lrintf(transfer_to_signal(TRANSFER_SRGB, spate_saturate(light)) * G_MAXUINT16);
}

float linear_from_sample(guint16 sample)
{
    return transfer_to_light(TRANSFER_SRGB, (float)sample / G_MAXUINT16);
}

float clipped_light(const clipped_pixel *pixel, size_t channel)
{
    const float alpha = pixel->samples[3] ? (float)pixel->samples[3] / G_MAXUINT16 : 1;
    return fminf(fmaxf(pixel->light[channel] / alpha, 0), FLT_MAX);
}

void linear_set_row(const picture *self, guint32 y, const float *rgba)
{
    const size_t bytes = picture_pixel_bytes(self);
    for (guint32 x = 0; x < (guint32)self->image.width; x++, rgba += 4) {
        const float alpha = spate_saturate(rgba[3]), gain = alpha > 0 ? 1 / alpha : 1;
        clipped_pixel pixel = {x, y, .samples[3] = (guint16)lrintf(alpha * G_MAXUINT16)};
        pixel.light[3] = rgba[3];
        gboolean fits = !isnan(rgba[3]);
        for (int i = 0; i < 3; i++) {
            pixel.light[i] = rgba[i];
            pixel.samples[i] = linear_to_sample(rgba[i] * gain);
            fits &= rgba[i] >= -FAINT && rgba[i] <= alpha * ROUNDING + FAINT;
        }
        memcpy(picture_row(self, y) + x * bytes, pixel.samples, bytes);
        if (!fits)
            g_array_append_val(self->linear->clipped, pixel);
    }
}

gboolean linear_has_nan(const picture *self)
{
    for (guint i = 0; self->linear && i < self->linear->clipped->len; i++)
        for (int c = 0; c < 4; c++)
            if (isnan(g_array_index(self->linear->clipped, clipped_pixel, i).light[c]))
                return TRUE;
    return FALSE;
}

/* Whether a mixed pixel is still the original one. It is if no channel is brighter, as after
 * despill. */
static gboolean is_own(const guint16 now[3], const clipped_pixel *was, size_t colors)
{
    for (size_t i = 0; i < colors; i++)
        if (now[i] > was->samples[i])
            return FALSE;
    return TRUE;
}

/* An unchanged channel gets its light back. One that a filter has changed is multiplied by the
 * factor by which it exceeded white. */
static void unclip_pixel(const picture *self, const clipped_pixel *was, float *light)
{
    const size_t colors = (size_t)picture_colors(self), channels = (size_t)picture_channels(self);
    guint16 now[4] = {[3] = G_MAXUINT16};
    for (size_t i = 0; i < channels; i++)
        now[i] =
            (guint16)sample_rescale(sample_get(picture_row(self, was->y), was->x * channels + i,
                                               picture_sample_bytes(self)),
                                    picture_white(self), G_MAXUINT16);
    const gboolean same_alpha = now[3] == was->samples[3], is_mixed = self->linear->is_mixed;
    if ((!same_alpha && was->samples[3] == 0) || (is_mixed && !is_own(now, was, colors)))
        return;
    if (same_alpha && isnan(was->light[3]))
        light[3] = NAN;
    const float cover = same_alpha ? 1 : (float)now[3] / (float)was->samples[3];
    for (size_t i = 0; i < 3; i++) {
        if (now[i % colors] == was->samples[i] || (isnan(was->light[i]) && !is_mixed))
            light[i] = cover > 0 ? was->light[i] * cover : 0;
        else if (!is_mixed)
            light[i] *= fmaxf(clipped_light(was, i), 1);
    }
}

void linear_unclip_row(const picture *self, guint32 y, float *rgba, guint *next)
{
    const GArray *clipped = self->linear->clipped;
    for (; *next < clipped->len && g_array_index(clipped, clipped_pixel, *next).y == y; ++*next) {
        const clipped_pixel *was = &g_array_index(clipped, clipped_pixel, *next);
        unclip_pixel(self, was, rgba + 4 * (size_t)was->x);
    }
}
