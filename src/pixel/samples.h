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

#endif
