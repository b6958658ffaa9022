/* The kernels of channels.h, for both backends. Each makes LANES neighbouring samples: one on a
 * GPU, and a few vectors on the CPU. */
#include <float.h>

#include "core/each.h"
#include "core/real.h"
#include "ops/filters/channels.h"

#ifdef __CUDACC__
#define LANES 1
#define SHARED SPATE_ITEM_INLINE
#define UNROLL _Pragma("unroll")
#define SIMD
#define COUNT_BITS __popcll
#else
#define LANES SPATE_CHANNEL_LANES
#define SHARED static
#define UNROLL
#define SIMD _Pragma("omp simd")
#define COUNT_BITS __builtin_popcountll
#endif

#define FOR_LANES(i) for (int i = 0; i < LANES; i++)

/* Also for plain products, which a compiler could otherwise fuse. */
SPATE_ITEM_INLINE real real_fma(real a, real b, real c)
{
#if SPATE_DOUBLE
    return fma(a, b, c);
#else
    return spate_fma(a, b, c);
#endif
}

/* At a place in the padded grid. */
SPATE_ITEM_INLINE real *plane_at(const spate_channels_plan *plan, int plane, int x, int y)
{
    return (real *)plan->planes[plane] + (ptrdiff_t)y * plan->pitch + x;
}

SPATE_ITEM_INLINE void load_typed(real *values, const spate_array *array, spate_type type, int step,
                                  int x, int y)
{
    spate_array typed = *array;
    typed.type = type;
    typed.step = step;
    FOR_LANES(i)
        values[i] = (real)spate_array_at(&typed, x + i, y);
}

/* x and y may be outside the array. The usual layouts get loops of their own. */
SHARED void load_lanes(real *values, const spate_array *array, spate_border border, int x, int y)
{
    const bool is_inside = LANES > 1 && x >= 0 && x + LANES <= array->width;
    y = spate_border_index(border, y, array->height);
    if (is_inside && array->type == SPATE_TYPE_FLOAT32 && array->step <= 1)
        load_typed(values, array, SPATE_TYPE_FLOAT32, 1, x, y);
    else if (is_inside && array->type == SPATE_TYPE_UINT8 && array->step <= 1)
        load_typed(values, array, SPATE_TYPE_UINT8, 1, x, y);
    else if (is_inside && array->type == SPATE_TYPE_UINT8)
        load_typed(values, array, SPATE_TYPE_UINT8, array->step, x, y);
    else if (is_inside && array->type == SPATE_TYPE_UINT16)
        load_typed(values, array, SPATE_TYPE_UINT16, array->step, x, y);
    else
        FOR_LANES(i)
            values[i] =
                (real)spate_array_at(array, spate_border_index(border, x + i, array->width), y);
}

/* From 0 for no data to 1, for the first channel's values. */
SPATE_ITEM_INLINE void weigh_lanes(real *weights, const real *values,
                                   const spate_channels *channels, spate_border border, int x,
                                   int y)
{
    const real nodata = (real)channels->nodata;
    if (channels->alpha.data) {
        const real top = channels->alpha.type == SPATE_TYPE_UINT8 ? 255 : 65535;
        load_lanes(weights, &channels->alpha, border, x, y);
        FOR_LANES(i)
            weights[i] /= top;
    } else {
        FOR_LANES(i)
            weights[i] = ((values[i] == values[i]) & (values[i] != nodata)) ? 1 : 0;
    }
}

SPATE_ITEM_INLINE void pad(const spate_channels_plan *plan, int x, int y)
{
    const spate_channels *channels = &plan->channels;
    const int left = x - plan->radius_x, row = y - plan->radius_y;
    const real sense = (real)plan->sense, absent = (real)plan->absent;
    real values[LANES], weights[LANES];
    for (int c = 0; c < channels->count; c++) {
        real *out = plane_at(plan, c, x, y);
        load_lanes(values, &channels->src[c], plan->border, left, row);
        if (c == 0)
            weigh_lanes(weights, values, channels, plan->border, left, row);
        FOR_LANES(i)
            out[i] = weights[i] > 0 ? sense * values[i] : absent;
    }
    if (plan->weighs)
        memcpy(plane_at(plan, channels->count, x, y), weights, sizeof(weights));
}

/* A result that would read as no data takes the next value instead. */
SPATE_ITEM_INLINE void avoid_nodata(const spate_array *array, int x, int y, double nodata)
{
    const double step = array->type == SPATE_TYPE_FLOAT16   ? fmax(fabs(nodata) * 0x1p-10, 0x1p-24)
                        : array->type == SPATE_TYPE_FLOAT32 ? fmax(fabs(nodata) * 0x1p-23, 0x1p-126)
                        : array->type == SPATE_TYPE_FLOAT64 ? fmax(fabs(nodata) * 0x1p-52, DBL_MIN)
                                                            : 1;
    if (spate_array_at(array, x, y) == nodata)
        spate_array_set(array, x, y, nodata > 0 ? nodata - step : nodata + step);
}

SHARED void store_lanes(const spate_channels *channels, int channel, int x, int y, real *values)
{
    const spate_array *dst = &channels->dst[channel];
    const int count = spate_min(LANES, dst->width - x), step = spate_max(dst->step, 1);
    real given[LANES], weights[LANES];
    if (channels->other.data) {
        const real amount = (real)channels->amount;
        load_lanes(given, &channels->other, SPATE_BORDER_REPEAT, x, y);
        FOR_LANES(i)
            values[i] = amount != 0 ? real_fma(amount, given[i] - values[i], given[i])
                                    : given[i] - values[i];
    }
    if (channels->shift) {
        const real unit = (real)(1 << channels->shift);
        FOR_LANES(i)
            values[i] = (real)spate_round16((float)(values[i] / unit)) * unit;
    }

    const bool is_unsigned = dst->type == SPATE_TYPE_UINT8 || dst->type == SPATE_TYPE_UINT16;
    const bool has_nodata = channels->nodata == channels->nodata && !channels->fills_holes;
    if (!channels->fills_holes && (!is_unsigned || has_nodata || channels->alpha.data)) {
        const real hole = (real)channels->hole;
        if (!channels->alpha.data)
            load_lanes(given, &channels->src[0], SPATE_BORDER_REPEAT, x, y);
        weigh_lanes(weights, given, channels, SPATE_BORDER_REPEAT, x, y);
        FOR_LANES(i)
            values[i] = weights[i] > 0 ? values[i] : hole;
    } else {
        FOR_LANES(i)
            weights[i] = 1;
    }

    if (count == LANES && step == 1 && dst->type == SPATE_TYPE_FLOAT32) {
        float *out = (float *)spate_array_row(dst, y) + x;
        FOR_LANES(i)
            out[i] = (float)values[i];
    } else if (is_unsigned && !SPATE_DOUBLE) {
        const int bytes = dst->type == SPATE_TYPE_UINT8 ? 1 : 2;
        const float top = bytes == 1 ? 255 : 65535;
        void *row = spate_array_row(dst, y);
        uint32_t levels[LANES];
        FOR_LANES(i)
            levels[i] = spate_round16(spate_minf(spate_maxf((float)values[i], 0), top));
        if (count == LANES && step == 1 && bytes == 1)
            FOR_LANES(i)
                ((uint8_t *)row + x)[i] = (uint8_t)levels[i];
        else
            for (int i = 0; i < count; i++)
                store_sample(row, (x + i) * step, bytes, levels[i]);
    } else {
        for (int i = 0; i < count; i++)
            spate_array_set(dst, x + i, y, values[i]);
    }
    for (int i = 0; has_nodata && i < count; i++)
        if (weights[i] > 0)
            avoid_nodata(dst, x + i, y, channels->nodata);
    if (channels->repeats_last && x + count == dst->width)
        spate_array_set(dst, dst->width, y, spate_array_at(dst, dst->width - 1, y));
}

SPATE_ITEM_INLINE real tap_weight(const spate_channels_plan *plan, ptrdiff_t distance)
{
    return SPATE_DOUBLE ? (real)plan->smooth.weights.doubles[distance]
                        : plan->smooth.weights.floats[distance];
}

/* Both passes add in OpenCV's order, on which the last bit of an adaptive threshold depends. */
SPATE_ITEM_INLINE void sum_across(const spate_channels_plan *plan, int plane, int x, int y)
{
    const real *row = plane_at(plan, plane, x, y), *weights = plane_at(plan, 1, x, y);
    const bool is_partial = plane == 0 && plan->channels.alpha.data;
    real sums[LANES] = {0};
    for (int k = 0; k <= 2 * plan->radius_x; k++) {
        const int distance = spate_max(k - plan->radius_x, plan->radius_x - k);
        const real weight = tap_weight(plan, distance);
        if (is_partial)
            FOR_LANES(i)
                sums[i] = real_fma(real_fma(row[k + i], weights[k + i], 0), weight, sums[i]);
        else
            FOR_LANES(i)
                sums[i] = real_fma(row[k + i], weight, sums[i]);
    }
    memcpy(plane_at(plan, plane + 1 + plan->weighs, x, y), sums, sizeof(sums));
}

SPATE_ITEM_INLINE void smooth_across(const spate_channels_plan *plan, int x, int y)
{
    for (int plane = 0; plane <= plan->weighs; plane++)
        sum_across(plan, plane, x, y);
}

SPATE_ITEM_INLINE void sum_down(real *result, const spate_channels_plan *plan, int plane, int x,
                                int y)
{
    const real *centre = plane_at(plan, plane + 1 + plan->weighs, x, y + plan->radius_y);
    real sums[LANES];
    FOR_LANES(i)
        sums[i] = real_fma(centre[i], tap_weight(plan, 0), 0);
    for (ptrdiff_t k = 1; k <= plan->radius_y; k++) {
        const real *above = centre - k * plan->pitch, *below = centre + k * plan->pitch;
        const real weight = tap_weight(plan, k);
        FOR_LANES(i)
            sums[i] = real_fma(above[i] + below[i], weight, sums[i]);
    }
    memcpy(result, sums, sizeof(sums));
}

SPATE_ITEM_INLINE void smooth_down(const spate_channels_plan *plan, int x, int y)
{
    const real total = (real)plan->smooth.total;
    real values[LANES], weights[LANES];
    sum_down(values, plan, 0, x, y);
    if (plan->weighs) {
        /* With no hole nearby, the weights miss their total only by rounding. */
        sum_down(weights, plan, 1, x, y);
        FOR_LANES(i)
            values[i] /= !SPATE_DOUBLE && total - weights[i] < 1e-6f ? total : weights[i];
    } else if (total != 1) {
        FOR_LANES(i)
            values[i] /= total;
    }
    store_lanes(&plan->channels, 0, x, y, values);
}

SPATE_ITEM_INLINE real greater_of(real a, real b)
{
    return a > b ? a : b;
}

SPATE_ITEM_INLINE void double_span(const spate_channels_plan *plan, int x, int y)
{
    const real *row = plane_at(plan, 0, x, y), *next = row + plan->extreme.span;
    real best[LANES];
    FOR_LANES(i)
        best[i] = greater_of(row[i], next[i]);
    memcpy(plane_at(plan, 1, x, y), best, sizeof(best));
}

/* Takes in the rows of the shape that are from one to two spans wide. */
SPATE_ITEM_INLINE void gather_extreme(const spate_channels_plan *plan, int x, int y)
{
    const int span = plan->extreme.span;
    real best[LANES], *so_far = plane_at(plan, 2, x, y);
    FOR_LANES(i)
        best[i] = -INFINITY;
    if (!plan->extreme.is_first)
        memcpy(best, so_far, sizeof(best));
    for (int dy = -plan->radius_y; dy <= plan->radius_y; dy++) {
        const int reach = plan->extreme.widths[spate_max(dy, -dy)], width = 2 * reach + 1;
        if (width < span || width >= 2 * span)
            continue;
        const real *left = plane_at(plan, 0, x + plan->radius_x - reach, y + plan->radius_y + dy);
        const real *right = left + width - span;
        FOR_LANES(i)
            best[i] = greater_of(best[i], greater_of(left[i], right[i]));
    }
    if (!plan->extreme.is_last) {
        memcpy(so_far, best, sizeof(best));
        return;
    }
    FOR_LANES(i)
        best[i] = real_fma(best[i], (real)plan->sense, 0);
    store_lanes(&plan->channels, 0, x, y, best);
}

/* 2 ^ exponent for 0 or less, to 5 digits, with the same bits everywhere. */
SPATE_ITEM_INLINE float falloff(float exponent)
{
    const float shifted = exponent + 0x1.8p23f, rest = exponent - (shifted - 0x1.8p23f);
    const float square = spate_mul(rest, rest);
    const float high = spate_fma(square, 0.009583f, spate_fma(rest, 0.055906f, 0.240241f));
    float power = spate_fma(square, high, spate_fma(rest, 0.693124f, 1));
    uint32_t bits, whole;
    memcpy(&bits, &power, sizeof(bits));
    memcpy(&whole, &shifted, sizeof(whole));
    bits += whole << 23;
    memcpy(&power, &bits, sizeof(power));
    return exponent > -100 ? power : 0;
}

/* As in OpenCV, the window is round, and the differences of the channels add up. */
SPATE_ITEM_INLINE void bilateral_of(const spate_channels_plan *plan, int x, int y, int count,
                                    bool weighs)
{
    const int radius = plan->bilateral.radius;
    const real per_level = plan->bilateral.per_level;
    const real *centres[4];
    real sums[3][LANES], totals[LANES];
    for (int c = 0; c < count + weighs; c++)
        centres[c] = plane_at(plan, c, x + plan->radius_x, y + plan->radius_y);
    FOR_LANES(i) {
        totals[i] = weighs ? centres[count][i] : 1;
        for (int c = 0; c < count; c++)
            sums[c][i] = 0;
    }

    for (int dy = -plan->radius_y; dy <= plan->radius_y; dy++) {
        for (int dx = -plan->radius_x; dx <= plan->radius_x; dx++) {
            const int squared =
                (dx * dx << 2 * plan->channels.scale_x) + (dy * dy << 2 * plan->channels.scale_y);
            if (squared == 0 || squared > radius * radius)
                continue;
            const float nearness = spate_mul((float)squared, plan->bilateral.per_distance);
            const ptrdiff_t offset = (ptrdiff_t)dy * plan->pitch + dx;
            FOR_LANES(i) {
                real changes[3], distance = 0;
                for (int c = 0; c < count; c++) {
                    changes[c] = centres[c][offset + i] - centres[c][i];
                    const real size = SPATE_DOUBLE ? fabs(changes[c]) : fabsf((float)changes[c]);
                    distance = c ? distance + size : size;
                }
                const float scaled = (float)(distance * per_level);
                float weight = falloff(spate_fma(-scaled, scaled, nearness));
                if (weighs)
                    weight = spate_mul(weight, (float)centres[count][offset + i]);
                for (int c = 0; c < count; c++)
                    sums[c][i] = real_fma(weight, changes[c], sums[c][i]);
                totals[i] += weight;
            }
        }
    }
    for (int c = 0; c < count; c++) {
        real values[LANES];
        FOR_LANES(i)
            values[i] = centres[c][i] + sums[c][i] / totals[i];
        store_lanes(&plan->channels, c, x, y, values);
    }
}

SPATE_ITEM_INLINE void bilateral(const spate_channels_plan *plan, int x, int y)
{
    const int count = plan->channels.count;
    if (count == 3 && !plan->weighs)
        bilateral_of(plan, x, y, 3, false);
    else if (count == 3)
        bilateral_of(plan, x, y, 3, true);
    else if (count == 2 && !plan->weighs)
        bilateral_of(plan, x, y, 2, false);
    else if (count == 2)
        bilateral_of(plan, x, y, 2, true);
    else if (!plan->weighs)
        bilateral_of(plan, x, y, 1, false);
    else
        bilateral_of(plan, x, y, 1, true);
}
