#include "io/pictures/color/highlights.h"

#include <float.h>
#include <math.h>

#include "io/pictures/codecs.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/color/transfer.h"

#define NOISE 1.05f   /* how far lossy coding can overshoot white */
#define GLINTS 1e-4   /* the share of the pixels that may lie past the peak */
#define LOG_KNEE 0.5f /* the light up to which highlights_compress() changes nothing */
#define MAX_PEAK (PQ_NITS / WHITE_NITS)

enum {
    PEAK_BINS = 1024,
};

/* Changes a pixel's light, which is not premultiplied. */
typedef void light_curve(const void *shape, float light[3]);

static float brightest(const float light[3])
{
    return fmaxf(light[0], fmaxf(light[1], light[2]));
}

static guint clipped_count(const picture *self)
{
    return self->linear ? self->linear->clipped->len : 0;
}

static const clipped_pixel *clipped_at(const picture *self, guint index)
{
    return &g_array_index(self->linear->clipped, clipped_pixel, index);
}

gboolean highlights_exist(const picture *self)
{
    for (guint i = 0; i < clipped_count(self); i++)
        for (size_t c = 0; c < 3; c++)
            if (clipped_light(clipped_at(self, i), c) > NOISE)
                return TRUE;
    return FALSE;
}

float highlights_peak(const picture *self)
{
    const float bins_per_stop = PEAK_BINS / log2f(MAX_PEAK);
    guint counts[PEAK_BINS + 1] = {0};
    for (guint i = 0; i < clipped_count(self); i++) {
        const float light = brightest(clipped_at(self, i)->light);
        if (light > NOISE && clipped_at(self, i)->samples[3])
            counts[(int)fminf(ceilf(log2f(light) * bins_per_stop), PEAK_BINS)]++;
    }
    double spare = GLINTS * self->image.width * self->image.height;
    int bin = PEAK_BINS;
    while (bin > 0 && (spare -= counts[bin]) >= 0)
        bin--;
    return exp2f((float)bin / bins_per_stop);
}

float highlights_round_peak(float peak)
{
    static const float nits[] = {WHITE_NITS, 400, 1000, 4000};
    for (size_t i = 0; i < G_N_ELEMENTS(nits); i++)
        if (peak <= NOISE * nits[i] / WHITE_NITS)
            return nits[i] / WHITE_NITS;
    return MAX_PEAK;
}

/* Applies a curve that starts at `knee`, and then discards the clipped light. */
static void apply_curve(const picture *self, light_curve *curve, const void *shape, float knee)
{
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    const guint16 untouched = linear_to_sample(knee);
    guint next = 0;
    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        guint16 *pixel = (guint16 *)picture_row(self, y);
        for (guint32 x = 0; x < (guint32)self->image.width; x++, pixel += channels) {
            const clipped_pixel *was = next < clipped_count(self) ? clipped_at(self, next) : NULL;
            const gboolean is_clipped = was && was->x == x && was->y == y;
            next += is_clipped ? 1 : 0;
            if (MAX(pixel[0], MAX(pixel[1 % colors], pixel[2 % colors])) <= untouched)
                continue;
            float light[3];
            for (size_t i = 0; i < 3; i++)
                light[i] =
                    is_clipped ? clipped_light(was, i) : linear_from_sample(pixel[i % colors]);
            curve(shape, light);
            for (size_t i = 0; i < colors; i++)
                pixel[i] = linear_to_sample(light[i]);
        }
    }
    g_array_set_size(self->linear->clipped, 0);
}

/* All three are PQ signals. */
typedef struct roll_off {
    float knee, white, peak;
} roll_off;

/* BT.2390's Hermite spline, which reduces to this cubic. It is applied to the brightest channel,
 * and the others keep their ratios to that, so that hues do not change. */
static void roll_off_curve(const void *shape, float light[3])
{
    const roll_off *at = shape;
    const float from = brightest(light);
    const float signal = transfer_to_signal(TRANSFER_PQ, fminf(from, MAX_PEAK));
    const float rest = fmaxf(at->peak - signal, 0) / (at->peak - at->knee);
    const float to =
        transfer_to_light(TRANSFER_PQ, at->white - (at->white - at->knee) * rest * rest * rest);
    for (int i = 0; i < 3; i++)
        light[i] = light[i] / from * to;
}

/* Warns of light that no tone curve can keep: outside the gamut, or in transparent pixels. */
static void warn_of_clipping(const picture *self)
{
    guint count = 0;
    for (guint i = 0; i < clipped_count(self); i++) {
        const clipped_pixel *pixel = clipped_at(self, i);
        const float *light = pixel->light;
        const float darkest = fminf(light[0], fminf(light[1], light[2]));
        count += pixel->samples[3] == 0 || darkest < (1 - NOISE) * fmaxf(brightest(light), 1);
    }
    if (linear_has_nan(self))
        picture_warn(self, "its NaN is taken as 0");
    if (count)
        picture_warn(self, "its colours outside the gamut, and any light where it is transparent, "
                           "are clipped; an .exr result keeps them if no pixels move");
}

void highlights_tone_map(picture *self, float peak)
{
    if (!self->linear)
        return;
    warn_of_clipping(self);
    if (peak <= 1)
        return;
    roll_off at = {.white = transfer_to_signal(TRANSFER_PQ, 1),
                   .peak = transfer_to_signal(TRANSFER_PQ, peak)};
    at.knee = 1.5f * at.white - 0.5f * at.peak;
    apply_curve(self, roll_off_curve, &at, transfer_to_light(TRANSFER_PQ, at.knee));
    picture_warn(self, "it is brighter than white, so it is tone-mapped; an .exr result is not");
}

static float compress(float light, double scale)
{
    return light <= LOG_KNEE ? light
                             : LOG_KNEE + (float)(scale * log1p((light - LOG_KNEE) / scale));
}

static void log_curve(const void *scale, float light[3])
{
    for (int i = 0; i < 3; i++)
        light[i] = compress(light[i], *(const float *)scale);
}

void highlights_compress(picture *self)
{
    float peak = 1;
    for (guint i = 0; i < clipped_count(self); i++)
        for (size_t c = 0; c < 3 && clipped_at(self, i)->samples[3]; c++)
            if (clipped_light(clipped_at(self, i), c) < FLT_MAX)
                peak = fmaxf(peak, clipped_light(clipped_at(self, i), c));
    warn_of_clipping(self);
    if (peak <= 1)
        return;
    /* Find by bisection the scale that takes the peak to white. */
    float low = 1e-3f, high = 1e3f;
    while (high > low * 1.00001f) {
        const float middle = sqrtf(low * high);
        *(compress(peak, middle) > 1 ? &high : &low) = middle;
    }
    self->linear->log_scale = low;
    apply_curve(self, log_curve, &low, LOG_KNEE);
}

float highlights_expand(const linear_light *linear, float light)
{
    const float scale = linear ? linear->log_scale : 0;
    return scale == 0 || light <= LOG_KNEE ? light
                                           : LOG_KNEE + scale * expm1f((light - LOG_KNEE) / scale);
}
