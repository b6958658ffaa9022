/* Pictures laid one over another. */
#ifndef SPATE_COMPOSITE_H
#define SPATE_COMPOSITE_H

#include <spate/convert.h>

/* The three differ only where dst has alpha, or as `source` says. */
typedef enum spate_operator {
    SPATE_OPERATOR_SOURCE, /* replaces what is below, and its alpha too */
    SPATE_OPERATOR_OVER,
    SPATE_OPERATOR_ADD, /* as over, but the alphas add up, so that a cross-fade stays opaque */
} spate_operator;

typedef enum spate_sizing_policy {
    SPATE_SIZING_NONE,
    /* As large as fits the width and the height that are given, and centred in them. */
    SPATE_SIZING_KEEP_ASPECT_RATIO,
} spate_sizing_policy;

typedef struct spate_layer {
    uint32_t struct_size;
    /* The opacity, by which the image's own alpha is multiplied; 0 to 1. Default: 1. */
    float alpha;
    const spate_image *image;
    /* Of its top left corner, which may be outside dst. Default: 0. */
    int xpos, ypos;
    /* To which it is scaled; 0 or -1 for the image's own. Default: -1. */
    int width, height;
    spate_sizing_policy sizing_policy; /* Default: none. */
    spate_operator blend;              /* Default: over. */
    /* 1 if the image is two fields, each of which is then drawn in the same field of dst. If dst is
     * 4:2:0, it needs an even xpos and width, a ypos and height that are multiples of 4, and no
     * alpha channel. Default: 0. */
    int is_interlaced;
    int reserved; /* 0 */
} spate_layer;

static inline spate_layer spate_layer_defaults(void)
{
    const spate_layer layer = {sizeof(layer),       1, NULL, 0, 0, -1, -1, SPATE_SIZING_NONE,
                               SPATE_OPERATOR_OVER, 0, 0};
    return layer;
}

typedef enum spate_background {
    SPATE_BACKGROUND_CHECKER,
    SPATE_BACKGROUND_BLACK,
    SPATE_BACKGROUND_WHITE,
    SPATE_BACKGROUND_TRANSPARENT, /* black, where dst has no alpha */
} spate_background;

typedef struct spate_composite_params {
    uint32_t struct_size;
    spate_background background; /* Default: checker. */
    /* 0xRRGGBB in place of that, or -1. Default: -1. */
    int background_color;
    spate_filter filter; /* For layers that are scaled. Default: cubic. */
} spate_composite_params;

static inline spate_composite_params spate_composite_defaults(void)
{
    const spate_composite_params params = {sizeof(params), SPATE_BACKGROUND_CHECKER, -1,
                                           SPATE_FILTER_CUBIC};
    return params;
}

/* Draws the background, and then any number of layers in order, the lowest first. Their images have
 * any sizes and formats, and dst has memory of its own. params may be NULL for the defaults. */
SPATE_API spate_status spate_composite(spate_context *context, const spate_layer *layers, int count,
                                       const spate_image *dst, const spate_composite_params *params,
                                       spate_error *error);

#endif
