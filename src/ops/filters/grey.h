/* The luma of a picture as a grey frame, for filters that read each sample many times. */
#ifndef SPATE_OPS_FILTERS_GREY_H
#define SPATE_OPS_FILTERS_GREY_H

#include "pixel/luma.h"

/* `grey` is a spare frame. It is filled, or pointed at the plane of src that it would be a copy of.
 * It is GRAY8, or of the depth of src: GRAY16, or RGBA or RGBA64 to keep the alpha of src. */
SPATE_EXTERN spate_status spate_grey_of(spate_context *context, const spate_surface *src,
                                        spate_image *grey, spate_error *error);

typedef struct spate_grey_kernels {
    spate_status (*run)(spate_context *context, const spate_luma_io *io, spate_error *error);
} spate_grey_kernels;

SPATE_DECLARE_KERNELS(grey, spate_grey_kernels);

#endif
