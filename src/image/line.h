/* Blur and erosion of tight 16-bit planes, along one axis at a time. */
#ifndef SPATE_IMAGE_LINE_H
#define SPATE_IMAGE_LINE_H

#include "image/luma.h"

#define SPATE_LINE_MAX_RADIUS 64

/* The picture is in `samples`; `spare` is as large. */
typedef struct spate_line_planes {
    uint16_t *samples, *spare;
    int width, height;
} spate_line_planes;

typedef struct spate_line_plan {
    bool vertical, erodes; /* erosion takes the minimum, and needs no weights */
    int radius, shift;
    uint16_t weights[SPATE_LINE_MAX_RADIUS + 1]; /* by distance from the centre */
} spate_line_plan;

SPATE_INLINE uint32_t spate_line_round(uint32_t sum, int shift)
{
    return (sum + (1u << shift >> 1)) >> shift;
}

/* From the context's memory for passing between table functions. */
SPATE_EXTERN spate_status spate_line_reserve(spate_context *context, spate_line_planes *planes,
                                             int width, int height, spate_error *error);

/* With weights that sum to 1 << bits. The first pass keeps `kept` of those bits, for the second. */
SPATE_EXTERN spate_status spate_line_blur(spate_context *context, const spate_line_planes *planes,
                                          double deviation, int radius, int bits, int kept,
                                          spate_error *error);
SPATE_EXTERN spate_status spate_line_erode(spate_context *context, const spate_line_planes *planes,
                                           int radius, spate_error *error);

/* Fills the samples with the surface's luma at 8 bits. */
typedef spate_status spate_line_load_fn(spate_context *context, const spate_surface *src,
                                        const spate_line_planes *planes, spate_error *error);

/* From samples to spare, with the reflect-101 border. */
typedef spate_status spate_line_filter_fn(spate_context *context, const spate_line_planes *planes,
                                          const spate_line_plan *plan, spate_error *error);

/* `taps` has a row for each offset from -radius to radius. */
typedef void spate_line_row_fn(uint16_t *row, const uint16_t *const *taps, int width,
                               const spate_line_plan *plan);

#endif
