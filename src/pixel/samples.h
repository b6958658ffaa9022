/* Samples of 8 or 16 bits in a row. A constant `bytes` leaves no branch. */
#ifndef SPATE_PIXEL_SAMPLES_H
#define SPATE_PIXEL_SAMPLES_H

#include "core/common.h"

SPATE_INLINE uint32_t load_sample(const void *row, int index, int bytes)
{
    return bytes == 1 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

SPATE_INLINE void store_sample(void *row, int index, int bytes, uint32_t sample)
{
    if (bytes == 1)
        ((uint8_t *)row)[index] = (uint8_t)sample;
    else
        ((uint16_t *)row)[index] = (uint16_t)sample;
}

/* A sample as a float, for a sum whose weights are multiplied by SPATE_SAMPLE_LIFT, and which is
 * then multiplied by SPATE_SAMPLE_DROP. A GPU takes the bits as they stand, since it is as quick
 * with subnormal numbers, and slow to convert. The result is the same. */
#ifdef __CUDA_ARCH__
#define SPATE_SAMPLE_LIFT 0x1p100f
#define SPATE_SAMPLE_DROP 0x1p49f
#else
#define SPATE_SAMPLE_LIFT 1.0f
#define SPATE_SAMPLE_DROP 1.0f
#endif

SPATE_INLINE float spate_sample_float(uint32_t sample)
{
#ifdef __CUDA_ARCH__
    return __uint_as_float(sample);
#else
    return (float)(int)sample;
#endif
}

#endif
