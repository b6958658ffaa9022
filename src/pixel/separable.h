/* Separable filters on tight 16-bit planes: blur and erosion. */
#ifndef SPATE_PIXEL_SEPARABLE_H
#define SPATE_PIXEL_SEPARABLE_H

#include "pixel/luma.h"

#define SPATE_SEPARABLE_MAX_RADIUS 64

/* The picture is in `samples`; `spare` is as large. */
typedef struct spate_separable_planes {
    uint16_t *samples, *spare;
    int width, height;
} spate_separable_planes;

typedef struct spate_separable_plan {
    bool vertical, erodes; /* erosion takes the minimum, and needs no weights */
    int radius, shift;
    uint16_t weights[SPATE_SEPARABLE_MAX_RADIUS + 1]; /* by distance from the centre */
} spate_separable_plan;

SPATE_INLINE uint32_t spate_separable_round(uint32_t sum, int shift)
{
    return (sum + (1u << shift >> 1)) >> shift;
}

/* From the context's memory for passing between table functions. */
SPATE_EXTERN spate_status spate_separable_reserve(spate_context *context,
                                                  spate_separable_planes *planes, int width,
                                                  int height, spate_error *error);

/* With weights that sum to 1 << bits. The first pass keeps `kept` of those bits, for the second. */
SPATE_EXTERN spate_status spate_separable_blur(spate_context *context,
                                               const spate_separable_planes *planes,
                                               double deviation, int radius, int bits, int kept,
                                               spate_error *error);
SPATE_EXTERN spate_status spate_separable_erode(spate_context *context,
                                                const spate_separable_planes *planes, int radius,
                                                spate_error *error);

/* Fills the samples with the surface's luma at 8 bits. */
SPATE_EXTERN spate_status spate_separable_load(spate_context *context, const spate_surface *src,
                                               const spate_separable_planes *planes,
                                               spate_error *error);

typedef struct spate_separable_kernels {
    spate_status (*load)(spate_context *context, const spate_surface *src,
                         const spate_separable_planes *planes, spate_error *error);
    /* One pass from samples to spare, with the reflect-101 border. */
    spate_status (*filter)(spate_context *context, const spate_separable_planes *planes,
                           const spate_separable_plan *plan, spate_error *error);
} spate_separable_kernels;

SPATE_DECLARE_KERNELS(separable, spate_separable_kernels);

#endif
