/* Colours as vectors of gamma-encoded R, G and B, where white is 1. */
#ifndef SPATE_PIXEL_RGB_H
#define SPATE_PIXEL_RGB_H

#include "core/common.h"

#define SPATE_SIN_60 0.8660254f
#define SPATE_DEGREE 0.01745329f

typedef struct spate_rgb {
    float r, g, b;
} spate_rgb;

/* With straight alpha. */
typedef struct spate_rgba {
    spate_rgb rgb;
    float alpha;
} spate_rgba;

/* A symmetric matrix: a covariance, or second moments. */
typedef struct spate_moments {
    float rr, gg, bb, rg, rb, gb;
} spate_moments;

/* The plane across the grey axis: red lies along a, and a primary has length 1. */
typedef struct spate_chroma {
    float a, b;
} spate_chroma;

SPATE_INLINE spate_rgb rgb_of(float r, float g, float b)
{
    const spate_rgb color = {r, g, b};
    return color;
}

SPATE_INLINE spate_rgb rgb_from_hex(int color)
{
    return rgb_of((float)(color >> 16) / 255, (float)(color >> 8 & 255) / 255,
                  (float)(color & 255) / 255);
}

/* Whether 0xRRGGBB is neither a grey nor -1. */
SPATE_INLINE bool spate_hex_has_color(int color)
{
    return color >= 0 && color != (color & 255) * 0x10101;
}

SPATE_INLINE spate_rgb rgb_scale(spate_rgb x, float k)
{
    return rgb_of(spate_mul(x.r, k), spate_mul(x.g, k), spate_mul(x.b, k));
}

/* x + k y */
SPATE_INLINE spate_rgb rgb_add(spate_rgb x, float k, spate_rgb y)
{
    return rgb_of(spate_fma(k, y.r, x.r), spate_fma(k, y.g, x.g), spate_fma(k, y.b, x.b));
}

SPATE_INLINE spate_rgb rgb_sum(spate_rgb x, spate_rgb y)
{
    return rgb_of(x.r + y.r, x.g + y.g, x.b + y.b);
}

SPATE_INLINE spate_rgb rgb_subtract(spate_rgb x, spate_rgb y)
{
    return rgb_of(x.r - y.r, x.g - y.g, x.b - y.b);
}

SPATE_INLINE spate_rgb rgb_mix(spate_rgb from, spate_rgb to, float share)
{
    return rgb_add(from, share, rgb_subtract(to, from));
}

SPATE_INLINE spate_rgb rgb_saturate(spate_rgb x)
{
    return rgb_of(spate_saturate(x.r), spate_saturate(x.g), spate_saturate(x.b));
}

SPATE_INLINE float rgb_dot(spate_rgb x, spate_rgb y)
{
    return spate_fma(x.b, y.b, spate_fma(x.g, y.g, spate_mul(x.r, y.r)));
}

/* start + x . y */
SPATE_INLINE float rgb_dot_onto(float start, spate_rgb x, spate_rgb y)
{
    return spate_fma(x.b, y.b, spate_fma(x.g, y.g, spate_fma(x.r, y.r, start)));
}

SPATE_INLINE float rgb_max(spate_rgb x)
{
    return spate_maxf(spate_maxf(x.r, x.g), x.b);
}

SPATE_INLINE spate_chroma chroma_of(spate_rgb x)
{
    const spate_chroma chroma = {x.r - 0.5f * (x.g + x.b), SPATE_SIN_60 * (x.g - x.b)};
    return chroma;
}

SPATE_INLINE float chroma_length(spate_chroma c)
{
    return sqrtf(c.a * c.a + c.b * c.b);
}

/* In degrees from 0 to 360: green is 120 and blue is 240. */
SPATE_INLINE float chroma_hue(spate_chroma c)
{
    return 180 + atan2f(-c.b, -c.a) / SPATE_DEGREE;
}

SPATE_INLINE float hue_distance(float x, float y)
{
    const float apart = fabsf(x - y);
    return spate_minf(apart, fabsf(360 - apart));
}

/* The weights of R, G and B that give a colour's chroma dotted with (a, b). Grey gives 0. */
SPATE_INLINE spate_rgb chroma_weights(float a, float b)
{
    return rgb_of(a, SPATE_SIN_60 * b - 0.5f * a, -SPATE_SIN_60 * b - 0.5f * a);
}

/* m + k x x' */
SPATE_INLINE spate_moments moments_add(spate_moments m, float k, spate_rgb x)
{
    const spate_rgb y = rgb_scale(x, k);
    const spate_moments sum = {m.rr + y.r * x.r, m.gg + y.g * x.g, m.bb + y.b * x.b,
                               m.rg + y.r * x.g, m.rb + y.r * x.b, m.gb + y.g * x.b};
    return sum;
}

SPATE_INLINE spate_rgb moments_times(spate_moments m, spate_rgb x)
{
    return rgb_of(m.rr * x.r + m.rg * x.g + m.rb * x.b, m.rg * x.r + m.gg * x.g + m.gb * x.b,
                  m.rb * x.r + m.gb * x.g + m.bb * x.b);
}

/* The RMS of weights . colour, over the colours that have these moments. */
SPATE_INLINE float moments_spread(spate_moments m, spate_rgb weights)
{
    return sqrtf(spate_maxf(rgb_dot(weights, moments_times(m, weights)), 0));
}

/* The inverse, times the determinant. */
SPATE_INLINE spate_moments moments_adjugate(spate_moments m)
{
    const spate_moments adjugate = {m.gg * m.bb - m.gb * m.gb, m.rr * m.bb - m.rb * m.rb,
                                    m.rr * m.gg - m.rg * m.rg, m.rb * m.gb - m.rg * m.bb,
                                    m.rg * m.gb - m.rb * m.gg, m.rg * m.rb - m.rr * m.gb};
    return adjugate;
}

#endif
