#include "pixel/convert.h"

#include "pixel/binding.h"

spate_status spate_image_convert(spate_context *context, const spate_image *src,
                                 const spate_image *dst, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(convert, "cuda");
    const spate_point_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    spate_image images[] = {*src, *dst};
    SPATE_TRY(spate_image_begin(context, images, 1, 1, error));
    const spate_color_io io = {{spate_color_reader(&images[0])}, spate_color_writer(&images[1])};
    return context->backend.end(context,
                                kernels->run(context, &io, &(spate_convert_plan){0}, error), error);
}
