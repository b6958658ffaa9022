/* The stage of every index, and its kernel table. */
#ifndef SPATE_GEO_INDEX_NDVI_H
#define SPATE_GEO_INDEX_NDVI_H

#include <float.h>

#include "core/kernels.h"
#include "geo/index/index.h"
#include "pixel/array.h"
#include "pixel/statistics.h"

/* Each pixel is counted in one slot: its histogram bin, or else the reason that it has no value. */
#define SPATE_NDVI_SLOTS (SPATE_STATISTICS_BINS + SPATE_MAX_ABSENCES)

/* Reflectance is (sample - zero) * scale + rest. The subtraction is exact near a reflectance of 0,
 * so float gives the same sign and relative precision as sample * scale + offset does in double. */
typedef struct spate_calibration {
    float zero, scale, rest, nodata[2];
    double wide_zero, wide_scale, wide_nodata[2]; /* for FLOAT64 samples */
} spate_calibration;

typedef struct spate_ndvi_plan {
    spate_formula formula;
    int width, height;
    int band_count;                                    /* 2 or more: a lone band is there twice */
    spate_array bands[SPATE_INDEX_BANDS], alpha, mask; /* each with a step, or with no data */
    spate_calibration calibrations[SPATE_INDEX_BANDS];
    uint32_t mask_bits, mask_classes;
    spate_array dst;
    spate_statistics *statistics; /* never NULL */
    bool is_uncounted;            /* nobody reads the statistics, so a kernel may leave them */
    uint64_t earlier_pixels;      /* already in the statistics; if 0, those are cleared first */
    spate_expression expression;  /* if that is the formula */
} spate_ndvi_plan;

typedef struct spate_totals {
    double sum, squares;
    float min, max;
} spate_totals;

/* GCC turns a chain of ?: into branches, even inside a vector loop. */
SPATE_INLINE int spate_pick(bool condition, int then, int otherwise)
{
#ifdef __CUDA_ARCH__
    return condition ? then : otherwise;
#else
    return otherwise ^ ((then ^ otherwise) & -(int)condition);
#endif
}

SPATE_INLINE float spate_nan_if(bool condition, float value)
{
    const int quiet_nan = 0x7fc00000;
    int bits;
    memcpy(&bits, &value, sizeof(bits));
    bits = spate_pick(condition, quiet_nan, bits);
    memcpy(&value, &bits, sizeof(bits));
    return value;
}

/* NaN for no data. */
SPATE_INLINE float spate_reflectance(const spate_calibration *band, float sample)
{
    const float reflectance = spate_mul(sample - band->zero, band->scale) + band->rest;
    return spate_nan_if((sample == band->nodata[0]) | (sample == band->nodata[1]), reflectance);
}

SPATE_INLINE float spate_reflectance_wide(const spate_calibration *band, double sample)
{
    const float reflectance = (float)((sample - band->wide_zero) * band->wide_scale);
    return spate_nan_if((sample == band->wide_nodata[0]) | (sample == band->wide_nodata[1]),
                        reflectance);
}

SPATE_INLINE bool spate_is_masked(uint32_t value, uint32_t bits, uint32_t classes)
{
    return ((value & bits) | ((value < 32) & (classes >> (value & 31)))) != 0;
}

SPATE_INLINE float spate_formula_value(spate_formula formula, float a, float b, float c)
{
    switch (formula) {
#define X(name, value)         \
    case SPATE_FORMULA_##name: \
        return value;
        SPATE_FORMULAS(X)
#undef X
    default:
        return NAN;
    }
}

/* The GPU's interpreter. */
SPATE_INLINE float spate_expression_of_bands(const spate_expression *expression, const float *bands)
{
    float values[SPATE_EXPR_MAX_INSTRUCTIONS];
    for (int i = 0; i < expression->count; i++)
        values[i] = expression->instructions[i].opcode == SPATE_EXPR_READ
                        ? bands[expression->instructions[i].read.input]
                        : spate_expression_step(expression, i, values);
    return values[expression->results[0]];
}

/* Stands for two reflectances in the checks below: it is finite, or above 0, only if both are. */
SPATE_INLINE float spate_join_bands(float a, float b)
{
    return spate_mul(a + b, spate_choose((a > 0) & (b > 0), 1, 0));
}

/* Returns the value, or NaN, and sets its slot. c is the other bands joined, or 1. */
SPATE_INLINE float spate_ndvi_pixel(float value, float a, float b, float c, bool masked, int *slot)
{
    const int bins = SPATE_STATISTICS_BINS;
    int found = spate_step_of(value, -SPATE_INDEX_SPAN, (float)bins / (2 * SPATE_INDEX_SPAN), bins);
    found = spate_pick(fabsf(value) <= FLT_MAX, found, bins + SPATE_ABSENT_UNDEFINED);
    found = spate_pick((a > 0) & (b > 0) & (c > 0), found, bins + SPATE_ABSENT_NONPOSITIVE);
    found = spate_pick(masked, bins + SPATE_ABSENT_MASKED, found);
    found = spate_pick(fabsf(a + b + c) <= FLT_MAX, found, bins + SPATE_ABSENT_NODATA);
    *slot = found;
    return spate_nan_if(found >= bins, value);
}

SPATE_INLINE spate_totals spate_no_totals(void)
{
    const spate_totals none = {0, 0, INFINITY, -INFINITY};
    return none;
}

SPATE_INLINE spate_totals spate_totals_join(spate_totals a, spate_totals b)
{
    const spate_totals both = {a.sum + b.sum, a.squares + b.squares, spate_minf(a.min, b.min),
                               spate_maxf(a.max, b.max)};
    return both;
}

SPATE_INLINE uint64_t *spate_slot_count(spate_statistics *statistics, int slot)
{
    return slot < SPATE_STATISTICS_BINS ? &statistics->bins[slot]
                                        : &statistics->absent[slot - SPATE_STATISTICS_BINS];
}

/* Completes the statistics, once the slots are counted. */
SPATE_INLINE void spate_ndvi_conclude(const spate_ndvi_plan *plan, spate_totals totals)
{
    spate_statistics *statistics = plan->statistics;
    uint64_t valid = plan->earlier_pixels + (uint64_t)plan->width * (uint64_t)plan->height;
    if (plan->earlier_pixels) {
        const spate_totals earlier = {statistics->sum, statistics->squares, statistics->min,
                                      statistics->max};
        totals = spate_totals_join(earlier, totals);
    }
    for (int reason = 0; reason < SPATE_MAX_ABSENCES; reason++)
        valid -= statistics->absent[reason];
    statistics->valid = valid;
    statistics->sum = totals.sum;
    statistics->squares = totals.squares;
    statistics->min = totals.min;
    statistics->max = totals.max;
    statistics->low = -SPATE_INDEX_SPAN;
    statistics->high = SPATE_INDEX_SPAN;
}

typedef struct spate_ndvi_kernels {
    spate_status (*run)(spate_context *context, const spate_ndvi_plan *plan, spate_error *error);
    int (*multiprocessors)(const spate_context *context);
} spate_ndvi_kernels;

SPATE_DECLARE_KERNELS(ndvi, spate_ndvi_kernels);

/* Statistics that accumulate over the windows of a scene, in any memory. */
typedef struct spate_running_statistics {
    spate_statistics *statistics;
    spate_memory memory;
    uint64_t pixels; /* that they cover so far */
} spate_running_statistics;

/* As spate_ndvi_expr(), or as spate_ndvi() if expr is NULL, but adds to the statistics. */
SPATE_API spate_status spate_private_ndvi_window(spate_context *context, const spate_bands *src,
                                                 const spate_array *dst, spate_index index,
                                                 const char *expr, spate_running_statistics so_far,
                                                 spate_error *error);

#endif
