#include "core/cpu.h"
#include "geo/ndvi_rows.h"

typedef struct ndvi_job {
    const spate_geo_ops *ops;
    const spate_ndvi_plan *plan;
    spate_totals *rows; /* kept apart, so that sums do not depend on the threads */
} ndvi_job;

static void ndvi_band(const void *data, int top, int bottom, void *spare)
{
    const ndvi_job *job = data;
    uint32_t *counts = memset(spare, 0, SPATE_NDVI_SLOTS * sizeof(*counts));
    for (int y = top; y < bottom; y++)
        job->rows[y] = job->ops->ndvi_row(job->plan, y, counts);
    for (int slot = 0; slot < SPATE_NDVI_SLOTS; slot++)
        if (counts[slot])
            __atomic_fetch_add(spate_slot_count(job->plan->statistics, slot), counts[slot],
                               __ATOMIC_RELAXED);
}

static spate_status ndvi_cpu(spate_context *context, const spate_ndvi_plan *plan,
                             spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch,
                                   sizeof(spate_totals) * (size_t)plan->height, error));
    const ndvi_job job = {&context->geo, plan, context->scratch.data};
    memset(plan->statistics, 0, sizeof(*plan->statistics));
    SPATE_TRY(spate_cpu_bands(context, plan->width, plan->height,
                              SPATE_NDVI_SLOTS * sizeof(uint32_t), ndvi_band, &job, error));
    spate_totals totals = spate_no_totals();
    for (int y = 0; y < plan->height; y++)
        totals = spate_totals_join(totals, job.rows[y]);
    spate_ndvi_conclude(plan, totals);
    return SPATE_OK;
}

void spate_geo_ops_init_c(spate_geo_ops *ops)
{
    ops->ndvi = ndvi_cpu;
    ops->ndvi_row = ndvi_row;
}
