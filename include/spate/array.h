/* A grid of numbers that the caller owns, for data that is not a picture. */
#ifndef SPATE_ARRAY_H
#define SPATE_ARRAY_H

#include <spate/image.h>

typedef enum spate_type {
    SPATE_TYPE_UINT8 = 1,
    SPATE_TYPE_UINT16,
    SPATE_TYPE_INT16,
    SPATE_TYPE_FLOAT32,
    SPATE_TYPE_FLOAT64,
    SPATE_TYPE_INT32,
    SPATE_TYPE_FLOAT16,
} spate_type;

/* Set it with designated initialisers. Its size has the limits of a spate_image's. */
typedef struct spate_array {
    spate_type type;
    int width, height;
    spate_memory memory;
    void *data;       /* the top row, aligned to a sample */
    ptrdiff_t stride; /* bytes from a row to the one below, as in a spate_image */
    int step;         /* samples from a column to the next, to pick a channel; 0 is the same as 1 */
    uint32_t reserved[7]; /* must be zero */
} spate_array;

/* A part of a larger grid. */
typedef struct spate_window {
    int x, y, width, height;
} spate_window;

static inline size_t spate_type_size(spate_type type)
{
    return type == SPATE_TYPE_UINT8                                 ? 1
           : type == SPATE_TYPE_FLOAT32 || type == SPATE_TYPE_INT32 ? 4
           : type == SPATE_TYPE_FLOAT64                             ? 8
                                                                    : 2;
}

#endif
