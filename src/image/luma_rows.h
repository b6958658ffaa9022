/* Portable row loops for luma.h. Each instruction set includes them, to get its own vector code. */
#ifndef SPATE_IMAGE_LUMA_ROWS_H
#define SPATE_IMAGE_LUMA_ROWS_H

#include "image/ops.h"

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

SPATE_INLINE void read_luma(void *restrict luma, const spate_surface *src, int y, int from,
                            spate_pixel pixel)
{
    const int samples = spate_pixel_samples(pixel), bytes = spate_pixel_sample_bytes(pixel);
    const spate_surface surface = *src;
    const void *restrict row = spate_surface_row(&surface, y);
    for (int x = from; x < surface.width; x++) {
        uint32_t sum = 0;
        for (int i = 0; i < samples; i++)
            sum += surface.weights[i] * load_sample(row, x * samples + i, bytes);
        store_sample(luma, x, bytes, spate_luma_from_sum(sum));
    }
}

SPATE_INLINE void write_grey_3x8(const uint8_t *restrict grey, const spate_luma_io *io, int y)
{
    uint8_t *restrict row = spate_surface_row(&io->dst, y);
    for (ptrdiff_t x = 0, width = io->dst.width; x < width; x++)
        row[3 * x] = row[3 * x + 1] = row[3 * x + 2] = grey[x];
}

/* Whole pixels as little-endian words, so that the place of alpha is a shift and not a branch. */
SPATE_INLINE void write_grey_4(const void *restrict grey, const spate_luma_io *io, int y, int bytes,
                               int alpha_bytes)
{
    const uint8_t *restrict src = spate_surface_row(&io->src, y);
    uint8_t *restrict row = spate_surface_row(&io->dst, y);
    const int src_extra = io->src.extra, shift = 8 * bytes * io->dst.extra;
    const uint32_t opaque = bytes == 1 ? 0xff : 0xffff;
    for (ptrdiff_t x = 0, width = io->dst.width; x < width; x++) {
        uint32_t alpha = opaque;
        if (alpha_bytes == 1) {
            uint32_t word;
            memcpy(&word, src + 4 * x, sizeof(word));
            alpha = spate_rescale(word >> 8 * src_extra & 0xff, 1, bytes);
        } else if (alpha_bytes == 2) {
            alpha = spate_rescale(load_sample(src + 8 * x, src_extra, 2), 2, bytes);
        }
        const uint32_t level = load_sample(grey, (int)x, bytes);
        if (bytes == 1) {
            const uint32_t word = level * 0x01010101u ^ (level ^ alpha) << shift;
            memcpy(row + 4 * x, &word, sizeof(word));
        } else {
            const uint64_t word = level * 0x0001000100010001u ^ (uint64_t)(level ^ alpha) << shift;
            memcpy(row + 8 * x, &word, sizeof(word));
        }
    }
}

SPATE_INLINE void write_grey_4_any(const void *grey, const spate_luma_io *io, int y, int bytes)
{
    if (!io->keep_alpha)
        write_grey_4(grey, io, y, bytes, 0);
    else if (io->src.pixel == SPATE_PIXEL_4X8)
        write_grey_4(grey, io, y, bytes, 1);
    else
        write_grey_4(grey, io, y, bytes, 2);
}

static inline void read_luma_row(void *luma, const spate_surface *src, int y)
{
    if (src->pixel == SPATE_PIXEL_3X8)
        read_luma(luma, src, y, 0, SPATE_PIXEL_3X8);
    else if (src->pixel == SPATE_PIXEL_4X8)
        read_luma(luma, src, y, 0, SPATE_PIXEL_4X8);
    else
        read_luma(luma, src, y, 0, SPATE_PIXEL_4X16);
}

static inline void write_grey_row(const void *grey, const spate_luma_io *io, int y)
{
    if (io->dst.pixel == SPATE_PIXEL_3X8)
        write_grey_3x8(grey, io, y);
    else if (io->dst.pixel == SPATE_PIXEL_4X8)
        write_grey_4_any(grey, io, y, 1);
    else
        write_grey_4_any(grey, io, y, 2);
}

#endif
