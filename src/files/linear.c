#include "files/linear.h"

#include <math.h>

#include "files/codecs.h"

/* What rounding to half floats can add to a colour as bright as its alpha, and what is too faint to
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

float srgb_to_linear(float signal)
{
    return signal <= 0.04045f ? signal / 12.92f : powf((signal + 0.055f) / 1.055f, 2.4f);
}

static float srgb_from_linear(float light)
{
    return light <= 0.0031308f ? light * 12.92f : 1.055f * powf(light, 1 / 2.4f) - 0.055f;
}

/* NaN becomes 0. */
static float saturate(float value)
{
    return value > 0 ? MIN(value, 1) : 0;
}

void linear_set_row(const picture *self, guint32 y, const float *rgba)
{
    const size_t bytes = picture_pixel_bytes(self);
    for (guint32 x = 0; x < (guint32)self->image.width; x++, rgba += 4) {
        const float alpha = saturate(rgba[3]), gain = alpha > 0 ? 1 / alpha : 1;
        clipped_pixel pixel = {x, y, .samples[3] = (guint16)lrintf(alpha * G_MAXUINT16)};
        gboolean fits = TRUE;
        for (int i = 0; i < 3; i++) {
            pixel.light[i] = rgba[i];
            pixel.samples[i] =
                (guint16)lrintf(srgb_from_linear(saturate(rgba[i] * gain)) * G_MAXUINT16);
            fits &= rgba[i] >= -FAINT && rgba[i] <= alpha * ROUNDING + FAINT;
        }
        memcpy(picture_row(self, y) + x * bytes, pixel.samples, bytes);
        if (!fits)
            g_array_append_val(self->linear->clipped, pixel);
    }
}

void linear_warn_of_clipping(const picture *self)
{
    const GArray *clipped = self->linear->clipped;
    float peak = 0;
    for (guint i = 0; i < clipped->len; i++)
        for (int c = 0; c < 3; c++)
            peak = fmaxf(peak, g_array_index(clipped, clipped_pixel, i).light[c]);
    g_autofree char *how_far = g_strdup_printf(", from up to %.3g times white", peak);
    if (clipped->len)
        picture_warn(self,
                     "%u of its pixels are clipped to the range from black to white%s; an .exr "
                     "result gets back those whose colour is not changed",
                     clipped->len, peak > 1 ? how_far : "");
}

void linear_unclip_row(const picture *self, guint32 y, float *rgba, guint *next)
{
    const GArray *clipped = self->linear->clipped;
    const size_t bytes = picture_pixel_bytes(self);
    for (; *next < clipped->len && g_array_index(clipped, clipped_pixel, *next).y == y; ++*next) {
        const clipped_pixel *was = &g_array_index(clipped, clipped_pixel, *next);
        guint16 now[4] = {[3] = G_MAXUINT16};
        memcpy(now, picture_row(self, y) + was->x * bytes, bytes);
        const gboolean same_alpha = now[3] == was->samples[3];
        if (picture_sample_bytes(self) == 1 || (!same_alpha && was->samples[3] == 0) ||
            memcmp(now, was->samples, sizeof(*now) * (size_t)picture_colors(self)) != 0)
            continue;
        const float cover = same_alpha ? 1 : (float)now[3] / (float)was->samples[3];
        for (size_t i = 0; i < 3; i++)
            rgba[4 * (size_t)was->x + i] = cover > 0 ? was->light[i] * cover : 0;
    }
}
