/* The channels of packed video, or the bands of an array, as tight planes of floats. */
#ifndef SPATE_PIXEL_PLANAR_H
#define SPATE_PIXEL_PLANAR_H

#include "core/kernels.h"
#include "pixel/array.h"

typedef struct spate_planar {
    /* Rows of `samples` for each pixel. With only one, the channels lie below each other. */
    spate_array packed;
    int width, height, channels, samples;
    int places[4]; /* of each channel in a pixel, and then of any padding */

    /* In the kernels' memory. */
    float *planes;
    int *is_not_finite; /* set to 1 if any value is infinite or NaN; NULL if none can be */
} spate_planar;

typedef struct spate_planar_kernels {
    spate_each_fn *unpack, *pack;
} spate_planar_kernels;

SPATE_DECLARE_KERNELS(planar, spate_planar_kernels);

/* Each is a whole call. Packing takes FLOAT32, or rounds and clamps to UINT8 or UINT16. */
SPATE_EXTERN spate_status spate_planar_unpack(spate_context *context, spate_planar planar,
                                              spate_error *error);
SPATE_EXTERN spate_status spate_planar_pack(spate_context *context, spate_planar planar,
                                            spate_error *error);

#endif
