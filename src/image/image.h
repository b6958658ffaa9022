/* What every image call does around its kernels. */
#ifndef SPATE_IMAGE_IMAGE_H
#define SPATE_IMAGE_IMAGE_H

#include "core/context.h"
#include "image/format.h"

/* `role` names the image in messages. */
spate_status spate_image_check(const spate_image *image, const char *role, spate_error *error);

/* Checks both images, that their sizes agree and that they do not overlap. */
spate_status spate_image_check_pair(const spate_context *context, const spate_image *src,
                                    const spate_image *dst, spate_error *error);

/* Starts a call, and points the images at memory that kernels can reach. If it succeeds,
 * context->backend.end() must follow. */
spate_status spate_image_begin(spate_context *context, spate_image *src, spate_image *dst,
                               spate_error *error);

#endif
