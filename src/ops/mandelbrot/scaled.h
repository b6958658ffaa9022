/* Complex numbers with an exponent of their own, in the precision of `real`. */
#ifndef SPATE_MANDELBROT_SCALED_H
#define SPATE_MANDELBROT_SCALED_H

#include "core/real.h"
#include "ops/mandelbrot/plan.h"

#if SPATE_DOUBLE
typedef uint64_t real_bits;
typedef spate_double_quad plain_quad;
typedef spate_scaled scaled;
#define MANTISSA_BITS 52
#define BIAS 1023
#else
typedef uint32_t real_bits;
typedef spate_float_quad plain_quad;
typedef struct scaled {
    real x, y;
    int exponent;
} scaled;
#define MANTISSA_BITS 23
#define BIAS 127
#endif

#define ZERO_EXPONENT (-(1 << 28))

SPATE_INLINE real_bits bits_of(real value)
{
    real_bits bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

SPATE_INLINE real real_from(real_bits bits)
{
    real value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* 0 below the normal numbers. */
SPATE_INLINE real power_of_two(int exponent)
{
    return real_from((real_bits)spate_max(exponent + BIAS, 0) << MANTISSA_BITS);
}

SPATE_INLINE scaled scaled_of(real x, real y, int exponent)
{
    const scaled value = {x, y, exponent};
    return value;
}

SPATE_INLINE scaled narrow(spate_scaled value)
{
    return scaled_of((real)value.x, (real)value.y, value.exponent);
}

/* Brings the larger part to between 1 and 2. */
SPATE_INLINE scaled normalise(scaled a)
{
    const int field = spate_max((int)(bits_of(a.x) << 1 >> (MANTISSA_BITS + 1)),
                                (int)(bits_of(a.y) << 1 >> (MANTISSA_BITS + 1)));
    const real factor = power_of_two(BIAS - field);
    const int exponent = spate_max(a.exponent + field - BIAS, ZERO_EXPONENT);
    return scaled_of(a.x * factor, a.y * factor, field ? exponent : ZERO_EXPONENT);
}

/* The same number, with an exponent that is not much smaller. */
SPATE_INLINE scaled rescale(scaled a, int exponent)
{
    const real factor = power_of_two(a.exponent - exponent);
    return scaled_of(a.x * factor, a.y * factor, exponent);
}

SPATE_INLINE scaled sum(scaled a, scaled b)
{
    const int exponent = spate_max(a.exponent, b.exponent);
    a = rescale(a, exponent);
    b = rescale(b, exponent);
    return scaled_of(a.x + b.x, a.y + b.y, exponent);
}

SPATE_INLINE scaled product(scaled a, scaled b)
{
    return scaled_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.exponent + b.exponent);
}

/* Of the mantissa alone. */
SPATE_INLINE real norm(scaled a)
{
    return a.x * a.x + a.y * a.y;
}

/* Of a normalised number. */
SPATE_INLINE float log2_size(scaled a)
{
    return (float)a.exponent + spate_rough_log2((float)norm(a)) / 2;
}

#endif
