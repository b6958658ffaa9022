/* NDVI and other spectral indices of bands in memory. In libspate-geo. */
#ifndef SPATE_NDVI_H
#define SPATE_NDVI_H

#include <spate/array.h>
#include <spate/statistics.h>

typedef enum spate_index {
    SPATE_INDEX_NDVI = 0,
    SPATE_INDEX_GNDVI,
    SPATE_INDEX_NDRE,
    SPATE_INDEX_NDWI, /* McFeeters's, of open water */
    SPATE_INDEX_SAVI,
    SPATE_INDEX_MSAVI,
    SPATE_INDEX_EVI,
    SPATE_INDEX_EVI2,
    SPATE_INDEX_NBR,
} spate_index;

typedef enum spate_role {
    SPATE_ROLE_RED = 0,
    SPATE_ROLE_NIR,
    SPATE_ROLE_GREEN,
    SPATE_ROLE_BLUE,
    SPATE_ROLE_RED_EDGE,
    SPATE_ROLE_SWIR, /* near 2200 nm */
} spate_role;

#define SPATE_MAX_ROLES 12

typedef struct spate_band {
    spate_array samples;
    double scale, offset; /* reflectance is sample * scale + offset; scale is above 0 */
    double nodata[2];     /* samples that stand for no data, or NaN; NaN itself always does */
} spate_band;

typedef struct spate_bands {
    /* By spate_role. Only those that the index needs are read, and they share a type. */
    spate_band bands[SPATE_MAX_ROLES];
    /* Optional, UINT8. Where it is 0 there is no data. */
    spate_array alpha;
    /* Optional, UINT8 or UINT16. A pixel is masked if its value has any of mask_bits, or is n
     * where bit n of mask_classes is set. */
    spate_array mask;
    uint32_t mask_bits, mask_classes;
} spate_bands;

/* The span of an index's histogram is minus this to this. */
#define SPATE_INDEX_SPAN 2

/* Writes the index into dst, which is FLOAT32 and has the size of every input, with NaN for a
 * pixel that has none. statistics may be NULL; otherwise it is in host memory, and is overwritten
 * with dst's when dst is complete. Every backend gives the same pixels, counts and bins. */
SPATE_API spate_status spate_ndvi(spate_context *context, const spate_bands *src,
                                  const spate_array *dst, spate_index index,
                                  spate_statistics *statistics, spate_error *error);

/* The same for an expression of docs/math.md's language, such as "1 - 2 * red / (nir + red)". It
 * reads the reflectances red, nir, green, blue, red_edge and swir. Names with a digit, such as B11,
 * and SCL and QA_PIXEL are the bands after SPATE_ROLE_SWIR, in the order in which they first
 * appear. */
SPATE_API spate_status spate_ndvi_expr(spate_context *context, const spate_bands *src,
                                       const spate_array *dst, const char *expr,
                                       spate_statistics *statistics, spate_error *error);

/* What the histogram cannot resolve, so that percentiles are right there too: values outside its
 * span, which EVI can have, values near 0, and up to 64 distinct ones. It must see every value. */
typedef struct spate_outliers spate_outliers;

SPATE_API spate_outliers *spate_outliers_new(void);
SPATE_API void spate_outliers_free(spate_outliers *outliers); /* accepts NULL */

/* The values are in host memory. statistics may be NULL; if it covers them, it can save the pass.
 */
SPATE_API void spate_outliers_add(spate_outliers *outliers, const float *values, size_t count,
                                  const spate_statistics *statistics);

SPATE_API void spate_outliers_merge(spate_outliers *outliers, const spate_outliers *part);

/* As spate_statistics_percentile(), for statistics of the same values. Outside the span and within
 * 1/64 of 0, its relative error is under 1e-4. outliers may be NULL. */
SPATE_API double spate_outliers_percentile(const spate_outliers *outliers,
                                           const spate_statistics *statistics, double percent);

#endif
