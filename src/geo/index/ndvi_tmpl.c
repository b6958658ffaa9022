/* Each row is processed in pieces that fit in the L1 cache, so that each short loop can be
 * specialised for one sample type or one formula. */
#include "core/cpu.h"
#include "geo/index/ndvi.h"
#include "ops/expression/interpreter.h"

enum {
    PIECE = 512,
};

typedef struct piece {
    float reflectances[SPATE_INDEX_BANDS][PIECE];
    int masked[PIECE], slots[PIECE];
    uint32_t counts[SPATE_NDVI_SLOTS];
    interpreter machine;
} __attribute__((aligned(SPATE_CPU_ALIGNMENT))) piece;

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
    for (int band = 0; band < plan->band_count; band++)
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
    for (int i = 0; i < count; i++) {
        const float a = work->reflectances[0][i], b = work->reflectances[1][i],
                    c = work->reflectances[2][i];
        out[i] = spate_ndvi_pixel(spate_formula_value(formula, a, b, c), a, b, c, work->masked[i],
                                  &work->slots[i]);
    }
}

static __attribute__((noinline)) void classify(float *restrict out, int *restrict slots,
                                               const float *values, const piece *work, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = spate_ndvi_pixel(values[i], work->reflectances[0][i], work->reflectances[1][i],
                                  work->reflectances[2][i], work->masked[i], &slots[i]);
}

static void apply_expression(float *restrict out, piece *work, int count, int bands)
{
    interpreter_run(&work->machine, count);
    float *rest = work->reflectances[2];
    for (int band = 3; band < bands; band++)
        for (int i = 0; i < count; i++)
            rest[i] = spate_join_bands(rest[i], work->reflectances[band][i]);
    classify(out, work->slots, interpreter_result(&work->machine, 0), work, count);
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
    /* Clang starts these reductions from the largest float, and not from infinity. */
    return min <= max ? (spate_totals){sum, squares, min, max} : spate_no_totals();
}

/* Writes row y, and adds to the counts. */
static spate_totals ndvi_row(const spate_ndvi_plan *plan, int y, piece *work)
{
    spate_totals totals = spate_no_totals();
    for (int x = 0; x < plan->width; x += PIECE) {
        const int count = spate_min(PIECE, plan->width - x);
        float *out = (float *)spate_array_row(&plan->dst, y) + x;
        load_piece(work, plan, x, y, count);
        switch (plan->formula) {
#define X(name, value)                                         \
    case SPATE_FORMULA_##name:                                 \
        apply_formula(out, work, count, SPATE_FORMULA_##name); \
        break;
            SPATE_FORMULAS(X)
#undef X
        case SPATE_FORMULA_EXPRESSION:
            apply_expression(out, work, count, plan->band_count);
        }
        for (int i = 0; i < count; i++)
            work->counts[work->slots[i]]++;
        totals = spate_totals_join(totals, totals_of(out, count));
    }
    return totals;
}

typedef struct ndvi_job {
    const spate_ndvi_plan *plan;
    spate_totals *rows; /* kept apart, so that sums do not depend on the threads */
} ndvi_job;

/* An expression's registers follow it. */
static void start_piece(piece *work, const spate_ndvi_plan *plan)
{
    memset(work->counts, 0, sizeof(work->counts));
    for (int i = 0; i < PIECE; i++) {
        work->reflectances[2][i] = 1;
        work->masked[i] = false;
    }
    const spate_expression *expression = &plan->expression;
    interpreter_start(&work->machine, expression, work + 1, PIECE);
    for (int i = 0; i < expression->count; i++)
        if (expression->instructions[i].opcode == SPATE_EXPR_READ)
            work->machine.values[i] = work->reflectances[expression->instructions[i].read.input];
}

static void ndvi_band(const void *data, int top, int bottom, void *spare)
{
    const ndvi_job *job = data;
    piece *work = spare;
    const uint32_t *counts = work->counts;
    start_piece(work, job->plan);
    for (int y = top; y < bottom; y++)
        job->rows[y] = ndvi_row(job->plan, y, work);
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
                              sizeof(piece) + interpreter_size(&plan->expression, PIECE), ndvi_band,
                              &job, error));
    spate_totals totals = spate_no_totals();
    for (int y = 0; y < plan->height; y++)
        totals = spate_totals_join(totals, job.rows[y]);
    spate_ndvi_conclude(plan, totals);
    return SPATE_OK;
}

static int multiprocessors(const spate_context *context)
{
    return context->params.threads;
}

const spate_ndvi_kernels SPATE_KERNELS(ndvi) = {run, multiprocessors};
