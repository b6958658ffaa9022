/* The per-pixel maths of every index, and the geo area's backend table. */
#ifndef SPATE_GEO_NDVI_H
#define SPATE_GEO_NDVI_H

#include <float.h>

#include "array/statistics.h"
#include "core/plane.h"
#include "geo/index.h"

/* A pixel is counted in one slot: its bin, or after the bins its reason for having no value. */
#define SPATE_NDVI_SLOTS (SPATE_STATISTICS_BINS + SPATE_MAX_ABSENCES)

typedef struct spate_ndvi_input {
    const uint8_t *data; /* NULL for an input that was not given */
    ptrdiff_t stride;
    int step;
    spate_type type;
} spate_ndvi_input;

/* Reflectance is (sample - zero) * scale + rest. The subtraction is exact near a reflectance of 0,
 * so float has the sign, and the relative precision, that sample * scale + offset has in double. */
typedef struct spate_calibration {
    float zero, scale, rest, nodata[2];
    double wide_zero, wide_scale, wide_nodata[2]; /* for FLOAT64 samples */
} spate_calibration;

typedef struct spate_ndvi_plan {
    spate_formula formula;
    int width, height;
    spate_ndvi_input bands[SPATE_INDEX_BANDS], alpha, mask;
    spate_calibration calibrations[SPATE_INDEX_BANDS];
    uint32_t mask_bits, mask_classes;
    uint8_t *dst;
    ptrdiff_t dst_stride;
    spate_statistics *statistics; /* never NULL */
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
    const float reflectance = (sample - band->zero) * band->scale + band->rest;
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
    }
    return NAN;
}

/* The index, or NaN, and its slot. c is 1 for a formula of two bands. */
SPATE_INLINE float spate_ndvi_pixel(spate_formula formula, float a, float b, float c, bool masked,
                                    int *slot)
{
    const float value = spate_formula_value(formula, a, b, c);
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

/* Once the slots are counted. */
SPATE_INLINE void spate_ndvi_conclude(const spate_ndvi_plan *plan, spate_totals totals)
{
    spate_statistics *statistics = plan->statistics;
    uint64_t valid = (uint64_t)plan->width * (uint64_t)plan->height;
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

typedef struct spate_geo_ops {
    spate_status (*ndvi)(spate_context *context, const spate_ndvi_plan *plan, spate_error *error);
    /* For the CPU's: writes row y, and adds to SPATE_NDVI_SLOTS counts. */
    spate_totals (*ndvi_row)(const spate_ndvi_plan *plan, int y, uint32_t *counts);
} spate_geo_ops;

SPATE_EXTERN void spate_geo_ops_init_c(spate_geo_ops *ops);
SPATE_EXTERN void spate_geo_ops_init_avx2(spate_geo_ops *ops);
SPATE_EXTERN void spate_geo_ops_init_cuda(spate_geo_ops *ops);

#endif
