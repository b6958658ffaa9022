/* Gaussian, box, median and bilateral filters, and the unsharp mask. */
#ifndef SPATE_BLUR_H
#define SPATE_BLUR_H

#include <spate/array.h>

/* The filter is a Gaussian unless one of the four after sigma is set. Each is 0 by default. */
typedef struct spate_blur_params {
    uint32_t struct_size;
    /* The deviation in pixels of the Gaussian, the bilateral filter or the unsharp mask; 0 to 64,
     * or to 10 for the bilateral filter. Default: SPATE_AUTO, which is 2. */
    double sigma;
    /* The odd side of a square whose mean is taken; up to 255. */
    int box;
    /* The odd side of a square whose median is taken; up to 255, or 63 past 8 bits. */
    int median;
    /* The deviation of the differences that a bilateral filter smooths: in 8-bit levels for a
     * picture of any depth, and in an array's own units. */
    float bilateral;
    /* How much of the detail that the Gaussian removes is added to the input; up to 100. */
    float unsharp;
} spate_blur_params;

static inline spate_blur_params spate_blur_defaults(void)
{
    const spate_blur_params params = {sizeof(params), SPATE_AUTO, 0, 0, 0, 0};
    return params;
}

/* dst has the format, range and size of src, and separate memory. The colours of transparent pixels
 * do not count. params may be NULL for the defaults. */
SPATE_API spate_status spate_blur(spate_context *context, const spate_image *src,
                                  const spate_image *dst, const spate_blur_params *params,
                                  spate_error *error);

/* dst has the type and size of src. NaN does not count, and stays NaN. */
SPATE_API spate_status spate_blur_array(spate_context *context, const spate_array *src,
                                        const spate_array *dst, const spate_blur_params *params,
                                        spate_error *error);

#endif
