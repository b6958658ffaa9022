/* An image as grids of raw samples, for kernels that filter before they decode colour. Subsampled
 * chroma is then filtered at its own scale. */
#ifndef SPATE_PIXEL_COMPONENTS_H
#define SPATE_PIXEL_COMPONENTS_H

#include "pixel/color.h"

#define SPATE_MAX_COMPONENTS 3

/* Sample k of an axis is centred k * pitch + site pixels from the frame's edge. */
typedef struct spate_grid {
    int pitch;
    float site;
} spate_grid;

/* Channels that are interleaved on one grid: all of a packed pixel, or luma, or some chroma. */
typedef struct spate_component {
    uint8_t *data;
    ptrdiff_t stride;
    int width, height;
    int channels;
    int bytes;        /* in a sample */
    int step, offset; /* in bytes: from a sample to the next, and from `data` to the first */
    int alignment;    /* as in a spate_color_view */
    uint8_t roles[4]; /* the channel of a spate_color_view that each is */
    spate_grid across, down;
} spate_component;

/* Returns how many there are. With a `field` of 1 or 2 they have only its rows, and the height must
 * pass spate_image_check_fields(). */
SPATE_EXTERN int spate_image_components(const spate_image *frame, int field,
                                        spate_component components[SPATE_MAX_COMPONENTS]);

/* The factor that undoes a weighting by alpha, which is in levels. */
SPATE_INLINE float spate_straighten(float alpha)
{
    return spate_reciprocal(spate_maxf(alpha, 1 / 1024.0f));
}

SPATE_INLINE uint8_t *spate_component_at(const spate_component *self, int x, int y)
{
    return self->data + y * self->stride + (x * self->channels * self->step + self->offset);
}

#endif
