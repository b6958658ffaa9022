/* Each row is processed in pieces that fit in the L1 cache, so that each short loop can be
 * specialised for one sample type or one formula. */
#include "core/cpu.h"
#include "geo/index/ndvi.h"

enum {
    PIECE = 512,
};

typedef struct piece {
    float reflectances[SPATE_INDEX_BANDS][PIECE];
    int masked[PIECE], slots[PIECE];
} piece;

/* Runs the statement for each `sample` of the piece, with its index i. The first loop, for
 * contiguous samples, vectorises. */
#define WITH_SAMPLES(Type, samples, statement)                                   \
    do {                                                                         \
        const ptrdiff_t step = (samples)->step;                                  \
        const Type *from = (const Type *)spate_array_row(samples, y) + x * step; \
        for (int i = 0; i < (step == 1 ? count : 0); i++) {                      \
            const Type sample = from[i];                                         \
            statement;                                                           \
        }                                                                        \
        for (int i = 0; i < (step == 1 ? 0 : count); i++) {                      \
            const Type sample = from[i * step];                                  \
            statement;                                                           \
        }                                                                        \
    } while (0)

static void load_band(float *restrict out, const spate_array *samples, spate_calibration band,
                      int x, int y, int count)
{
    switch (samples->type) {
    case SPATE_TYPE_UINT8:
        WITH_SAMPLES(uint8_t, samples, out[i] = spate_reflectance(&band, sample));
        break;
    case SPATE_TYPE_UINT16:
        WITH_SAMPLES(uint16_t, samples, out[i] = spate_reflectance(&band, sample));
        break;
    case SPATE_TYPE_INT16:
        WITH_SAMPLES(int16_t, samples, out[i] = spate_reflectance(&band, sample));
        break;
    case SPATE_TYPE_FLOAT32:
        WITH_SAMPLES(float, samples, out[i] = spate_reflectance(&band, sample));
        break;
    default:
        WITH_SAMPLES(double, samples, out[i] = spate_reflectance_wide(&band, sample));
        break;
    }
}

static void load_piece(piece *restrict work, const spate_ndvi_plan *plan, int x, int y, int count)
{
    for (int band = 0; band < SPATE_INDEX_BANDS && plan->bands[band].data; band++)
        load_band(work->reflectances[band], &plan->bands[band], plan->calibrations[band], x, y,
                  count);
    float *first = work->reflectances[0];
    if (plan->alpha.data)
        WITH_SAMPLES(uint8_t, &plan->alpha, first[i] = spate_nan_if(sample == 0, first[i]));

    const uint32_t bits = plan->mask_bits, classes = plan->mask_classes;
    if (plan->mask.data && plan->mask.type == SPATE_TYPE_UINT8)
        WITH_SAMPLES(uint8_t, &plan->mask,
                     work->masked[i] = spate_is_masked(sample, bits, classes));
    else if (plan->mask.data)
        WITH_SAMPLES(uint16_t, &plan->mask,
                     work->masked[i] = spate_is_masked(sample, bits, classes));
}

SPATE_INLINE void apply_formula(float *restrict out, piece *restrict work, int count,
                                spate_formula formula)
{
    for (int i = 0; i < count; i++)
        out[i] = spate_ndvi_pixel(formula, work->reflectances[0][i], work->reflectances[1][i],
                                  work->reflectances[2][i], work->masked[i], &work->slots[i]);
}

static spate_totals totals_of(const float *values, int count)
{
    double sum = 0, squares = 0;
    float min = INFINITY, max = -INFINITY;
#pragma omp simd reduction(+ : sum, squares) reduction(min : min) reduction(max : max)
    for (int i = 0; i < count; i++) {
        const double value = isnan(values[i]) ? 0 : values[i];
        sum += value;
        squares += value * value;
        min = spate_minf(values[i], min);
        max = spate_maxf(values[i], max);
    }
    return (spate_totals){sum, squares, min, max};
}

/* Writes row y, and adds to SPATE_NDVI_SLOTS counts. */
static spate_totals ndvi_row(const spate_ndvi_plan *plan, int y, uint32_t *counts)
{
    piece work;
    for (int i = 0; i < PIECE; i++) {
        work.reflectances[0][i] = work.reflectances[1][i] = work.reflectances[2][i] = 1;
        work.masked[i] = false;
    }

    spate_totals totals = spate_no_totals();
    for (int x = 0; x < plan->width; x += PIECE) {
        const int count = spate_min(PIECE, plan->width - x);
        float *out = (float *)spate_array_row(&plan->dst, y) + x;
        load_piece(&work, plan, x, y, count);
        switch (plan->formula) {
#define X(name, value)                                          \
    case SPATE_FORMULA_##name:                                  \
        apply_formula(out, &work, count, SPATE_FORMULA_##name); \
        break;
            SPATE_FORMULAS(X)
#undef X
        }
        for (int i = 0; i < count; i++)
            counts[work.slots[i]]++;
        totals = spate_totals_join(totals, totals_of(out, count));
    }
    return totals;
}

typedef struct ndvi_job {
    const spate_ndvi_plan *plan;
    spate_totals *rows; /* kept apart, so that sums do not depend on the threads */
} ndvi_job;

static void ndvi_band(const void *data, int top, int bottom, void *spare)
{
    const ndvi_job *job = data;
    uint32_t *counts = memset(spare, 0, SPATE_NDVI_SLOTS * sizeof(*counts));
    for (int y = top; y < bottom; y++)
        job->rows[y] = ndvi_row(job->plan, y, counts);
    for (int slot = 0; slot < SPATE_NDVI_SLOTS; slot++)
        if (counts[slot])
            __atomic_fetch_add(spate_slot_count(job->plan->statistics, slot), counts[slot],
                               __ATOMIC_RELAXED);
}

static spate_status run(spate_context *context, const spate_ndvi_plan *plan, spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch,
                                   sizeof(spate_totals) * (size_t)plan->height, error));
    const ndvi_job job = {plan, context->scratch.data};
    if (!plan->earlier_pixels)
        memset(plan->statistics, 0, sizeof(*plan->statistics));
    SPATE_TRY(spate_cpu_bands(context, plan->width, plan->height,
                              SPATE_NDVI_SLOTS * sizeof(uint32_t), ndvi_band, &job, error));
    spate_totals totals = spate_no_totals();
    for (int y = 0; y < plan->height; y++)
        totals = spate_totals_join(totals, job.rows[y]);
    spate_ndvi_conclude(plan, totals);
    return SPATE_OK;
}

const spate_ndvi_kernels SPATE_KERNELS(ndvi) = {run};
