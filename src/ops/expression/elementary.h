/* Exponentials, logarithms and angles of any float, with no branches. pixel/power.h is quicker, but
 * only for the range and precision of colours. The polynomials interpolate at Chebyshev nodes. */
#ifndef SPATE_OPS_EXPRESSION_ELEMENTARY_H
#define SPATE_OPS_EXPRESSION_ELEMENTARY_H

#include "pixel/power.h"

/* The first has so few bits that its product with any exponent is exact. */
#define SPATE_LN2_HIGH 0.693145751953125f
#define SPATE_LN2_LOW 1.42860677e-6f
#define SPATE_HALF_PI 1.57079637f

/* GCC turns a chain of ?: into branches, even inside a vector loop. */
SPATE_INLINE float spate_choose(bool condition, float then, float otherwise)
{
#ifdef __CUDA_ARCH__
    return condition ? then : otherwise;
#else
    const uint32_t mask = -(uint32_t)condition;
    return spate_bits_float((spate_float_bits(then) & mask) |
                            (spate_float_bits(otherwise) & ~mask));
#endif
}

/* For -126 to 127. */
SPATE_INLINE float spate_two_to(int exponent)
{
    return spate_bits_float((uint32_t)(exponent + 127) << 23);
}

/* (1 + excess) * 2^exponent */
typedef struct spate_exp_parts {
    float excess;
    int exponent;
} spate_exp_parts;

SPATE_INLINE spate_exp_parts spate_exp_split(float high, float low)
{
    const float shifted = spate_fma(high, 1.44269502f, 0x1.8p23f), whole = shifted - 0x1.8p23f;
    const float u = spate_fma(-whole, SPATE_LN2_HIGH, high) + spate_fma(-whole, SPATE_LN2_LOW, low);
    float ratio = spate_fma(0.000198919704f, u, 0.00139345322f);
    ratio = spate_fma(ratio, u, 0.00833331048f);
    ratio = spate_fma(ratio, u, 0.0416664556f);
    ratio = spate_fma(ratio, u, 0.166666672f);
    ratio = spate_fma(ratio, u, 0.5f);
    const spate_exp_parts parts = {spate_fma(ratio, spate_mul(u, u), u),
                                   (int16_t)spate_float_bits(shifted)};
    return parts;
}

/* `low` is what rounding took from `high`. Two scalings reach infinity and subnormal numbers. */
SPATE_INLINE float spate_exp_of_sum(float high, float low)
{
    const spate_exp_parts parts =
        spate_exp_split(spate_choose(fabsf(high) > 128, copysignf(128, high), high), low);
    const int half = parts.exponent >> 1;
    return spate_mul(spate_mul(1 + parts.excess, spate_two_to(half)),
                     spate_two_to(parts.exponent - half));
}

typedef struct spate_float_sum {
    float high, low;
} spate_float_sum;

/* To about 30 bits, since a power multiplies the error. It sums 2 atanh(u / (2 + u)). */
SPATE_INLINE spate_float_sum spate_log_as_sum(float value)
{
    const bool is_tiny = value < 0x1p-126f;
    const uint32_t bits = spate_float_bits(spate_choose(is_tiny, spate_mul(value, 0x1p24f), value));
    const int32_t shift = (int32_t)(bits - 0x3f3504f3) >> 23;
    const float exponent = (float)shift - spate_choose(is_tiny, 24, 0);
    const float u = spate_bits_float(bits - ((uint32_t)shift << 23)) - 1;

    const float s = u / (2 + u), square = spate_mul(s, s), twice = s + s;
    float ratio = spate_fma(0.233329132f, square, 0.285507321f);
    ratio = spate_fma(ratio, square, 0.400001228f);
    ratio = spate_fma(ratio, square, 0.666666687f);
    const float lost_in_division = spate_mul(spate_fma(-s, u, u - twice), 1 - s);
    const float tail = spate_fma(spate_mul(ratio, square), s,
                                 spate_fma(exponent, SPATE_LN2_LOW, lost_in_division));

    const float whole = spate_mul(exponent, SPATE_LN2_HIGH), head = whole + twice;
    const float rest = (whole - head + twice) + tail, high = head + rest;
    const float special = spate_choose(value == 0, -INFINITY, spate_choose(value > 0, value, NAN));
    const spate_float_sum sum = {spate_choose((value > 0) & (value < INFINITY), high, special),
                                 head - high + rest};
    return sum;
}

SPATE_INLINE float spate_log_times(float value, float factor_high, float factor_low)
{
    const spate_float_sum log = spate_log_as_sum(value);
    const float small = spate_fma(log.high, factor_low, spate_mul(log.low, factor_high));
    return spate_choose(fabsf(log.high) < INFINITY, spate_fma(log.high, factor_high, small),
                        log.high);
}

SPATE_INLINE float spate_less_right_angles(float angle, float count)
{
    return spate_fma(count, 1.71509942e-15f,
                     spate_fma(count, 4.37113883e-8f, spate_fma(-count, SPATE_HALF_PI, angle)));
}

typedef struct spate_sincos {
    float sine, cosine;
} spate_sincos;

/* The second reduction is for angles whose right angles a float cannot count. From 2^32 that fails
 * too, and both are NaN. */
SPATE_INLINE spate_sincos spate_sine_and_cosine(float angle)
{
    const float most = rintf(spate_mul(angle, 1 / SPATE_HALF_PI));
    const float near =
        spate_less_right_angles(spate_choose(fabsf(angle) < 0x1p32f, angle, NAN), most);
    const float more = rintf(spate_mul(near, 1 / SPATE_HALF_PI));
    const float u = spate_less_right_angles(near, more), square = spate_mul(u, u);
    const uint32_t quadrant =
        spate_float_bits(spate_fma(-4, rintf(spate_mul(most, 0.25f)), most) + more + 0x1.8p23f);

    float odd = spate_fma(-0.000195866058f, square, 0.00833274238f);
    odd = spate_fma(odd, square, -0.166666642f);
    odd = spate_fma(spate_mul(odd, square), u, u);
    float even = spate_fma(2.44620751e-5f, square, -0.00138875761f);
    even = spate_fma(even, square, 0.0416666493f);
    even = spate_fma(even, square, -0.5f);
    even = spate_fma(even, square, 1);

    const uint32_t sine = spate_float_bits(spate_choose(quadrant & 1, even, odd));
    const uint32_t cosine = spate_float_bits(spate_choose(quadrant & 1, odd, even));
    const spate_sincos both = {spate_bits_float(sine ^ (quadrant & 2) << 30),
                               spate_bits_float(cosine ^ ((quadrant + 1) & 2) << 30)};
    return both;
}

/* As atan2(). */
SPATE_INLINE float spate_angle_of(float y, float x)
{
    const float across = fabsf(x), up = fabsf(y);
    const bool is_steep = up > across;
    const float slope = spate_choose(is_steep, across, up) / spate_choose(is_steep, up, across);
    const float u = spate_choose(up == across, spate_choose(up == 0, 0, 1), slope),
                square = spate_mul(u, u);
    float ratio = spate_fma(-0.00238699722f, square, 0.0135077713f);
    ratio = spate_fma(ratio, square, -0.0358715393f);
    ratio = spate_fma(ratio, square, 0.0625016913f);
    ratio = spate_fma(ratio, square, -0.0865688026f);
    ratio = spate_fma(ratio, square, 0.110337645f);
    ratio = spate_fma(ratio, square, -0.142785683f);
    ratio = spate_fma(ratio, square, 0.199997395f);
    ratio = spate_fma(ratio, square, -0.333333313f);
    const float octant = spate_fma(spate_mul(ratio, square), u, u);
    const float quadrant = spate_choose(is_steep, SPATE_HALF_PI - octant, octant);
    return copysignf(
        spate_choose(spate_float_bits(x) >> 31, 2 * SPATE_HALF_PI - quadrant, quadrant), y);
}

#endif
