/* Numbers as colours. */
#ifndef SPATE_COLORMAP_H
#define SPATE_COLORMAP_H

#include <spate/array.h>
#include <spate/statistics.h>

typedef enum spate_colors {
    SPATE_COLORS_AUTO = 0, /* what suits the data where that is known, and otherwise viridis */
    SPATE_COLORS_VIRIDIS,
    SPATE_COLORS_VEGETATION, /* brown, through straw, to green */
    SPATE_COLORS_GREY,
    SPATE_COLORS_MAGMA,
    SPATE_COLORS_WATER,     /* sand to deep blue */
    SPATE_COLORS_DIVERGING, /* blue, through white, to red */
} spate_colors;

typedef enum spate_contrast {
    SPATE_CONTRAST_FIXED = 0, /* from min to max */
    SPATE_CONTRAST_STRETCH,   /* between two percentiles */
    SPATE_CONTRAST_EQUALIZE,  /* every colour covers the same area */
} spate_contrast;

typedef struct spate_colormap_params {
    uint32_t struct_size;
    /* Default: SPATE_COLORS_AUTO. */
    spate_colors colors;
    /* Default: SPATE_CONTRAST_FIXED. */
    spate_contrast contrast;
    /* For a stretch; 0 to 100, the first below the second. Defaults: 0.5 and 99.5. */
    float low_percentile, high_percentile;
    /* For whoever gathers a scene into one picture: its longest side. A larger scene is averaged
     * down by a whole factor. 16 to 16384. Default: 2048. */
    int max_size;
    /* For fixed contrast: the values at the two ends. Default: SPATE_AUTO, the data's own. */
    double min, max;
} spate_colormap_params;

static inline spate_colormap_params spate_colormap_defaults(void)
{
    const spate_colormap_params params = {
        sizeof(params), SPATE_COLORS_AUTO, SPATE_CONTRAST_FIXED, 0.5f, 99.5f,
        2048,           SPATE_AUTO,        SPATE_AUTO,
    };
    return params;
}

#define SPATE_PALETTE_SIZE 4096

/* Colours for equal steps from low to high. */
typedef struct spate_palette {
    float low, high;
    uint8_t rgba[SPATE_PALETTE_SIZE][4];
} spate_palette;

/* params may be NULL. So may statistics, if the contrast is fixed and both ends are given. */
SPATE_API spate_status spate_palette_make(spate_palette *palette,
                                          const spate_colormap_params *params,
                                          const spate_statistics *statistics, spate_error *error);

/* From an array of any type to an image of the same size. NaN becomes transparent black. */
SPATE_API spate_status spate_colormap(spate_context *context, const spate_array *src,
                                      const spate_image *dst, const spate_palette *palette,
                                      spate_error *error);

#endif
