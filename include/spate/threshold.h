/* A mask of what is brighter than a level. */
#ifndef SPATE_THRESHOLD_H
#define SPATE_THRESHOLD_H

#include <spate/array.h>

typedef enum spate_threshold_weights {
    SPATE_THRESHOLD_MEAN = 0,
    SPATE_THRESHOLD_GAUSSIAN,
} spate_threshold_weights;

/* Levels are 8-bit ones of the full range for a picture of any depth, and an array's own units. */
typedef struct spate_threshold_params {
    uint32_t struct_size;
    /* 1 to mark what is not above the level instead. Default: 0. */
    int invert;
    /* A number such as "127.5"; "otsu", the level that best divides the histogram; or "adaptive",
     * the mean around each pixel. Default: "otsu". */
    const char *level;
    /* The rest are for an adaptive level. This is taken off the mean. Default: 2. */
    double offset;
    /* The odd side of the square whose mean is taken; 3 to 255. Default: 11. */
    int size;
    /* Default: SPATE_THRESHOLD_MEAN, which has them equal. */
    spate_threshold_weights weights;
} spate_threshold_params;

typedef struct spate_threshold_report {
    double level; /* that was used, or NaN if it was adaptive */
} spate_threshold_report;

static inline spate_threshold_params spate_threshold_defaults(void)
{
    const spate_threshold_params params = {sizeof(params), 0, "otsu", 2, 11, SPATE_THRESHOLD_MEAN};
    return params;
}

/* Writes white where the luma of src is above the level, and black elsewhere. dst has the same
 * size, any format and separate memory. Transparent pixels do not count, and are black; alpha is
 * kept when both have it. params may be NULL for the defaults. report may be NULL, or lies in host
 * memory and is written by the time that the call is complete. */
SPATE_API spate_status spate_threshold(spate_context *context, const spate_image *src,
                                       const spate_image *dst, const spate_threshold_params *params,
                                       spate_threshold_report *report, spate_error *error);

/* dst is of SPATE_TYPE_FLOAT32, and gets 1, 0, or NaN where src has NaN. */
SPATE_API spate_status spate_threshold_array(spate_context *context, const spate_array *src,
                                             const spate_array *dst,
                                             const spate_threshold_params *params,
                                             spate_threshold_report *report, spate_error *error);

#endif
