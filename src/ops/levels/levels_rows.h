/* Portable row loops for levels.h. */
#ifndef SPATE_LEVELS_LEVELS_ROWS_H
#define SPATE_LEVELS_LEVELS_ROWS_H

#include "ops/levels/levels.h"
#include "pixel/samples.h"

static inline void map_bytes_row(uint8_t *target, const uint8_t *luma, const uint16_t *table,
                                 int width)
{
#pragma GCC unroll 4
    for (int x = 0; x < width; x++)
        target[x] = (uint8_t)table[luma[x]];
}

/* Writes samples of `bytes` each, moved up by `shift`. */
static inline void blend_tiles_row(void *restrict target,
                                   const spate_levels_corners *restrict corners,
                                   const float *restrict across, float down, int width, int bytes,
                                   int shift)
{
    if (bytes == 1)
        for (int x = 0; x < width; x++)
            store_sample(target, x, 1, spate_levels_blend(corners[x], across[x], down));
    else
        for (int x = 0; x < width; x++)
            store_sample(target, x, 2, spate_levels_blend(corners[x], across[x], down) << shift);
}

/* Colour is the three samples from `first`; any other is copied. */
SPATE_INLINE void relight_pixels(void *restrict out, const void *restrict in, int width,
                                 const void *luma, const void *target, spate_pixel pixel, int first)
{
    const int samples = spate_pixel_samples(pixel), bytes = spate_pixel_sample_bytes(pixel);
    for (int x = 0; x < width; x++) {
        float color[3];
        for (int i = 0; i < 3; i++)
            color[i] = (float)(int)load_sample(in, x * samples + first + i, bytes);
        const float from = (float)(int)load_sample(luma, x, bytes);
        const float to = (float)(int)load_sample(target, x, bytes);
        const float gain = spate_relight_gain(spate_minf(spate_minf(color[0], color[1]), color[2]),
                                              spate_maxf(spate_maxf(color[0], color[1]), color[2]),
                                              from, to, bytes == 1 ? 255 : 65535);
        for (int i = 0; i < 3; i++)
            store_sample(out, x * samples + first + i, bytes,
                         spate_relight(color[i], from, to, gain));
        if (samples == 4) {
            const int extra = x * samples + (first ? 0 : 3);
            store_sample(out, extra, bytes, load_sample(in, extra, bytes));
        }
    }
}

SPATE_INLINE void replace_luma(uint8_t *restrict out, const uint8_t *restrict in,
                               const uint8_t *restrict target, const spate_surface *src, int step)
{
    const ptrdiff_t width = src->width;
    for (ptrdiff_t x = 0, shift = 8 * (ptrdiff_t)src->luma; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, in + step * x, (size_t)step);
        pixel = (pixel & ~(0xffu << shift)) | (uint32_t)target[x] << shift;
        memcpy(out + step * x, &pixel, (size_t)step);
    }
    if (spate_stored_pixels(src->pixel, src->width) > width)
        memcpy(out + 2 * width, in + 2 * width, 2);
}

/* Row y of a packed dst, from that of src, its luma and the luma that it should have. */
static inline void relight_row(const spate_luma_io *io, int y, const void *luma, const void *target)
{
    void *out = spate_surface_row(&io->dst, y);
    const void *in = spate_surface_row(&io->src, y);
    const int width = io->src.width;
    if (io->src.pixel == SPATE_PIXEL_2X8)
        replace_luma(out, in, target, &io->src, 2);
    else if (io->src.is_yuv)
        replace_luma(out, in, target, &io->src, 4);
    else if (io->src.pixel == SPATE_PIXEL_3X8)
        relight_pixels(out, in, width, luma, target, SPATE_PIXEL_3X8, 0);
    else if (io->src.pixel == SPATE_PIXEL_4X16)
        relight_pixels(out, in, width, luma, target, SPATE_PIXEL_4X16, 0);
    else if (io->src.extra == 0)
        relight_pixels(out, in, width, luma, target, SPATE_PIXEL_4X8, 1);
    else
        relight_pixels(out, in, width, luma, target, SPATE_PIXEL_4X8, 0);
}

#endif
