/* Rows of luma in and grey out for CPU filters, with no copy where the plane is grey already. */
#ifndef SPATE_IMAGE_LUMA_CPU_H
#define SPATE_IMAGE_LUMA_CPU_H

#include "image/ops.h"

/* Room for a row of luma or grey at any depth. */
SPATE_INLINE size_t spate_luma_row_size(int width)
{
    return spate_align(2 * (size_t)width, 64);
}

/* Row y as luma: the plane's own row, or `spare` after filling it. */
SPATE_INLINE const void *spate_luma_row(const spate_image_ops *ops, const spate_surface *src, int y,
                                        void *spare)
{
    if (spate_pixel_samples(src->pixel) == 1)
        return spate_surface_row(src, y);
    ops->read_luma_row(spare, src, y);
    return spare;
}

SPATE_INLINE size_t spate_luma8_row_size(int width)
{
    return 2 * spate_luma_row_size(width);
}

/* The same, narrowed to 8 bits, with a spare of spate_luma8_row_size(). */
SPATE_INLINE const uint8_t *spate_luma8_row(const spate_image_ops *ops, const spate_surface *src,
                                            int y, void *spare)
{
    const void *luma = spate_luma_row(ops, src, y, spare);
    if (spate_pixel_sample_bytes(src->pixel) == 1)
        return luma;
    uint8_t *restrict narrow = (uint8_t *)spare + spate_luma_row_size(src->width);
    for (int x = 0, width = src->width; x < width; x++)
        narrow[x] = (uint8_t)spate_rescale(((const uint16_t *)luma)[x], 2, 1);
    return narrow;
}

/* Where to put the grey of row y before spate_grey_row_finish(). */
SPATE_INLINE void *spate_grey_row(const spate_surface *dst, int y, void *spare)
{
    return spate_pixel_samples(dst->pixel) == 1 ? spate_surface_row(dst, y) : spare;
}

SPATE_INLINE void spate_grey_row_finish(const spate_image_ops *ops, const spate_luma_io *io, int y,
                                        const void *grey)
{
    if (spate_pixel_samples(io->dst.pixel) > 1)
        ops->write_grey_row(grey, io, y);
}

#endif
