/* Allocating and copying images. */
#include "pixel/image.h"

enum {
    ROW_ALIGNMENT = 64,
    PLANE_ALIGNMENT = 512,
};

spate_status spate_image_alloc(spate_context *context, spate_image *image, spate_error *error)
{
    SPATE_TRY(spate_image_check_description(image, "image", error));
    size_t offsets[SPATE_MAX_PLANES] = {0}, size = 0;
    const int planes = spate_format_describe(image->format)->planes;
    for (int i = 0; i < planes; i++) {
        const spate_plane plane = spate_image_plane(image, i);
        const size_t stride = spate_align(plane.row_bytes, ROW_ALIGNMENT);
        image->stride[i] = (ptrdiff_t)stride;
        offsets[i] = size;
        size += spate_align(stride * (size_t)plane.rows, PLANE_ALIGNMENT);
    }
    SPATE_TRY(spate_alloc(context, image->memory, size, &image->data[0], error));
    for (int i = 1; i < planes; i++)
        image->data[i] = (uint8_t *)image->data[0] + offsets[i];
    return SPATE_OK;
}

void spate_image_free(spate_context *context, spate_image *image)
{
    if (!image)
        return;
    spate_free(context, image->memory, image->data[0]);
    memset(image->data, 0, sizeof(image->data));
}

spate_status spate_image_copy(spate_context *context, const spate_image *src,
                              const spate_image *dst, spate_error *error)
{
    SPATE_TRY(spate_image_check_pair(context, src, dst, error));
    SPATE_TRY(spate_image_check_same_format(src, dst, error));

    spate_image images[] = {*src, *dst};
    SPATE_TRY(spate_image_begin(context, images, 1, 1, error));
    return context->backend.end(
        context, spate_image_copy_planes(context, &images[0], &images[1], 0, error), error);
}
