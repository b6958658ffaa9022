/* Checking and copying images. */
#ifndef SPATE_PIXEL_IMAGE_H
#define SPATE_PIXEL_IMAGE_H

#include "pixel/binding.h"
#include "pixel/format.h"

/* `role` names the image in messages. The first leaves out its pixels. */
spate_status spate_image_check_description(const spate_image *image, const char *role,
                                           spate_error *error);
spate_status spate_image_check(const spate_image *image, const char *role, spate_error *error);

/* With the primaries of standard-definition video taken for BT.709's, as players take them. */
spate_image spate_image_in_usual_gamut(const spate_image *image);

bool spate_images_overlap(const spate_image *a, const spate_image *b);

/* Checks both, and that they have one size and do not overlap. */
spate_status spate_image_check_pair(const spate_context *context, const spate_image *src,
                                    const spate_image *dst, spate_error *error);
spate_status spate_image_check_same_format(const spate_image *src, const spate_image *dst,
                                           spate_error *error);

/* That both fields of an interlaced frame have as many rows in every plane. */
spate_status spate_image_check_fields(const spate_image *frame, const char *role,
                                      spate_error *error);

/* Places the planes one after another from `data` on, and returns their size. */
size_t spate_image_lay_out(spate_image *image, void *data);

/* Within a call, from plane `first` on. */
spate_status spate_image_copy_planes(spate_context *context, const spate_image *src,
                                     const spate_image *dst, int first, spate_error *error);

#endif
