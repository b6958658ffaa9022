/* Canny's portable row loops. */
#ifndef SPATE_CANNY_CANNY_ROWS_H
#define SPATE_CANNY_CANNY_ROWS_H

#include "ops/canny/canny.h"
#include "pixel/gradient.h"

/* Gives magnitude << 2 | sector for each pixel. The three rows are padded by a pixel each side. */
static inline void canny_gradient_row(int16_t *restrict gradients, const uint8_t *const luma[3],
                                      int width)
{
    const uint8_t *above = luma[0], *at = luma[1], *below = luma[2];
    for (int x = 0; x < width; x++) {
        const gradient g = gradient_at(above, at, below, x, x + 1, x + 2, 1);
        gradients[x] = (int16_t)(4 * (magnitude16(g.x) + magnitude16(g.y)) +
                                 spate_canny_sector((int16_t)g.x, (int16_t)g.y));
    }
}

/* By masks, because compilers turn a choice of loads into branches. */
SPATE_INLINE int16_t by_sector(int16_t sector, int16_t across, int16_t down, int16_t falling,
                               int16_t rising)
{
    const int16_t odd = (int16_t) - (sector & 1), slanted = (int16_t) - (sector >> 1);
    const int16_t straight = (int16_t)((across & ~odd) | (down & odd));
    const int16_t diagonal = (int16_t)((falling & ~odd) | (rising & odd));
    return (int16_t)((int16_t)((straight & ~slanted) | (diagonal & slanted)) >> 2);
}

/* The product gathers the low bits of eight little-endian bytes into its top byte. */
SPATE_INLINE uint64_t gather_bits(const uint8_t bytes[64], int bit)
{
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + i, sizeof(eight));
        word |= (eight >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
    }
    return word;
}

/* Marks the ridges above `low` and those above `high`. The rows of gradients are padded with zeros
 * to whole words and one more each side. */
static inline void canny_ridge_row(uint64_t *weak, uint64_t *strong,
                                   const int16_t *const gradients[3], int words,
                                   const spate_canny_plan *plan)
{
    const int16_t low = (int16_t)plan->low, high = (int16_t)plan->high;
    const int16_t *above = gradients[0], *at = gradients[1], *below = gradients[2];
    for (int i = 0; i < words; i++, above += 64, at += 64, below += 64) {
        uint8_t marks[64];
        for (int x = 0; x < 64; x++) {
            const int16_t magnitude = (int16_t)(at[x] >> 2), sector = at[x] & 3;
            const bool ridge = spate_canny_is_ridge(
                magnitude, by_sector(sector, at[x - 1], above[x], above[x - 1], above[x + 1]),
                by_sector(sector, at[x + 1], below[x], below[x + 1], below[x - 1]), sector);
            marks[x] = (uint8_t)((ridge & (magnitude > low)) | (ridge & (magnitude > high)) << 1);
        }
        weak[i] = gather_bits(marks, 0);
        strong[i] = gather_bits(marks, 1);
    }
}

#endif
