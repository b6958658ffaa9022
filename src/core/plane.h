#ifndef SPATE_CORE_PLANE_H
#define SPATE_CORE_PLANE_H

#include <spate/core.h>

#include "core/common.h"

/* A rectangle of bytes. */
typedef struct spate_plane {
    uint8_t *data;
    ptrdiff_t stride;
    size_t row_bytes;
    int rows;
    spate_memory memory;
    bool written; /* an output of the call rather than an input */
} spate_plane;

/* The address of the plane's lowest row, which is its last when the stride is negative. */
SPATE_INLINE uint8_t *spate_plane_base(const spate_plane *plane)
{
    return plane->stride < 0 ? plane->data + (plane->rows - 1) * plane->stride : plane->data;
}

SPATE_INLINE size_t spate_plane_pitch(const spate_plane *plane)
{
    return (size_t)(plane->stride < 0 ? -plane->stride : plane->stride);
}

#endif
