/* Counter-based Gaussian random numbers, in arithmetic that vectorises. */
#ifndef SPATE_SOLVE_RANDOM_H
#define SPATE_SOLVE_RANDOM_H

#include "core/common.h"
#include "core/real.h"

#ifdef __CUDA_ARCH__
#define UNROLL_FULLY _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL_FULLY
#else
#define UNROLL_FULLY _Pragma("GCC unroll 16")
#endif

typedef struct words {
    uint32_t a, b, c, d;
} words;

/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw. */
SPATE_INLINE words philox(words counter, uint32_t key, uint32_t other_key)
{
    UNROLL_FULLY
    for (int round = 0; round < 10; round++) {
        const uint64_t first = (uint64_t)0xd2511f53 * counter.a;
        const uint64_t second = (uint64_t)0xcd9e8d57 * counter.c;
        const words next = {(uint32_t)(second >> 32) ^ counter.b ^ key, (uint32_t)second,
                            (uint32_t)(first >> 32) ^ counter.d ^ other_key, (uint32_t)first};
        counter = next;
        key += 0x9e3779b9;
        other_key += 0xbb67ae85;
    }
    return counter;
}

/* sin(2 pi turns), by Taylor's series on a quarter turn. */
SPATE_INLINE real sine_of_turns(real turns)
{
    const real rounder = (real)(SPATE_DOUBLE ? 0x1.8p52 : 0x1.8p23);
    const real part = turns - ((turns + rounder) - rounder);
    const real mirrored = (part < 0 ? (real)-0.5 : (real)0.5) - part;
    const real angle = (real)(2 * M_PI) * (part * part < mirrored * mirrored ? part : mirrored);
    real sum = 1;
    UNROLL_FULLY
    for (int power = SPATE_DOUBLE ? 19 : 11; power > 1; power -= 2)
        sum = 1 - angle * angle * (real)(1.0 / (power * (power - 1))) * sum;
    return angle * sum;
}

/* Strictly between 0 and 1. */
SPATE_INLINE float uniform_of(uint32_t word)
{
    return ((float)(int)(word >> 9) + 0.5f) * 0x1p-23f;
}

/* ln(value), from the series of artanh on a mantissa near 1. */
SPATE_INLINE float logarithm_of(float value)
{
    const int32_t root_half = 0x3f3504f3;
    int32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    const int32_t exponent = (bits - root_half) >> 23;
    bits -= exponent * (1 << 23);
    memcpy(&value, &bits, sizeof(bits));
    const float z = (value - 1) / (value + 1), square = z * z;
    return (float)exponent * (float)M_LN2 +
           z * (2 + square * (2.0f / 3 + square * (2.0f / 5 + square * (2.0f / 7))));
}

/* Stores two Gaussian numbers, by the Box-Muller method. */
SPATE_INLINE void put_gaussians(real *pair, uint32_t for_size, uint32_t for_angle, real deviation)
{
    const real size = deviation * sqrtf(-2 * logarithm_of(uniform_of(for_size)));
    pair[0] = size * sine_of_turns(uniform_of(for_angle));
    pair[1] = size * sine_of_turns(uniform_of(for_angle) + 0.25f);
}

#endif
