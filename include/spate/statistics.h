/* Moments and a histogram, gathered part by part on the host. */
#ifndef SPATE_STATISTICS_H
#define SPATE_STATISTICS_H

#include <spate/core.h>

#define SPATE_STATISTICS_BINS 8192

/* Why a pixel has no value. It is counted under the first that holds. */
typedef enum spate_absence {
    SPATE_ABSENT_NODATA = 0,  /* an input has none */
    SPATE_ABSENT_MASKED,      /* by the cloud mask */
    SPATE_ABSENT_NONPOSITIVE, /* a reflectance is 0 or less */
    SPATE_ABSENT_UNDEFINED,   /* the formula divides by 0 */
} spate_absence;

#define SPATE_MAX_ABSENCES 8

typedef struct spate_statistics {
    uint64_t valid;
    double sum, squares;
    float min, max;  /* infinities of the wrong sign while nothing is valid */
    float low, high; /* what the bins span; a value outside counts in the nearer end */
    uint64_t bins[SPATE_STATISTICS_BINS];
    uint64_t absent[SPATE_MAX_ABSENCES];
} spate_statistics;

/* Empties the statistics. low must be below high. */
SPATE_API void spate_statistics_init(spate_statistics *self, float low, float high);

/* NaN and infinity count as nodata. */
SPATE_API void spate_statistics_add(spate_statistics *self, const float *values, size_t count);

/* The two must have the same span. */
SPATE_API void spate_statistics_merge(spate_statistics *self, const spate_statistics *part);

/* Each is NaN while nothing is valid. The deviation is the population's. A percentile, from 0 to
 * 100, is interpolated between ranks, and is right to within a bin if it lies inside the span. */
SPATE_API double spate_statistics_mean(const spate_statistics *self);
SPATE_API double spate_statistics_deviation(const spate_statistics *self);
SPATE_API double spate_statistics_percentile(const spate_statistics *self, double percent);

#endif
