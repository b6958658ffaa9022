/* The stage between two images' colours: transfer curves, primaries and tone mapping, and then a
 * background under what is transparent. Light is in units of SDR's white. */
#ifndef SPATE_PIXEL_RECOLOR_H
#define SPATE_PIXEL_RECOLOR_H

#include "pixel/color.h"
#include "pixel/power.h"

#define SPATE_WHITE_NITS 203.0f /* ITU-R BT.2408 */
#define SPATE_HLG_NITS 1000.0f  /* the display that BT.2100's system gamma of 1.2 is for */
#define SPATE_PQ_NITS 10000.0f

typedef struct spate_recolor {
    bool changes_light, flattens;
    spate_transfer from, to;
    spate_rgb gamut[3];
    /* Light that is `over` the knee becomes knee + over / (1 + softness * over). */
    float knee, softness;
    spate_rgba background; /* in the output's colours */
    bool only_repacks;     /* between NV12 and I420, with no sample changed */
} spate_recolor;

/* `peak` is the brightest light, in nits, that is rolled off to fit the output, or 0 to clip. A
 * background of SPATE_NO_COLOR is transparent if the output has alpha, and otherwise black. */
SPATE_EXTERN spate_recolor spate_recolor_between(const spate_image *src, const spate_image *dst,
                                                 float peak, int background);

SPATE_DECLARE_KERNELS(recolor, spate_point_kernels);

/* Whether a sample of one image means what it does in the other, wherever its chroma lies. */
SPATE_EXTERN bool spate_recolor_keeps_samples(const spate_recolor *plan, const spate_image *src,
                                              const spate_image *dst);

/* From YUV to YUV or grey, makes all of YUV pass the store, which clips: the colours
 * that `matrix` and `offset` decode are drawn towards grey, and `dst` spreads them out again. */
SPATE_EXTERN void spate_recolor_widen(spate_recolor *plan, const spate_image *src,
                                      spate_rgb matrix[3], spate_rgb *offset,
                                      spate_color_view *dst);

/* Within a call, between images of one size. */
SPATE_EXTERN spate_status spate_recolor_image(spate_context *context, const spate_image *src,
                                              const spate_image *dst, const spate_recolor *plan,
                                              bool is_interlaced, spate_error *error);

/* SMPTE ST 2084. */
#define SPATE_PQ_M1 0.1593017578125f
#define SPATE_PQ_M2 78.84375f
#define SPATE_PQ_C1 0.8359375f
#define SPATE_PQ_C2 18.8515625f
#define SPATE_PQ_C3 18.6875f
/* ITU-R BT.2100, with its a times ln 2. */
#define SPATE_HLG_A 0.12395743f
#define SPATE_HLG_B 0.28466892f
#define SPATE_HLG_C 0.55991073f

/* For HLG these two give and take scene light, from 0 to 1. */

SPATE_INLINE float spate_decode_curve(spate_transfer transfer, float signal)
{
    const float x = spate_saturate(signal);
    if (transfer == SPATE_TRANSFER_PQ) {
        const float root = spate_pow(x, 1 / SPATE_PQ_M2);
        const float ratio = spate_mul(spate_maxf(root - SPATE_PQ_C1, 0),
                                      spate_reciprocal(spate_fma(-SPATE_PQ_C3, root, SPATE_PQ_C2)));
        return spate_mul(spate_pow(ratio, 1 / SPATE_PQ_M1), SPATE_PQ_NITS / SPATE_WHITE_NITS);
    }
    if (transfer == SPATE_TRANSFER_HLG) {
        const float bright = spate_exp2(spate_mul(x - SPATE_HLG_C, 1 / SPATE_HLG_A)) + SPATE_HLG_B;
        return spate_mul(x > 0.5f ? bright : spate_mul(4 * x, x), 1 / 12.0f);
    }
    if (transfer == SPATE_TRANSFER_LINEAR)
        return x;
    const float bright = spate_pow(spate_fma(x, 1 / 1.055f, 0.055f / 1.055f), 2.4f);
    return x > 0.04045f ? bright : spate_mul(x, 1 / 12.92f);
}

SPATE_INLINE float spate_encode_curve(spate_transfer transfer, float light)
{
    if (transfer == SPATE_TRANSFER_PQ) {
        const float root =
            spate_pow(spate_mul(light, SPATE_WHITE_NITS / SPATE_PQ_NITS), SPATE_PQ_M1);
        return spate_pow(spate_mul(spate_fma(SPATE_PQ_C2, root, SPATE_PQ_C1),
                                   spate_reciprocal(spate_fma(SPATE_PQ_C3, root, 1))),
                         SPATE_PQ_M2);
    }
    if (transfer == SPATE_TRANSFER_HLG) {
        const float above = spate_maxf(spate_fma(12, light, -SPATE_HLG_B), 0);
        const float bright = spate_fma(SPATE_HLG_A, spate_log2(above), SPATE_HLG_C);
        return light > 1 / 12.0f ? bright : sqrtf(spate_mul(3, light));
    }
    if (transfer == SPATE_TRANSFER_LINEAR)
        return light;
    const float bright = spate_fma(1.055f, spate_pow(light, 1 / 2.4f), -0.055f);
    return light > 0.0031308f ? bright : spate_mul(light, 12.92f);
}

/* HLG's OOTF and its inverse scale a colour by a power of its luminance. */
SPATE_INLINE spate_rgb spate_hlg_scale(spate_rgb light, float exponent)
{
    const float luminance = rgb_dot(rgb_of(0.2627f, 0.6780f, 0.0593f), light);
    return rgb_scale(light, spate_pow(luminance, exponent));
}

SPATE_INLINE spate_rgb spate_light_of(spate_transfer transfer, spate_rgb x)
{
    const spate_rgb light =
        rgb_of(spate_decode_curve(transfer, x.r), spate_decode_curve(transfer, x.g),
               spate_decode_curve(transfer, x.b));
    if (transfer != SPATE_TRANSFER_HLG)
        return light;
    return rgb_scale(spate_hlg_scale(light, 0.2f), SPATE_HLG_NITS / SPATE_WHITE_NITS);
}

SPATE_INLINE spate_rgb spate_signal_of(spate_transfer transfer, spate_rgb light)
{
    if (transfer == SPATE_TRANSFER_HLG)
        light = spate_hlg_scale(rgb_scale(light, SPATE_WHITE_NITS / SPATE_HLG_NITS), -1 / 6.0f);
    return rgb_of(spate_encode_curve(transfer, light.r), spate_encode_curve(transfer, light.g),
                  spate_encode_curve(transfer, light.b));
}

/* All three channels follow the brightest, so that highlights keep their hue. */
SPATE_INLINE spate_rgb spate_fit_light(const spate_recolor *plan, spate_rgb light)
{
    const spate_rgb x = rgb_of(spate_maxf(rgb_dot(plan->gamut[0], light), 0),
                               spate_maxf(rgb_dot(plan->gamut[1], light), 0),
                               spate_maxf(rgb_dot(plan->gamut[2], light), 0));
    const float brightest = spate_maxf(rgb_max(x), plan->knee), over = brightest - plan->knee;
    const float divisor = spate_fma(plan->softness, over, 1);
    return rgb_scale(x, spate_mul(spate_fma(plan->knee, divisor, over),
                                  spate_reciprocal(spate_mul(divisor, brightest))));
}

SPATE_INLINE spate_rgb spate_change_light(const spate_recolor *plan, spate_rgb color)
{
    return spate_signal_of(plan->to, spate_fit_light(plan, spate_light_of(plan->from, color)));
}

SPATE_INLINE spate_rgba spate_flatten(const spate_recolor *plan, spate_rgba pixel)
{
    const spate_rgba flat = {rgb_mix(plan->background.rgb, pixel.rgb, pixel.alpha), 1};
    return flat;
}

SPATE_INLINE spate_rgba spate_recolor_stage(const spate_recolor *plan, const spate_rgba *in, int x,
                                            int y)
{
    spate_rgba pixel = in[0];
    if (plan->changes_light)
        pixel.rgb = spate_change_light(plan, pixel.rgb);
    return plan->flattens ? spate_flatten(plan, pixel) : pixel;
}

#endif
