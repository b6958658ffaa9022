/* How an index is divided among a GPU's blocks. */
#ifndef SPATE_GEO_INDEX_GRID_H
#define SPATE_GEO_INDEX_GRID_H

#include "geo/index/ndvi.h"

enum {
    NDVI_THREADS = 512,
    NDVI_RESIDENT_BLOCKS = 2, /* on each multiprocessor */
    NDVI_RUN = 4,             /* pixels that a thread loads at once */
};

typedef struct spate_ndvi_job {
    spate_ndvi_plan plan;
    int blocks;
    int whole_width;       /* of the columns that are in whole, aligned runs */
    spate_totals *partial; /* of each block */
} spate_ndvi_job;

#ifndef __CUDACC_RTC__
#include "core/context.h"

static inline bool spate_ndvi_is_aligned(const spate_array *samples)
{
    const uintptr_t bytes = NDVI_RUN * spate_type_size(samples->type);
    return !samples->data || (samples->step <= 1 &&
                              ((uintptr_t)samples->data | (uintptr_t)samples->stride) % bytes == 0);
}

static inline spate_status spate_ndvi_job_init(spate_ndvi_job *job, spate_context *context,
                                               const spate_ndvi_plan *plan, int multiprocessors,
                                               spate_error *error)
{
    const int pixels_per_block = 4 * SPATE_NDVI_SLOTS; /* to pay for its histogram */
    bool is_aligned = spate_ndvi_is_aligned(&plan->dst) && spate_ndvi_is_aligned(&plan->alpha) &&
                      spate_ndvi_is_aligned(&plan->mask);
    for (int i = 0; i < plan->band_count; i++)
        is_aligned &= spate_ndvi_is_aligned(&plan->bands[i]);
    job->plan = *plan;
    job->whole_width = is_aligned ? plan->width / NDVI_RUN * NDVI_RUN : 0;
    job->blocks = spate_min(NDVI_RESIDENT_BLOCKS * multiprocessors,
                            spate_divide_up(plan->width * plan->height, pixels_per_block));
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch,
                                   (size_t)job->blocks * sizeof(spate_totals), error));
    job->partial = (spate_totals *)context->scratch.data;
    return SPATE_OK;
}
#endif

#endif
