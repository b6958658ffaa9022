#include "pixel/planar.h"

#include "pixel/binding.h"

static spate_status run(spate_context *context, spate_planar *planar, spate_access access,
                        spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(planar, "cuda");
    const spate_planar_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    const int64_t rows = (int64_t)planar->height * planar->channels;
    if (rows * planar->width > INT32_MAX / 2)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "a frame is past the limit of 2^30 samples");
    spate_bindings bindings = {0};
    spate_bind_array(&bindings, &planar->packed, access);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    spate_each_fn *kernel = access == SPATE_READ ? kernels->unpack : kernels->pack;
    return context->backend.end(context, kernel(context, planar, planar->width, (int)rows, error),
                                error);
}

spate_status spate_planar_unpack(spate_context *context, spate_planar planar, spate_error *error)
{
    return run(context, &planar, SPATE_READ, error);
}

spate_status spate_planar_pack(spate_context *context, spate_planar planar, spate_error *error)
{
    return run(context, &planar, SPATE_WRITE, error);
}
