#include "ops/filters/grey.h"

spate_status spate_grey_of(spate_context *context, const spate_surface *src, spate_image *grey,
                           spate_error *error)
{
    const spate_luma_io io = {*src, spate_surface_of(grey), .keep_alpha = true};
    if (io.src.pixel == io.dst.pixel && spate_pixel_samples(src->pixel) == 1) {
        grey->data[0] = src->data;
        grey->stride[0] = src->stride;
        return SPATE_OK;
    }
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(grey, "cuda");
    const spate_grey_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    return kernels->run(context, &io, error);
}
