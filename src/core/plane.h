#ifndef SPATE_CORE_PLANE_H
#define SPATE_CORE_PLANE_H

#include "core/error.h"

/* What a call does with some memory. */
typedef enum spate_access {
    SPATE_READ,
    SPATE_WRITE,
    SPATE_READ_WRITE,
} spate_access;

/* A rectangle of bytes. */
typedef struct spate_plane {
    uint8_t *data;
    ptrdiff_t stride;
    size_t row_bytes;
    int rows;
    spate_memory memory;
    spate_access access;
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

/* So that a table, a vector or a result can be among a call's planes. */
SPATE_INLINE spate_plane spate_bytes_read(const void *data, size_t size, spate_memory memory)
{
    const spate_plane plane = {(uint8_t *)data, (ptrdiff_t)size, size, 1, memory, SPATE_READ};
    return plane;
}

SPATE_INLINE spate_plane spate_bytes_written(void *data, size_t size, spate_memory memory)
{
    const spate_plane plane = {(uint8_t *)data, (ptrdiff_t)size, size, 1, memory, SPATE_WRITE};
    return plane;
}

/* `role` names the thing in messages. */
SPATE_EXTERN spate_status spate_check_size(int width, int height, const char *role,
                                           spate_error *error);
SPATE_EXTERN spate_status spate_plane_check(const spate_plane *plane, size_t sample_bytes,
                                            const char *role, spate_error *error);

SPATE_EXTERN bool spate_planes_overlap(spate_plane a, spate_plane b);

#endif
