/* Canny edges, as OpenCV finds them with an aperture of 3 and the L1 norm. */
#ifndef SPATE_CANNY_H
#define SPATE_CANNY_H

#include <spate/image.h>

typedef struct spate_canny_params {
    uint32_t struct_size;
    /* An edge starts where |gx| + |gy| exceeds the higher of these, and goes on while it exceeds
     * the lower. In 8-bit levels at any depth; 0 to 2040. Defaults: 50 and 150. */
    float low, high;
    /* The deviation in pixels of a Gaussian blur that comes first; 0 to 10. Default: 0, none. */
    float blur;
} spate_canny_params;

static inline spate_canny_params spate_canny_defaults(void)
{
    const spate_canny_params params = {sizeof(params), 50, 150, 0};
    return params;
}

/* Writes the edges of src in white on black. The images are as for spate_sobel(). */
SPATE_API spate_status spate_canny(spate_context *context, const spate_image *src,
                                   const spate_image *dst, const spate_canny_params *params,
                                   spate_error *error);

#endif
