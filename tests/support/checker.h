/* Runs every variant of the backend under test against the portable C kernels. */
#ifndef SPATE_TESTS_CHECKER_H
#define SPATE_TESTS_CHECKER_H

#include "support/canvas.h"

/* Calls the filter with parameters that depend on the seed alone. */
typedef void checked_filter(spate_context *context, const spate_image *src, const spate_image *dst,
                            uint32_t seed);

typedef struct check {
    checked_filter *filter;
    spate_format from, to;
    int width, height;
    uint32_t seed;     /* picks the pattern, layouts, ranges and memory too */
    spate_size result; /* if it is not of that size */
    bool keeps_range;
} check;

typedef struct checker {
    spate_context *reference, *variants[TEST_VARIANTS];
} checker;

checker checker_new(void);
void checker_free(checker *self);
void checker_run(const checker *self, check what);

/* The same for a filter of arrays, some of whose samples are NaN if they can be. */
typedef void checked_array_filter(spate_context *context, const spate_array *src,
                                  const spate_array *dst, uint32_t seed);
void checker_run_array(const checker *self, checked_array_filter *filter, spate_type from,
                       spate_type to, uint32_t seed);

/* Runs an operation on pictures. A third of the seeds make them interlaced, as only an element can
 * otherwise. */
void run_on_video(const char *name, spate_context *context, const spate_image *src,
                  const spate_image *dst, const void *params, uint32_t seed);

/* A size near the edges of vectors and tiles. */
int awkward_size(uint32_t *seed, int limit);

#endif
