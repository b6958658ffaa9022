/* Contrast from the histogram of a picture's luma. */
#ifndef SPATE_LEVELS_H
#define SPATE_LEVELS_H

#include <spate/histogram.h>
#include <spate/history.h>
#include <spate/image.h>

typedef enum spate_levels_mode {
    SPATE_LEVELS_STRETCH = 0, /* two percentiles become black and white */
    SPATE_LEVELS_EQUALIZE,    /* as OpenCV's equalizeHist */
    SPATE_LEVELS_CLAHE,       /* as OpenCV's contrast-limited adaptive equalisation */
} spate_levels_mode;

typedef struct spate_levels_params {
    uint32_t struct_size;
    /* Default: SPATE_LEVELS_STRETCH. */
    spate_levels_mode mode;
    /* For a stretch; 0 to 100, the first below the second. Defaults: 0.5 and 99.5. */
    float low_percentile, high_percentile;
    /* For CLAHE: the most that a bin may hold, as a multiple of the mean; 0 to 1000, where 0 is no
     * limit. Default: 2. */
    float clip_limit;
    /* For CLAHE: tiles across and down; 1 to 32. Default: 8. */
    int tiles;
    /* The share of the last frame's mapping that is kept, given a history; 0 to 1. Default: 0. */
    float smoothing;
} spate_levels_params;

static inline spate_levels_params spate_levels_defaults(void)
{
    const spate_levels_params params = {sizeof(params), SPATE_LEVELS_STRETCH, 0.5f, 99.5f, 2, 8, 0};
    return params;
}

#define SPATE_LEVELS_BINS 256

/* Remaps the luma of src into dst, which has the same format, range and size. Hue and alpha are
 * kept. history and params may be NULL. So may histogram; otherwise it is SPATE_LEVELS_BINS counts
 * in host memory, which get the histogram of src when dst is complete. */
SPATE_API spate_status spate_levels(spate_context *context, spate_history *history,
                                    const spate_image *src, const spate_image *dst,
                                    const spate_levels_params *params, uint32_t *histogram,
                                    spate_error *error);

#endif
