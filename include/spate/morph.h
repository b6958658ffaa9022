/* Grey-level morphology with a square or a disc. */
#ifndef SPATE_MORPH_H
#define SPATE_MORPH_H

#include <spate/array.h>

typedef enum spate_morph_mode {
    SPATE_MORPH_ERODE = 0, /* the least sample within the shape */
    SPATE_MORPH_DILATE,    /* the greatest */
    SPATE_MORPH_OPEN,      /* erode, then dilate */
    SPATE_MORPH_CLOSE,     /* dilate, then erode */
    SPATE_MORPH_GRADIENT,  /* the dilation less the erosion */
    SPATE_MORPH_TOP_HAT,   /* the input less its opening */
} spate_morph_mode;

typedef enum spate_morph_shape {
    SPATE_MORPH_SQUARE = 0,
    SPATE_MORPH_DISC,
} spate_morph_shape;

typedef struct spate_morph_params {
    uint32_t struct_size;
    /* Default: SPATE_MORPH_DILATE. */
    spate_morph_mode mode;
    /* The odd width of the shape in pixels; 1 to 255. Default: 3. */
    int size;
    /* Default: SPATE_MORPH_SQUARE. */
    spate_morph_shape shape;
} spate_morph_params;

static inline spate_morph_params spate_morph_defaults(void)
{
    const spate_morph_params params = {sizeof(params), SPATE_MORPH_DILATE, 3, SPATE_MORPH_SQUARE};
    return params;
}

/* dst has the format, range and size of src, and separate memory. It filters each of R, G and B, or
 * luma alone; and alpha too, except in the two differences. The colours of transparent pixels do
 * not count. params may be NULL for the defaults. */
SPATE_API spate_status spate_morph(spate_context *context, const spate_image *src,
                                   const spate_image *dst, const spate_morph_params *params,
                                   spate_error *error);

/* dst has the type and size of src. NaN does not count, and stays NaN. */
SPATE_API spate_status spate_morph_array(spate_context *context, const spate_array *src,
                                         const spate_array *dst, const spate_morph_params *params,
                                         spate_error *error);

#endif
