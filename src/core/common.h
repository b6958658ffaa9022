/* Small functions that cc, nvcc and NVRTC all compile. */
#ifndef SPATE_CORE_COMMON_H
#define SPATE_CORE_COMMON_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define SPATE_INLINE static __host__ __device__ __forceinline__
#define SPATE_EXTERN extern "C"
#else
#define SPATE_INLINE static inline __attribute__((always_inline, unused))
#define SPATE_EXTERN extern
#endif

/* Before a loop of a few turns, whose count is a constant once its function is inlined. */
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SPATE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SPATE_UNROLL
#else
#define SPATE_UNROLL _Pragma("GCC unroll 16")
#endif

#define SPATE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define SPATE_MAX_INPUTS 4 /* of an operation */

/* A compiler may fuse a product with a sum that takes it, and so round once instead of twice. A
 * stage leaves it no choice: it writes each such product with one of these two. */
SPATE_INLINE float spate_mul(float a, float b)
{
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    return a * b; /* C fuses only within one expression */
#endif
}

/* a * b + c, rounded once. */
SPATE_INLINE float spate_fma(float a, float b, float c)
{
#if defined(__CUDACC__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return fmaf(a, b, c);
#else
    /* Without the instruction fmaf() is a hundred times slower. The product is exact in double, and
     * rounding the sum twice changes the last bit of about one result in 2^29. */
    return (float)((double)a * b + c);
#endif
}

/* a * b + c, rounded twice, since fma() cannot be had cheaply without the instruction. */
SPATE_INLINE double spate_add_product(double a, double b, double c)
{
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b) + c;
#else
    const double product = a * b;
    return product + c;
#endif
}

SPATE_INLINE int spate_min(int a, int b)
{
    return a < b ? a : b;
}

SPATE_INLINE int spate_max(int a, int b)
{
    return a > b ? a : b;
}

/* Unlike fminf(), one vector instruction on the CPU. */
SPATE_INLINE float spate_minf(float a, float b)
{
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

SPATE_INLINE float spate_maxf(float a, float b)
{
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

/* Clamps to 0 to 1, and takes NaN to 0. */
SPATE_INLINE float spate_saturate(float value)
{
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    return spate_minf(spate_maxf(value, 0), 1);
#endif
}

/* To within a few units of the last place, so not for a stage. */
SPATE_INLINE float spate_rough_reciprocal(float value)
{
#ifdef __CUDA_ARCH__
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
#else
    return 1 / value;
#endif
}

/* 1 / value, for 2^-100 to 2^100. The GPU's division rounds in the same way, but branches for other
 * values. */
SPATE_INLINE float spate_reciprocal(float value)
{
#ifdef __CUDA_ARCH__
    const float guess = spate_rough_reciprocal(value);
    return fmaf(guess, fmaf(-value, guess, 1), guess);
#else
    return 1 / value;
#endif
}

SPATE_INLINE int spate_clamp(int value, int low, int high)
{
    return spate_min(spate_max(value, low), high);
}

/* For a sum of squared integers. The GPU's sqrtf() rounds in the same way, but branches for values
 * that cannot occur here. */
SPATE_INLINE float spate_sqrtf(float value)
{
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(value, 1)));
    const float root = value * inverse;
    return fmaf(fmaf(-root, root, value), 0.5f * inverse, root);
#else
    return sqrtf(value);
#endif
}

SPATE_INLINE int spate_divide_up(int a, int b)
{
    return (a + b - 1) / b;
}

SPATE_INLINE size_t spate_align(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* Rounds 0 to 65535 to the nearest integer, ties to even. Adding 2^23 leaves it in the mantissa,
 * which needs no conversion unit on the GPU and no SSE4 on the CPU. */
SPATE_INLINE uint32_t spate_round16(float value)
{
    const float shifted = value + 8388608.0f;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof(bits));
    return bits & 0xffff;
}

#endif
