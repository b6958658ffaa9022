/* Allocating and copying images. */
#include "pixel/image.h"

spate_status spate_image_alloc(spate_context *context, spate_image *image, spate_error *error)
{
    SPATE_TRY(spate_image_check_description(image, "image", error));
    void *data = NULL;
    SPATE_TRY(spate_alloc(context, image->memory, spate_image_lay_out(image, NULL), &data, error));
    spate_image_lay_out(image, data);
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
