/* Changing a picture's format, by way of RGBA. */
#ifndef SPATE_PIXEL_CONVERT_H
#define SPATE_PIXEL_CONVERT_H

#include "pixel/color.h"

typedef struct spate_convert_plan {
    int unused;
} spate_convert_plan;

SPATE_INLINE spate_rgba spate_convert_stage(const spate_convert_plan *plan, const spate_rgba *in,
                                            int x, int y)
{
    return in[0];
}

SPATE_DECLARE_KERNELS(convert, spate_point_kernels);

/* A whole call, on checked images of one size. */
SPATE_EXTERN spate_status spate_image_convert(spate_context *context, const spate_image *src,
                                              const spate_image *dst, spate_error *error);

#endif
