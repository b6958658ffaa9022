/* What every image call does around its kernels. */
#ifndef SPATE_IMAGE_IMAGE_H
#define SPATE_IMAGE_IMAGE_H

#include "core/context.h"
#include "image/format.h"

/* `role` names the image in messages. The first leaves out its pixels. */
spate_status spate_image_check_description(const spate_image *image, const char *role,
                                           spate_error *error);
spate_status spate_image_check(const spate_image *image, const char *role, spate_error *error);

/* Checks the input, and that it has the size of the checked dst and does not overlap it. */
spate_status spate_image_check_input(const spate_image *input, const char *role,
                                     const spate_image *dst, spate_error *error);
spate_status spate_image_check_pair(const spate_context *context, const spate_image *src,
                                    const spate_image *dst, spate_error *error);
spate_status spate_image_check_same_format(const spate_image *src, const spate_image *dst,
                                           spate_error *error);

/* Starts a call on the inputs and then the outputs in `images`, and points them at memory that
 * kernels can reach. Any without data is passed over. If it succeeds, backend.end() must follow. */
spate_status spate_image_begin(spate_context *context, spate_image *images, int inputs, int outputs,
                               spate_error *error);

/* Within a call, from plane `first` on. */
spate_status spate_image_copy_planes(spate_context *context, const spate_image *src,
                                     const spate_image *dst, int first, spate_error *error);

/* So that a result that is not a picture can be among a call's images. */
SPATE_INLINE spate_image spate_bytes_as_image(void *data, size_t size, spate_memory memory)
{
    return (spate_image){SPATE_FORMAT_GRAY8, (int)size, 1, memory, {data}, {(ptrdiff_t)size}};
}

#endif
