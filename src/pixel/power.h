/* Logarithms and powers that a stage may use: unlike the C library's, they are the same on every
 * backend, and they vectorise. Their relative error is about 1e-7 of the logarithm. */
#ifndef SPATE_PIXEL_POWER_H
#define SPATE_PIXEL_POWER_H

#include "core/common.h"

SPATE_INLINE uint32_t spate_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

SPATE_INLINE float spate_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* For 0 or more. Of 0, it is -127. */
SPATE_INLINE float spate_log2(float value)
{
    const int32_t bits = (int32_t)spate_float_bits(value), root_half = 0x3f3504f3;
    const int32_t exponent = (bits - root_half) >> 23;
    const float u = spate_bits_float((uint32_t)(bits - exponent * (1 << 23))) - 1;
    float ratio = spate_fma(-0.146203534f, u, 0.234209851f);
    ratio = spate_fma(ratio, u, -0.248821806f);
    ratio = spate_fma(ratio, u, 0.287075611f);
    ratio = spate_fma(ratio, u, -0.360241986f);
    ratio = spate_fma(ratio, u, 0.480924039f);
    ratio = spate_fma(ratio, u, -0.721352759f);
    ratio = spate_fma(ratio, u, 1.44269496f);
    return spate_fma(ratio, u, (float)exponent);
}

/* For up to 127. It is never below 2^-100. */
SPATE_INLINE float spate_exp2(float value)
{
    const float clamped = spate_maxf(value, -100), shifted = clamped + 0x1.8p23f;
    const float u = clamped - (shifted - 0x1.8p23f);
    float ratio = spate_fma(0.00133908674f, u, 0.00966637369f);
    ratio = spate_fma(ratio, u, 0.055503571f);
    ratio = spate_fma(ratio, u, 0.240223489f);
    ratio = spate_fma(ratio, u, 0.693147188f);
    const uint32_t whole = spate_float_bits(shifted) << 23;
    return spate_bits_float(spate_float_bits(spate_fma(ratio, u, 1)) + whole);
}

/* For a base of 0 or more. */
SPATE_INLINE float spate_pow(float base, float exponent)
{
    return spate_exp2(spate_mul(exponent, spate_log2(base)));
}

#endif
