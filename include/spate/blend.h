/* Seamless cloning: the part of a source under a mask keeps its gradients, and takes its colour
 * from the target around it. */
#ifndef SPATE_BLEND_H
#define SPATE_BLEND_H

#include <spate/convergence.h>
#include <spate/image.h>

typedef struct spate_blend_params {
    uint32_t struct_size;
    /* The target's pixel under the source's top left one. Default: 0. */
    int x, y;
    /* 1 keeps the target's gradient wherever it is the stronger. Default: 0. */
    int mixed;
    /* For spate_blend_apply(). Default: none. */
    spate_cancel cancel;
} spate_blend_params;

static inline spate_blend_params spate_blend_defaults(void)
{
    const spate_blend_params params = {sizeof(params), 0, 0, 0, {NULL, NULL}};
    return params;
}

/* Destroy it before its context. */
typedef struct spate_blend spate_blend;

/* For targets of this size. It copies what it needs of the source and the mask, which have one
 * size. A pixel is cloned where the mask is half white or more, and neither is mostly transparent.
 * The mask and params may be NULL. */
SPATE_API spate_status spate_blend_create(spate_blend **blend, spate_context *context,
                                          const spate_image *source, const spate_image *mask,
                                          int width, int height, const spate_blend_params *params,
                                          spate_error *error);
SPATE_API void spate_blend_destroy(spate_blend *blend);

/* target and dst have one format, of grey or RGB. reached, which may be NULL, is the slowest
 * channel's. */
SPATE_API spate_status spate_blend_apply(spate_blend *blend, const spate_image *target,
                                         const spate_image *dst, spate_convergence *reached,
                                         spate_error *error);

#endif
