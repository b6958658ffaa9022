/* What convert's options make of an input: the size, the colours and the place of the result. */
#ifndef SPATE_OPS_CONVERT_LAYOUT_H
#define SPATE_OPS_CONVERT_LAYOUT_H

#include "core/op.h"
#include "pixel/resample.h"
#include "pixel/transform.h"

/* The descriptor's functions of these names. */
void spate_convert_shape(spate_view *out, const spate_view *first, const void *given);
void spate_convert_colors(spate_image *out, const spate_image *in, const void *given);
bool spate_convert_to_input(spate_transform *transform, const spate_view *out,
                            const spate_view *first, const void *params);
spate_status spate_convert_check(const spate_view *first, const void *given, spate_error *error);

/* Grey is the luma of YUV, and of RGB it is as OpenCV and Pillow have it. */
static inline spate_matrix spate_convert_grey_weights(const spate_image *src)
{
    return spate_format_describe(src->format)->yuv ? spate_image_matrix(src) : SPATE_MATRIX_BT601;
}

/* The input once it is cropped, turned and flipped. */
typedef struct spate_upright {
    spate_window crop; /* of the input */
    int width, height;
    double aspect;             /* of its pixels */
    spate_transform to_source; /* of pixels' indices */
    bool is_moved;             /* and not just cropped */
} spate_upright;

spate_upright spate_convert_upright(const spate_view *first, const spate_convert_params *params);

/* From the upright input, as if that were all that there is, to the call's output. */
spate_status spate_convert_geometry(const spate_call *call, const spate_upright *upright,
                                    spate_geometry *geometry, spate_error *error);

#endif
