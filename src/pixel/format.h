/* What each pixel format is made of. */
#ifndef SPATE_PIXEL_FORMAT_H
#define SPATE_PIXEL_FORMAT_H

#include <spate/image.h>

#include "core/plane.h"

/* The shape of a pixel in the first plane, which is all that luma filters are specialised on. */
typedef enum spate_pixel {
    SPATE_PIXEL_1X8,
    SPATE_PIXEL_3X8,
    SPATE_PIXEL_4X8,
    SPATE_PIXEL_1X16,
    SPATE_PIXEL_4X16,
    SPATE_PIXEL_2X8, /* packed 4:2:2 */
} spate_pixel;

typedef struct spate_format_info {
    const char *name;
    spate_pixel pixel;
    int depth; /* significant bits, at the top of a sample */
    int planes;
    bool yuv;
    int red, green, blue; /* positions in an RGB pixel, or of Y, U and V in packed YUV */
    int extra;            /* position of the alpha or padding sample in a pixel of four */
    bool alpha;
    bool halved_x, halved_y; /* of chroma */
} spate_format_info;

/* Sets of formats, as bits. */
#define SPATE_FORMATS(first, last) ((2u << SPATE_FORMAT_##last) - (1u << SPATE_FORMAT_##first))
#define SPATE_ALL_FORMATS SPATE_FORMATS(GRAY8, I444)

/* NULL for an unknown format. */
SPATE_EXTERN const spate_format_info *spate_format_describe(spate_format format);

SPATE_INLINE int spate_pixel_samples(spate_pixel pixel)
{
    switch (pixel) {
    case SPATE_PIXEL_2X8:
        return 2;
    case SPATE_PIXEL_3X8:
        return 3;
    case SPATE_PIXEL_4X8:
    case SPATE_PIXEL_4X16:
        return 4;
    default:
        return 1;
    }
}

SPATE_INLINE int spate_pixel_sample_bytes(spate_pixel pixel)
{
    return pixel == SPATE_PIXEL_1X16 || pixel == SPATE_PIXEL_4X16 ? 2 : 1;
}

SPATE_INLINE int spate_pixel_bytes(spate_pixel pixel)
{
    return spate_pixel_samples(pixel) * spate_pixel_sample_bytes(pixel);
}

/* Of a row in memory: packed 4:2:2 has room for a whole last pair. */
SPATE_INLINE int spate_stored_pixels(spate_pixel pixel, int width)
{
    return pixel == SPATE_PIXEL_2X8 ? (width + 1) & ~1 : width;
}

/* The highest power of two, up to 16, that divides the address of every row. */
static inline int spate_row_alignment(const void *data, ptrdiff_t stride)
{
    const uintptr_t bits = (uintptr_t)data | (uintptr_t)stride | 16;
    return (int)(bits & -bits);
}

SPATE_EXTERN spate_plane spate_image_plane(const spate_image *image, int index);

/* A part that starts on a whole chroma sample. */
SPATE_EXTERN spate_image spate_image_part(const spate_image *image, int x, int y, int width,
                                          int height);

/* The even rows if `field` is 0, and the odd ones if it is 1. */
SPATE_EXTERN spate_image spate_image_field(const spate_image *frame, int field);

/* These two never give the default. */
SPATE_EXTERN spate_matrix spate_image_matrix(const spate_image *image);
SPATE_EXTERN spate_primaries spate_image_primaries(const spate_image *image);

static inline bool spate_transfer_is_hdr(spate_transfer transfer)
{
    return transfer == SPATE_TRANSFER_PQ || transfer == SPATE_TRANSFER_HLG;
}

/* A sample is (black + level) << shift, where levels run from 0 to span. */
typedef struct spate_scale {
    int black, span, shift;
} spate_scale;

SPATE_EXTERN spate_scale spate_luma_scale(const spate_image *image);

#endif
