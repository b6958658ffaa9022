/* Which sample stands for one that is outside the image. */
#ifndef SPATE_PIXEL_BORDER_H
#define SPATE_PIXEL_BORDER_H

#include "pixel/luma.h"

typedef enum spate_border {
    SPATE_BORDER_MIRROR, /* gfedcb|abcdefgh|gfedcba */
    SPATE_BORDER_REPEAT, /* aaaaaa|abcdefgh|hhhhhhh */
} spate_border;

SPATE_INLINE int spate_border_index(spate_border border, int index, int size)
{
    return border == SPATE_BORDER_REPEAT ? spate_clamp(index, 0, size - 1)
                                         : spate_reflect_far(index, size);
}

#endif
