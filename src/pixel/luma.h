/* Reading any image as luma, and writing grey into any image. */
#ifndef SPATE_PIXEL_LUMA_H
#define SPATE_PIXEL_LUMA_H

#include "core/kernels.h"
#include "pixel/format.h"

#define SPATE_LUMA_BITS 15

/* The first plane of an image. */
typedef struct spate_surface {
    uint8_t *data;
    ptrdiff_t stride;
    int width, height;
    spate_pixel pixel;
    uint16_t weights[4]; /* of a pixel's samples in its luma; they sum to 1 << SPATE_LUMA_BITS */
    int extra;           /* position of the alpha or padding sample in a pixel of four */
    bool is_yuv;
    int luma; /* position of Y, in a pixel of YUV */
} spate_surface;

/* The two sides of a filter from luma to grey. */
typedef struct spate_luma_io {
    spate_surface src, dst;
    bool keep_alpha; /* otherwise the extra sample of dst is opaque */
} spate_luma_io;

SPATE_EXTERN spate_surface spate_surface_of(const spate_image *image);

/* Within a call: describes the two sides, and makes the chroma of dst neutral. */
SPATE_EXTERN spate_status spate_luma_io_open(spate_luma_io *io, spate_context *context,
                                             const spate_image *src, const spate_image *dst,
                                             spate_error *error);

SPATE_INLINE uint8_t *spate_surface_row(const spate_surface *surface, int y)
{
    return surface->data + y * surface->stride;
}

SPATE_INLINE uint32_t spate_luma_from_sum(uint32_t weighted_sum)
{
    return (weighted_sum + (1u << (SPATE_LUMA_BITS - 1))) >> SPATE_LUMA_BITS;
}

SPATE_INLINE uint32_t spate_rescale(uint32_t sample, int from_bytes, int to_bytes)
{
    return from_bytes == to_bytes ? sample : from_bytes == 1 ? sample * 257 : (sample + 128) / 257;
}

/* OpenCV's default border, gfedcb|abcdefgh|gfedcba. Past one reflection it gives 0. */
SPATE_INLINE int spate_reflect(int index, int size)
{
    const int distance = spate_max(index, -index);
    return spate_max(spate_min(distance, 2 * (size - 1) - distance), 0);
}

/* The same, for any distance. */
SPATE_INLINE int spate_reflect_far(int index, int size)
{
    if ((unsigned)index < (unsigned)size)
        return index;
    return spate_reflect(spate_max(index, -index) % spate_max(2 * (size - 1), 1), size);
}

#endif
