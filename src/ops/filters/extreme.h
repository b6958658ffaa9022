/* Erosion and dilation of pictures: the least or the greatest sample within a shape. Chroma is left
 * as it is, since its extremes are not those of any colour. */
#ifndef SPATE_OPS_FILTERS_EXTREME_H
#define SPATE_OPS_FILTERS_EXTREME_H

#include "ops/filters/layers.h"

enum {
    SPATE_MAX_SHAPE_RADIUS = 127,
    SPATE_PASS_RADIUS = 16, /* a larger shape takes several passes */
    SPATE_MAX_EXTREME_SPARES = 4,
};

typedef struct spate_shape {
    int radius;
    /* How far it reaches above and below the centre, at each distance to the side. */
    uint8_t heights[SPATE_MAX_SHAPE_RADIUS + 1];
} spate_shape;

/* A square, or OpenCV's ellipse. In a field it has every other row of that. */
SPATE_EXTERN spate_shape spate_shape_of(int radius, bool is_disc, bool is_interlaced);

typedef struct spate_extreme {
    spate_shape shape;
    bool is_max, is_interlaced;
    bool keeps_alpha; /* which is otherwise filtered as any other channel is */
    bool hides;       /* the colours of transparent pixels do not count */
    bool clears;      /* transparent pixels of the result are black */
} spate_extreme;

/* How many spare frames it needs, like src and dst. */
SPATE_EXTERN int spate_extreme_spares(const spate_shape *shape);

SPATE_EXTERN spate_status spate_take_extreme(spate_context *context, const spate_extreme *extreme,
                                             const spate_image *src, const spate_image *dst,
                                             const spate_image *spares, spate_error *error);

/* A transparent pixel whose colour never wins. */
SPATE_INLINE uint64_t spate_extreme_loser(const spate_filter_layers *layers, bool is_max)
{
    const uint64_t colors = ~(layers->alpha_mask | layers->chroma_mask);
    return is_max ? layers->blank & ~colors : layers->blank | colors;
}

SPATE_INLINE uint64_t spate_extreme_kept(const spate_filter_layers *layers,
                                         const spate_extreme *extreme)
{
    return layers->chroma_mask | (extreme->keeps_alpha ? layers->alpha_mask : 0);
}

typedef struct spate_extreme_kernels {
    /* For a shape that one pass covers. */
    spate_status (*run)(spate_context *context, const spate_filter_layers *layers,
                        const spate_extreme *extreme, spate_error *error);
} spate_extreme_kernels;

SPATE_DECLARE_KERNELS(extreme, spate_extreme_kernels);

#endif
